"""The names in `types.py`, imported only when someone asks for one.

`typing.get_type_hints` must work on public functions, but a hook cannot afford to import `typing` or `pathlib`. An
annotation such as `hints.StrPath` serves both.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .types import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        from . import types

        return getattr(types, name)
