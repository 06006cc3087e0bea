"""`add`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from .._core import MAX_FILE_BYTES
from ..base.printable import one_line
from ..base.wording import counted
from ..errors import SkillError
from .asking import agrees, can_ask
from .flags import whole_number
from .manage import add_destination, index_and_scope
from .output import print_lines, short_path

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator

    from ..manage.adding import Preview
    from .output import Line

_VARIATION_SELECTORS = {*range(0xFE00, 0xFE0F), *range(0xE0100, 0xE01F0)}  # all but the one that emoji use
_DAY = 24 * 60 * 60


def configure_add(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        metavar="SOURCE",
        help="a zed://skill link, a folder, a Markdown or zip file or its URL, a GitHub URL, a git URL or "
        "owner/repo, with #REF for a branch, tag or commit; - reads one from stdin",
    )
    add("--skill", action="append", metavar="NAME", help="which skill, if the source holds several (once for each)")
    add("-y", "--yes", action="store_true", help="do not ask")
    add("--force", action="store_true", help="replace a skill of the same name")
    add("--timeout", type=whole_number, default=60, metavar="SECONDS", help="for the whole download (default: 60)")
    add_destination(parser)


def run_add(arguments: Namespace) -> int:
    from ..manage.adding import preview_of, write_previewed
    from ..manage.destination import Destination

    def confirm(preview: Preview) -> bool:
        asks = not arguments.yes and can_ask()
        print_lines(_shown(preview), stream=sys.stderr if asks else sys.stdout)
        sys.stdout.flush()
        return bool(arguments.yes) or (asks and agrees(f"{'Replace' if preview.replaces else 'Add'} {preview.name}?"))

    _clean_up_when_terminated()
    destination = Destination(*index_and_scope(arguments))
    source = arguments.source
    if source == "-":
        source = sys.stdin.buffer.read(MAX_FILE_BYTES).decode(errors="replace").strip()
    timeout = min(arguments.timeout, _DAY)
    # Every skill is read before any is written, so that a wrong name adds none.
    previews: dict[str, Preview] = {}
    for wanted in dict.fromkeys(arguments.skill or [None]):
        preview = preview_of(source, wanted, destination, force=arguments.force, timeout=timeout)
        if previews.setdefault(preview.location, preview) != preview:
            raise SkillError(f"two of these skills would go to {short_path(preview.location)}; choose one")
    declined = []
    for preview in previews.values():
        if confirm(preview):
            print(one_line(f"{'Replaced' if preview.replaces else 'Added'} {short_path(write_previewed(preview))}"))
        else:
            declined.append(preview.name)
    if declined and not can_ask():
        raise SkillError("nothing was written, as there is no terminal to ask on; pass --yes to add what is shown")
    if declined:
        raise SkillError(f"nothing was written for {', '.join(declined)}")
    return 0


def _clean_up_when_terminated() -> None:
    import signal

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def _shown(preview: Preview) -> Iterator[Line]:
    """The preview's lines. The file is first and behind a rule, so it can neither pass for the summary nor hide it."""
    for line in preview.text.removesuffix("\n").split("\n"):
        yield [("│ ", "dim"), (_spelled_out(line.expandtabs(4)), "")]
    yield []
    yield _field("Name", preview.name)
    yield _field("Description", " ".join(preview.description.split("\n")))
    for at, file in enumerate(preview.files):
        details = counted(len(file.data), "byte") + (", executable" if file.executable else "")
        yield _field("" if at else "Files", f"{file.path} ({details})")
    for at, path in enumerate(preview.left_out):
        yield _field("" if at else "Leaves out", path)
    yield _field("Replaces" if preview.replaces else "Folder", short_path(preview.location))
    kept = {file.path for file in preview.files}
    for at, path in enumerate(preview.lost):
        yield _field("" if at else "Loses", f"{path} ({'overwritten' if path in kept else 'deleted'})", "yellow")
    for warning in preview.warnings:
        yield _field("Warning", warning, "yellow")


def _field(label: str, text: str, style: str = "") -> Line:
    return [(f"{label:13}", "bold"), (_spelled_out(text), style)]


def _spelled_out(text: str) -> str:
    """The text with escapes for what a terminal would hide or obey. A model reads that, so the user must see it too."""
    return "".join(c if c.isprintable() and ord(c) not in _VARIATION_SELECTORS else ascii(c)[1:-1] for c in text)
