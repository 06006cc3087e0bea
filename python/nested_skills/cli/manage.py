"""`new`, `share`, `open` and `remove`."""

from __future__ import annotations

import os

from .. import _core
from ..base.paths import is_link, real_path
from ..base.printable import one_line
from ..base.wording import counted, first_few
from ..errors import InvalidSkillError, SkillError, SkillExistsError
from .asking import agrees, ask, can_ask
from .dispatch import UsageError
from .flags import add_discovery, add_root
from .output import complain, short_path
from .project import CommandProject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def add_destination(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--scope", metavar="DIR", help="put it in DIR/.agents/skills; DIR starts here, else at the root")
    add("--global", dest="is_global", action="store_true", help="put it in ~/.agents/skills")
    add_root(parser)


def index_and_scope(arguments: Namespace) -> tuple[_core.Index, str | None]:
    project = CommandProject(arguments)
    if arguments.is_global:
        return _index(project), None
    if not arguments.scope:
        return _index(project), "."
    places = (project.path(arguments.scope), os.path.join(project.root, arguments.scope))
    return _index(project), next(filter(os.path.isdir, places), places[0])


def _index(project: CommandProject) -> _core.Index:
    return _core.unwalked(project.root, project.settings.for_core())


def _add_name(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a name, or an id: packages/api:lint, .:lint, '~:lint'")
    add_discovery(parser)


def configure_new(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a-z, 0-9 and single hyphens")
    parser.add_argument("-d", "--description", metavar="TEXT", help="what the skill does, and when to use it")
    parser.add_argument("--manual", action="store_true", help="only the user can invoke it")
    add_destination(parser)


def run_new(arguments: Namespace) -> int:
    from ..manage.creating import free_folder, write_skill
    from ..manage.destination import Destination

    name, description = arguments.name, arguments.description
    try:
        destination = Destination(*index_and_scope(arguments))
        while name is None:
            try:
                free_folder(destination, name := _answer("Name:", "NAME"))
            except (InvalidSkillError, SkillExistsError) as error:
                complain(str(error))
                name = None
        if description is None:
            free_folder(destination, name)
            description = _answer("Description (what it does, and when to use it):", "--description TEXT")
        file = write_skill(destination, name, description, manual=arguments.manual)
    except InvalidSkillError as error:
        raise UsageError(str(error)) from None
    print(one_line(short_path(file)))
    if reason := destination.why_not_found():
        complain(f"agents will not find it there: {reason}")
    return 0


def _answer(question: str, argument: str) -> str:
    while can_ask() and (answer := ask(question)) is not None:
        if answer:
            return answer
    raise UsageError(f"new needs {argument}")


configure_share = configure_open = _add_name


def run_share(arguments: Namespace) -> int:
    from ..manage.existing import choose_skill
    from ..manage.zed_links import share_link

    skill = choose_skill(arguments.name, _index(CommandProject(arguments)))
    print(share_link(skill), flush=True)
    if files := [os.path.relpath(file, os.path.dirname(skill.location)) for file in skill.resources()]:
        left = f"{counted(len(files), 'bundled file')} behind ({first_few(files, 5)})"
        complain(f"the link holds only SKILL.md, and leaves {left}; share the folder to include them")
    return 0


def run_open(arguments: Namespace) -> int:
    import signal

    from ..manage.existing import choose_even_broken, open_skill

    skill = choose_even_broken(arguments.name, _index(CommandProject(arguments)))
    # Ctrl-C is the editor's own, and must not end it from here.
    signal.signal(signal.SIGINT, lambda *_: None)
    open_skill(skill)
    return 0


def configure_remove(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--force", action="store_true", help="also delete other skills or a git repository inside it")
    _add_name(parser)


def run_remove(arguments: Namespace) -> int:
    from ..manage.destination import files_in
    from ..manage.existing import choose_even_broken, links_to, others_in, remove_skill, successor

    project = CommandProject(arguments)
    # A superproject's skills are another repository's to remove.
    project.settings = project.settings.replace(superproject=False)
    index = _index(project)
    skill = choose_even_broken(arguments.name, index)
    folder = os.path.dirname(skill.location)
    if is_link(folder):
        what = f"the link {short_path(folder)}, but not its target {short_path(real_path(folder))}"
    else:
        held = ", with ".join([counted(len(files_in(folder)), "file"), *others_in(folder)])
        what = f"{short_path(folder)} ({held})"

    def confirm(_: object) -> bool:
        if not can_ask():
            raise SkillError(f"there is no terminal to ask on; pass --yes to remove {what}")
        return agrees(f"Remove {what}?")

    if not remove_skill(skill, root=index, confirm=None if arguments.yes else confirm, force=arguments.force):
        raise SkillError("nothing was removed")
    print(one_line(f"Removed {what}"), flush=True)
    index = index.refresh()
    if other := successor(skill, index):
        complain(f"{skill.name} now means another skill, {short_path(other.location)}")
    for link in links_to(folder, index):
        complain(f"the link {short_path(link)} now leads nowhere; remove it too")
    return 0
