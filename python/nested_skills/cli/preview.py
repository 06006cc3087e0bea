"""`catalog` and `load`: exactly what the model would get."""

from __future__ import annotations

from ..base.wording import counted, first_few
from .flags import add_json, add_session
from .output import complain, print_diagnostics, print_json, skill_json
from .project import CommandProject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from ..session.session import Session
    from ..text.announcement import Announcement


def configure_catalog(parser: ArgumentParser) -> None:
    parser.add_argument("--announcements", action="store_true", help="print what each touch announces, too")
    _add_shared(parser)


def configure_load(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="a name, an id such as packages/api:lint, or .:lint for the root's"
    )
    parser.add_argument(
        "--by",
        choices=["model", "user"],
        default="user",
        help="as the model, trust, manual-only skills and permissions refuse",
    )
    _add_shared(parser)


def _add_shared(parser: ArgumentParser) -> None:
    parser.add_argument("--touch", action="append", default=[], metavar="PATH", help="touch this path first")
    add_json(parser)
    add_session(parser)


def _touched_session(arguments: Namespace) -> tuple[Session, list[Announcement]]:
    if getattr(arguments, "by", None) == "model":
        from .for_model import model_session

        session = model_session(arguments)
        paths = arguments.touch
    else:
        project = CommandProject(arguments)
        session, paths = project.session(), map(project.path, arguments.touch)
    return session, list(filter(None, map(session.touch, paths)))


def run_catalog(arguments: Namespace) -> int:
    session, announcements = _touched_session(arguments)
    catalog, omitted = session.catalog(), session.omitted()
    if arguments.json:
        print_json(
            {
                "catalog": catalog,
                "skills": [skill_json(skill) | {"shown_as": name} for name, skill in session.listed().items()],
                "omitted": list(map(skill_json, omitted)),
                "announcements": [{"title": n.title, "summary": n.summary, "text": n.text} for n in announcements],
            }
        )
    elif text := "\n\n".join(
        filter(None, [*(news.text for news in announcements if arguments.announcements), catalog])
    ):
        print(text)
    print_diagnostics([fault for fault in session.index.diagnostics if fault.severity == "error"])
    if announcements and session.settings.stable_prompt and not (arguments.announcements or arguments.json):
        complain("the catalog is fixed, so a touch's skills are announced instead. To see that, add --announcements")
    if omitted:
        complain(f"{counted(len(omitted), 'skill')} did not fit in the budget: {first_few([s.id for s in omitted], 5)}")
    return 0


def run_load(arguments: Namespace) -> int:
    session, _ = _touched_session(arguments)
    content = session.load(arguments.name, by=arguments.by)
    if arguments.json:
        print_json(skill_json(session.find(arguments.name, by=arguments.by)) | {"content": content})
    else:
        print(content)
    return 0
