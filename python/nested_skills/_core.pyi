from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, Unpack, final

from .settings.types import DiscoverOptions

_Path: TypeAlias = str | PathLike[str]

VERSION: str
TOKENIZER: str
GLOBAL_CONTAINER: str
MAX_FILE_BYTES: int
DEFAULT_CONTAINERS: tuple[str, ...]
DIAGNOSTIC_CODES: tuple[str, ...]
STRICT_CODES: tuple[str, ...]
"""The faults for which strict discovery leaves a skill out."""

@final
class Skill:
    """A folder with a `SKILL.md`. Immutable, hashable and picklable."""

    @property
    def name(self) -> str:
        """From the frontmatter; the folder's if that has none."""

    @property
    def description(self) -> str:
        """What the skill does and when to use it, from the frontmatter."""

    @property
    def when_to_use(self) -> str:
        """More on when to use the skill, from the frontmatter; `""` if none."""

    @property
    def paths(self) -> tuple[str, ...]:
        """The globs of the files that it is for, from the frontmatter and the configuration; `()` if none."""

    @property
    def scope(self) -> str | None:
        """The directory that owns the skill: `"packages/api"`, `"."` at the root, `None` for a global skill."""

    @property
    def id(self) -> str:
        """Unique in an index: `"packages/api:lint"`, `"lint"` at the root, `"~:lint"` for a global skill."""

    @property
    def qualified_name(self) -> str:
        """The id, in a form that no bare name can be: `".:lint"` at the root."""

    @property
    def is_nested(self) -> bool:
        """Whether its scope lies below the root."""

    @property
    def is_gated(self) -> bool:
        """Whether it waits for a touch, because it is nested or has `paths`."""

    @property
    def container(self) -> str:
        """The container that holds it, such as `".agents/skills"`."""

    @property
    def path(self) -> Path:
        """The absolute path of `SKILL.md`, as reached from the root."""

    @property
    def location(self) -> str:
        """`path` as a string, which is much cheaper to make."""

    @property
    def folder(self) -> Path:
        """The folder that holds `SKILL.md`."""

    @property
    def folder_location(self) -> str:
        """`folder` as a string."""

    @property
    def model_invocable(self) -> bool:
        """False under `disable-model-invocation`, or if `agents/openai.yaml` forbids implicit invocation."""

    @property
    def user_invocable(self) -> bool:
        """False under `user-invocable: false`."""

    @property
    def frontmatter(self) -> dict[str, Any]:
        """Every field, read from disk now unless the skill holds its file. Scalars are strings."""

    def body(self) -> str:
        """The instructions after the frontmatter, read from disk now unless the skill holds its file."""

    def _exists(self) -> bool: ...
    def resources(self) -> list[Path]:
        """The absolute paths of the files that the skill bundles, shallowest first."""

@final
class Diagnostic:
    """A fault in a file or folder. `str()` gives `path:line: message`."""

    @property
    def code(self) -> str:
        """The kind of fault, such as `"no-description"`."""

    @property
    def severity(self) -> Literal["error", "warning"]:
        """`"error"` or `"warning"`."""

    @property
    def path(self) -> Path:
        """The file or folder at fault."""

    @property
    def line(self) -> int | None:
        """The line of the file, where the fault has one."""

    @property
    def message(self) -> str:
        """What is wrong, and how to mend it."""

@final
class Match:
    """A skill that a search found, and its score. It unpacks as `skill, score`."""

    def __new__(cls, skill: Skill, score: float) -> Match: ...
    @property
    def skill(self) -> Skill:
        """The skill."""

    @property
    def score(self) -> float:
        """Above zero, and higher for a better match. It compares only with the scores of the same search."""

    def __iter__(self) -> Iterator[Any]: ...
    def __getitem__(self, at: int, /) -> Any: ...

@final
class Index:
    """The skills of a tree, to count or iterate. Immutable, picklable and safe to share. Paths start at the root."""

    @property
    def root(self) -> Path:
        """Absolute, with links resolved."""

    @property
    def location(self) -> str:
        """`root` as a string."""

    @staticmethod
    def from_files(files: Mapping[Any, bytes | str], root: _Path = "/", **options: Unpack[DiscoverOptions]) -> Index:
        """The index of `files`, which maps paths from `root` to bytes or text, by the rules and options of `discover`.

        `root` need not exist here. The index holds its skills' bodies, and pickles with them.
        """

    @property
    def on_disk(self) -> bool:
        """False for an index from files."""

    @property
    def _given_root(self) -> str:
        """The root as the caller named it."""

    def _fixed(self) -> Index:
        """A copy whose skills hold their files. It is the same copy until this index is refreshed."""

    def _skill_dirs(self) -> list[str]:
        """The option `skill_dirs` as absolute patterns."""

    @property
    def walked(self) -> bool:
        """False for a session's index while it has read only the ancestors of some paths."""

    @property
    def skills(self) -> tuple[Skill, ...]:
        """Global skills, the root's, then the rest by scope; by name within each."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The faults that were met while reading the tree."""

    def skills_for(self, path: _Path, *, shadowed: bool = False) -> list[Skill]:
        """The skills that cover `path`, deepest first; shadowed ones only if asked for. Touches no file."""

    def skills_in(self, scope: _Path | None) -> list[Skill]:
        """The skills of exactly one scope; the global ones for `None`."""

    def refresh(self, *paths: _Path) -> Index:
        """Read again the whole tree, or only the ancestors of `paths`. The same object if nothing changed."""

    def locate(self, path: _Path) -> str | None:
        """`path` relative to the root, with links resolved as the walk sees them. `None` if it is outside."""

    def search(self, query: str, limit: int = 10) -> list[Match]:
        """The skills whose name, description or body best match the words of `query`, best first."""

    def _search(
        self, query: str, limit: int, allowed: Callable[[Skill], bool] | None, patience: float | None
    ) -> list[Match]:
        """`allowed` is asked only of ranked candidates.

        A build of the postings stops after `patience` seconds, and the next call goes on with it. The matches are then
        among the skills read so far.
        """

    def _suggest(self, message: str, allowed: Callable[[Skill], bool] | None, patience: float | None) -> list[Skill]:
        """Up to three skills, and none unless the best stands out among the allowed, or if `patience` runs out."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Skill]: ...
    def _gated_for(self, path: _Path) -> list[Skill]:
        """Those of `skills_for(path, shadowed=True)` that are gated."""

    def _skill(self, scope: _Path | None, name: str) -> Skill | None: ...
    def _named(self, name: str) -> list[Skill]: ...
    def _start_checksum(self) -> int:
        """Changes when what a model would be told of the root's or the global skills does."""

    def _options(self) -> dict[str, Any]: ...
    def _container_around(self, relative: _Path) -> tuple[str, str] | None:
        """The scope and the container that hold a path, by its text alone."""

    def _outside(self) -> list[str]:
        """The `SKILL.md` files that the last whole walk saw outside any container."""

    def _fingerprints(self, paths: Sequence[_Path]) -> bytes: ...
    def _changed_since(self, fingerprints: bytes) -> list[str]: ...
    def _why_no_scope(self, directory: _Path) -> str | None: ...

