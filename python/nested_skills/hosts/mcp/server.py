"""The MCP server: tools that announce, find and load skills, prompts and resources."""

import mimetypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ResourceNotFoundError, ToolError
from pydantic import AnyUrl, BaseModel, Field

from ..._core import VERSION
from ...base.folders import user_file
from ...base.printable import one_line
from ...driver.driver import LOAD_DESCRIPTION, LOAD_TOOL, SEARCH_DESCRIPTION, SEARCH_TOOL
from ...errors import SkillError, SkillPermissionError
from ...text.escaping import attribute
from . import files
from .served import ServedProject

PATHS_TOOL = "skills_for_paths"

# Codex shows only the first line of a server's instructions, up to 250 characters, until a tool is looked up.
_WHEN_TO_CALL = (
    f"This project has skills: instructions for its tasks. If you see no list of them, call {PATHS_TOOL} with no paths "
    "first. Call it with paths before you read, edit or create files in a directory new to this conversation."
)
_PATHS_DESCRIPTION = (
    "Gives the skills for these paths. Call it before you read, edit or create files in a directory that is new to "
    "this conversation. With no paths, it lists the skills that apply everywhere."
)
_MOST_INSTRUCTIONS = 4096  # Claude Code and Codex cut them here
_CLIENTS_THAT_SHOW_INSTRUCTIONS = ("claude-code", "codex-mcp-client")
_NEVER_DEFERRED = {"anthropic/alwaysLoad": True}
_MENU_CHARACTERS = 200
_REQUEST = types.PromptArgument(name="request", description="What to do with the skill", required=False)


class Consent(BaseModel):
    """Accepting is the whole answer."""


