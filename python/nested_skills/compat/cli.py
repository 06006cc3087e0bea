"""The reference's command: `python -m nested_skills.compat.cli`. Like the reference's, it is built on `click`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import __version__
from .errors import SkillError
from .parser import read_properties
from .prompt import to_prompt
from .validator import validate

try:
    import click
except ModuleNotFoundError:
    if __name__ == "__main__":
        sys.exit("This command needs its extra. Install it with: pip install 'nested-skills[compat]'")
    raise

_EXISTING = click.Path(exists=True, path_type=Path)


def _folder(path: Path) -> Path:
    """A skill may be named by its file."""
    return path.parent if path.name.lower() == "skill.md" and path.is_file() else path


@contextmanager
def _failing_with_one_line() -> Iterator[None]:
    try:
        yield
    except SkillError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)


@click.group(help="Check and read skills as the Agent Skills reference library does.")
@click.version_option(__version__)
def main() -> None:
    pass


@main.command("validate", help="Check one skill, and exit 1 if it has a fault.")
@click.argument("skill_path", type=_EXISTING)
def validate_cmd(skill_path: Path) -> None:
    folder = _folder(skill_path)
    if faults := validate(folder):
        click.echo("\n  - ".join([f"Validation failed for {folder}:", *faults]), err=True)
        sys.exit(1)
    click.echo(f"Valid skill: {folder}")


@main.command("read-properties", help="Print one skill's frontmatter as JSON.")
@click.argument("skill_path", type=_EXISTING)
def read_properties_cmd(skill_path: Path) -> None:
    with _failing_with_one_line():
        click.echo(json.dumps(read_properties(_folder(skill_path)).to_dict(), indent=2))


@main.command("to-prompt", help="Print the <available_skills> block for some skills.")
@click.argument("skill_paths", type=_EXISTING, nargs=-1, required=True)
def to_prompt_cmd(skill_paths: tuple[Path, ...]) -> None:
    with _failing_with_one_line():
        click.echo(to_prompt([_folder(path) for path in skill_paths]))


if __name__ == "__main__":
    main()