def check_options(options: dict[str, Any]) -> None: ...
def discover(root: _Path, options: dict[str, Any]) -> Index: ...
def unwalked(root: _Path, options: dict[str, Any]) -> Index:
    """An empty index, for `refresh` to fill."""

def find_skill_dirs(root: _Path, options: dict[str, Any]) -> list[Path]: ...
def read_skill(file: _Path, how: Literal["lenient", "validate"]) -> tuple[Skill | None, list[Diagnostic]]:
    """One skill file by itself, wherever it is. The skill has no scope and no container."""

def salvage(file: _Path) -> tuple[list[str], bool]:
    """For a skill file that does not parse: every name that it may go by, and whether the model may invoke it."""

def read_text(path: _Path) -> str:
    """A regular file of at most `MAX_FILE_BYTES`, in UTF-8 or as its byte-order mark says, with `\\n` line ends."""

def parse_exactly(text: str) -> tuple[dict[str, Any], str]:
    """The fields, with no repairs, and all that follows the closing fence. Raises `compat.ParseError`."""

def read_exactly(file: _Path) -> dict[str, Any]:
    """The fields that `parse_exactly` finds in `read_text(file)`."""

def parse_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError(line, message)`. Importing `tomllib` would cost a hook more than all its work."""

def name_problem(name: str) -> str | None:
    """How a name breaks the specification's rules, as the rest of a sentence."""

def deciding_keys(keys: list[str], skill: Skill) -> list[int]:
    """The positions of the name or id patterns that match a skill and give way to no narrower one."""

def wildcard_matches(pattern: str, text: str) -> bool:
    """The wildcards are `*` and `?`."""

def real_path(path: _Path) -> str:
    """The identity of a place: absolute, with links resolved, and each name that exists spelled as it is stored."""

def as_stored(path: _Path) -> str:
    """An absolute path with each name that exists spelled as it is stored. Links stay links."""

def folded(text: str) -> str:
    """The same for all texts that differ only in letter case and Unicode form."""

def is_link(path: _Path) -> bool:
    """Whether it is a symbolic link or a junction."""

@final
class Lock:
    """The only holder of a lock file, until it is closed or the process ends."""

    def __new__(cls, path: _Path, *, wait: bool = True) -> Lock:
        """Without `wait`, another holder raises `OSError`."""

    def close(self) -> None: ...
    def __enter__(self) -> Lock: ...
    def __exit__(self, *_exception: object) -> None: ...

def exchange(one: _Path, other: _Path) -> bool:
    """Swaps two paths in one step. False, with nothing changed, if that cannot be done."""

def is_plain_skill(file: _Path) -> bool:
    """Whether neither a skill's file nor its folder is a link, and the folder is no repository."""

def worktree_around(directory: _Path) -> str | None:
    """The top of the git worktree that holds an absolute path."""

def main_worktree(directory: _Path) -> str | None:
    """If `directory` is the top of a linked worktree that its repository knows, that repository's main worktree."""

def superproject(directory: _Path) -> str | None:
    """If `directory` is the top of a submodule, the top of the worktree that registers it."""

def is_worktree(directory: _Path) -> bool:
    """Whether `directory` is the top of a git worktree. An empty or damaged `.git` makes none."""

def links_in(containers: Sequence[_Path]) -> tuple[list[str], list[str]]:
    """Where the links to and in these containers lead, and which of them lead to nothing."""

def private_entries(folder: _Path) -> list[str]:
    """The `.env` files, dependency folders and git-ignored entries in a skill's folder, by their paths from it."""

def restore_skill(
    name: str, description: str, scope: str | None, container: str, path: _Path, model_invocable: bool
) -> Skill: ...
def restore_diagnostic(code: str, is_error: bool, path: _Path, line: int | None, message: str) -> Diagnostic: ...
def is_git_ignored(directory: _Path) -> bool:
    """Whether git's rules ignore a real, absolute path or one of its ancestors."""

def count_tokens(text: str) -> int:
    """The number of `o200k_base` tokens in `text`. It needs no network."""

def count_tokens_of_each(texts: Sequence[str]) -> list[int]: ...