class SkillServer(MCPServer[Any]):
    def __init__(self, directory: str, root: str, warn: Callable[[str], None]) -> None:
        project = self._project = ServedProject(directory, root, warn)
        # A wrong configuration stops the server here, as it starts, where the client shows why.
        super().__init__("nested-skills", version=VERSION, instructions=self._instructions_now(), log_level="WARNING")

        def skills_for_paths(
            paths: Annotated[
                Sequence[str], Field(description="Files or directories, absolute or relative to the project")
            ] = (),
            page: Annotated[int, Field(ge=1, description="Only when an answer says that there is more")] = 1,
        ) -> str:
            with _reported(ToolError):
                return project.announce(list(paths), page)

        def ask_user(name: str, ctx: Context[Any, Any]) -> Elicit[Consent] | None:
            forms = ctx.client_capabilities and ctx.client_capabilities.elicitation
            if not forms or (forms.form is None and forms.url is not None):
                return None
            with _reported(ToolError), project.driver() as driver:
                if driver.before_load(name).action != "ask":
                    return None
                skill = driver.session.find(name)
            return Elicit(one_line(f'Let the model load the skill "{skill.id}", from {skill.location}?'), Consent)

        def load_skill(name: str, answer: Annotated[ElicitationResult[Consent], Resolve(ask_user)]) -> str:
            accepted = isinstance(answer, AcceptedElicitation)
            # The SDK passes on a `None` from `ask_user` as an acceptance without data.
            was_asked = not isinstance(answer, AcceptedElicitation) or answer.data is not None
            with _reported(ToolError):
                return self._load(name, accepted if was_asked else None)

        def search_skills(query: str) -> str:
            with _reported(ToolError), project.driver() as driver:
                return driver.search(query)

        read_only = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
        for tool in (skills_for_paths, load_skill, search_skills):
            self.add_tool(tool, annotations=read_only, meta=_NEVER_DEFERRED, structured_output=False)

    def _instructions_now(self) -> str:
        catalog = self._project.catalog_within(_MOST_INSTRUCTIONS - len(_WHEN_TO_CALL) - len("\n"))
        return f"{_WHEN_TO_CALL}\n{catalog}".rstrip()

    def _load(self, name: str, agreed: bool | None) -> str:
        """The answer of `load_skill`. `agreed` is `None` if the user was not asked."""
        with self._project.driver() as driver:
            verdict = driver.before_load(name)
            if verdict.action == "ask" and agreed is None:
                raise SkillPermissionError(
                    f"{verdict.reason} This client cannot ask. They can invoke its prompt, "
                    f'or set it to "allow" under [permissions] in {attribute(user_file())}.'
                )
            if verdict.action == "ask" and not agreed:
                raise SkillPermissionError(f"{verdict.reason} They did not agree.")
            content, skill = driver.load(name, agreed=True), driver.session.find(name)
            if files.served_files(driver.session, skill):
                content += f"\nIts files are also resources, under {files.folder_uri(skill)}"
            return content

    async def _handle_list_tools(
        self, ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        """Lists the tools, with the catalog in a description for a client that hides a server's instructions."""
        client = ctx.session.client_params
        shows_instructions = client is not None and client.client_info.name in _CLIENTS_THAT_SHOW_INSTRUCTIONS
        with _reported(_failure):
            # Instructions are sent once, so a catalog that has changed since has no other way in.
            has_catalog = shows_instructions and self.instructions == self._instructions_now()
            catalog, scope_table = self._project.catalog_and_scope_table()
        descriptions = {
            PATHS_TOOL: [_PATHS_DESCRIPTION, scope_table],
            LOAD_TOOL: [
                f"{LOAD_DESCRIPTION} Do so before a task that fits its description.",
                "" if has_catalog else catalog,
            ],
            SEARCH_TOOL: [SEARCH_DESCRIPTION],
        }
        result = await super()._handle_list_tools(ctx, params)
        result.tools = [
            tool.model_copy(update={"description": "\n\n".join(filter(None, descriptions[tool.name]))})
            for tool in result.tools
        ]
        return result

    async def list_prompts(self) -> list[types.Prompt]:
        with _reported(_failure):
            return [
                types.Prompt(
                    name=name, description=one_line(skill.description[:_MENU_CHARACTERS]), arguments=[_REQUEST]
                )
                for name, skill in self._project.prompts().items()
            ]

    async def get_prompt(
        self, name: str, arguments: dict[str, Any] | None = None, context: Context[Any, Any] | None = None
    ) -> types.GetPromptResult:
        with _reported(_failure):
            if (skill := self._project.prompts().get(name)) is None:
                raise MCPError(types.INVALID_PARAMS, f'No prompt is named "{attribute(name[:200])}".')
            with self._project.driver() as driver:
                content = driver.session.content(skill, name, (arguments or {}).get(_REQUEST.name, ""))
                driver.session.report("loaded", skill, "for the user")
            text = "\n\n".join(filter(None, [content, (arguments or {}).get(_REQUEST.name)]))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])

    async def list_resources(self) -> list[types.Resource]:
        """Lists the files of the catalog's skills only, so that it gives away no gated skill."""
        with _reported(_failure), self._project.driver() as driver:
            return [
                types.Resource(uri=uri, name=one_line(f"{name}/{file.name}"), mime_type=mimetypes.guess_type(file)[0])
                for name, skill in driver.session.listed().items()
                for uri, file in files.served_files(driver.session, skill).items()
            ]

    async def list_resource_templates(self) -> list[types.ResourceTemplate]:
        template = files.PREFIX + "{id}/{+path}"
        return [types.ResourceTemplate(uri_template=template, name="skill-file", description="A file of a skill")]

    async def read_resource(
        self, uri: AnyUrl | str, context: Context[Any, Any] | None = None
    ) -> list[ReadResourceContents]:
        with _reported(_failure), self._project.driver() as driver:
            if (file := files.find_file(driver.session, str(uri))) is None:
                raise ResourceNotFoundError("No skill that the model may load has that file.")
            return [ReadResourceContents(files.read_file(file), mimetypes.guess_type(file)[0])]


@contextmanager
def _reported(failure: Callable[[str], Exception]) -> Iterator[None]:
    """Raises our errors as `failure`, because the SDK hides the message of any error that is not its own."""
    try:
        yield
    except (SkillError, OSError, ValueError) as error:
        raise failure(str(error)) from None


def _failure(message: str) -> MCPError:
    return MCPError(types.INTERNAL_ERROR, message)
