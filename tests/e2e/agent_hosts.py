"""Run the real Codex, Gemini CLI, Claude Code and Copilot CLI against the scripted model.

    run = Codex(home, project).run([read("a.txt"), [shell("ls"), write("b.txt", "b")], say("done")])
    assert "text of a" in run.requests[1].text

Each step answers one request, and a list of steps is one answer with parallel calls. Past the end of its script the
model says "done". Config files that a test or `nested-skills install` wrote stay in force.
"""

import json
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import scripted_model
from loopback_namespace import isolated, why_not_isolated
from scripted_model import MAIN, URL, Json, Reply, Request, new_id

NODE_MODULES = Path(__file__).resolve().parent / "node_modules"
TOOLS = Path(__file__).resolve().parents[2] / ".tools/bin"
PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
JSON_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/')

Launched = tuple[subprocess.Popen[str], Path]
Scripts = dict[str, list[Reply]]
Step = Callable[["Host", Scripts], Reply] | list["Step"]


def say(text: str) -> Step:
    return lambda host, scripts: Reply(text)


def call(tool: str, raw_input: str | None = None, /, **arguments: Any) -> Step:
    """Call one of the host's own tools. `raw_input` is for Codex's free-form ones, such as `apply_patch`."""
    return lambda host, scripts: Reply(calls=[(tool, arguments if raw_input is None else raw_input)])


def read(path: str | Path) -> Step:
    return lambda host, scripts: host.reply(host.read(str(path)), scripts)


def write(path: str | Path, content: str) -> Step:
    return lambda host, scripts: host.reply(host.write(str(path), content), scripts)


def shell(command: str) -> Step:
    return lambda host, scripts: host.reply(host.shell(command), scripts)


def subagent(steps: Sequence[Step], **arguments: Any) -> Step:
    """Start a subagent that plays `steps`, and wait for it. `arguments` go to the host's tool."""

    def start(host: Host, scripts: Scripts) -> Reply:
        prompt = new_id("subtask")
        host.add_script(prompt, steps, scripts)
        return host.reply(host.subagent(prompt, arguments), scripts)

    return start


def overflow(step: Step) -> Step:
    """Play `step` and report a full context, so that the host compacts before its next request.

    Gemini CLI summarises only earlier user turns, so there it belongs in a resumed run.
    """
    return lambda host, scripts: replace(host.reply(step, scripts), input_tokens=host.full_context)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    all_requests: list[Request]

    @property
    def requests(self) -> list[Request]:
        """The main agent's. Step `i` answers `requests[i]`, and its result is in `requests[i + 1]`."""
        return [request for request in self.all_requests if request.agent == MAIN]

    @property
    def subagent_requests(self) -> list[Request]:
        return [request for request in self.all_requests if request.agent not in (MAIN, None)]

    @property
    def side_requests(self) -> list[Request]:
        """Those for a title or a summary."""
        return [request for request in self.all_requests if request.agent is None]


def captured_requests(folder: Path) -> list[Request]:
    lines = (folder / "requests.jsonl").read_text().split("\n")[:-1]
    return [Request(*json.loads(line)) for line in lines]


def find_tool(name: str) -> str | None:
    return shutil.which(name, path=TOOLS) or shutil.which(name)


class Host(ABC):
    """One agent, with a throw-away `home`. `config` adds settings in the host's own shape, `env` variables."""

    name: ClassVar[str]
    program: ClassVar[Path]
    full_context: ClassVar[int]

    def __init__(
        self, home: Path, project: Path, *, config: Json | None = None, env: dict[str, str] | None = None
    ) -> None:
        self.home, self.project = home, project
        self.config, self.env = config or {}, env or {}
        self.more_path: list[Path] = []
        """Folders to add to the host's PATH."""
        home.mkdir(parents=True, exist_ok=True)

    @classmethod
    def why_unavailable(cls) -> str | None:
        if not cls.program.exists():
            return f"{cls.name} is not installed: run `npm ci --ignore-scripts` in tests/e2e"
        missing = [name for name in ("node", "rg") if not find_tool(name)]
        return f"{missing[0]} is neither in .tools/bin nor on PATH" if missing else why_not_isolated()

    def run(
        self,
        steps: Sequence[Step] = (),
        *,
        prompt: str = "go",
        args: Sequence[str] = (),
        cwd: str | Path = ".",
        resume: bool = False,
        timeout: float = 120,
    ) -> Run:
        """Run one user turn, in `cwd` under the project. `resume` continues the latest conversation."""
        with self.launch(steps, self.command(prompt, args, resume), cwd) as (process, folder):
            stdout, stderr = process.communicate(timeout=timeout)
            return Run(process.returncode, stdout, stderr, captured_requests(folder))

    @contextmanager
    def launch(self, steps: Sequence[Step], command: list[str], cwd: str | Path) -> Iterator[Launched]:
        """Start `command` beside the model, both isolated. Yields the process and the run's scratch folder."""
        self.directory = self.project / cwd
        scripts: Scripts = {}
        self.add_script(MAIN, steps, scripts)
        with tempfile.TemporaryDirectory(prefix="agent-") as scratch:
            folder = Path(scratch)
            (folder / "script.json").write_text(json.dumps(scripts, default=asdict))
            (folder / "requests.jsonl").touch()
            with subprocess.Popen(
                isolated([sys.executable, "-I", scripted_model.__file__, scratch, *command]),
                cwd=self.directory,
                env=self.base_environment(folder) | self.prepare(folder) | self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process:
                try:
                    yield process, folder
                finally:
                    process.kill()

    def base_environment(self, folder: Path) -> dict[str, str]:
        # Links to single programs: the folder that holds one may hold nested-skills too.
        (folder / "bin").mkdir()
        for name in ("node", "pwsh", "rg", "tmux"):
            if program := find_tool(name):
                (folder / "bin" / name).symlink_to(program)
        (self.home / "tmp").mkdir(exist_ok=True)
        path = ":".join(map(str, [folder / "bin", *self.more_path, "/usr/bin", "/bin"]))
        return {"HOME": str(self.home), "TMPDIR": str(self.home / "tmp"), "PATH": path, "LANG": "C.UTF-8"}

    def reply(self, step: Step, scripts: Scripts) -> Reply:
        if isinstance(step, list):
            return Reply(calls=[each for part in step for each in self.reply(part, scripts).calls])
        return step(self, scripts)

    def add_script(self, agent: str, steps: Sequence[Step], scripts: Scripts) -> None:
        scripts[agent] = []
        scripts[agent] += [self.reply(step, scripts) for step in steps]

    @abstractmethod
    def prepare(self, folder: Path) -> dict[str, str]:
        """Write what the host needs before it starts, and return its variables."""

    @abstractmethod
    def command(self, prompt: str, args: Sequence[str], resume: bool) -> list[str]: ...

    @abstractmethod
    def read(self, path: str) -> Step: ...

    @abstractmethod
    def write(self, path: str, content: str) -> Step: ...

    @abstractmethod
    def shell(self, command: str) -> Step: ...

    @abstractmethod
    def subagent(self, prompt: str, arguments: Json) -> Step: ...


class Codex(Host):
    """Codex with a model that calls tools directly. `config` keys may be dotted, as for `codex -c`."""

    name = "codex"
    program = NODE_MODULES / "@openai/codex/bin/codex.js"
    full_context = 150_000
    model = "gpt-5.5"
    trust_flags: Sequence[str] = ("--trust", "--dangerously-bypass-hook-trust")

    def prepare(self, folder: Path) -> dict[str, str]:
        return {"SCRIPTED_KEY": "fake"}

    def command(self, prompt: str, args: Sequence[str], resume: bool) -> list[str]:
        config = {
            "model": self.model,
            "model_provider": "scripted",
            "model_providers.scripted": {"name": "scripted", "base_url": f"{URL}/v1", "env_key": "SCRIPTED_KEY"},
            "model_auto_compact_token_limit": 100_000,
            "features.multi_agent_v2": True,  # Gives both modes the same subagent tools.
            "sandbox_mode": "workspace-write",
            # Offline, Codex would spend 5 s on these as it exits.
            "features.plugins": False,
            "analytics.enabled": False,
        }
        settings = [f"--config={key}={toml(value)}" for key, value in (config | self.config).items()]
        resuming = ["resume", "--last"] if resume else []
        return [str(self.program), "exec", *self.trust_flags, *settings, *args, *resuming, prompt]

    def read(self, path: str) -> Step:
        return self.shell(f"cat {shlex.quote(path)}")

    def write(self, path: str, content: str) -> Step:
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return self.use("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")

    def shell(self, command: str) -> Step:
        return self.use("exec_command", {"cmd": command, "login": False})

    def subagent(self, prompt: str, arguments: Json) -> Step:
        spawn = call("collaboration.spawn_agent", **{"task_name": new_id("agent"), "message": prompt} | arguments)
        return [spawn, call("collaboration.wait_agent", timeout_ms=120_000)]

    def use(self, tool: str, arguments: Json | str) -> Step:
        return lambda host, scripts: Reply(calls=[(tool, arguments)])


class CodexCodeMode(Codex):
    """Codex with its default model, which reaches tools by writing JavaScript."""

    name = "codex-code-mode"
    model = "gpt-6.3-astra"

    def use(self, tool: str, arguments: Json | str) -> Step:
        return call(
            "exec", f"const result = await tools.{tool}({json.dumps(arguments)}); text(result.output ?? result);"
        )


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def merged(base: Any, extra: Any) -> Any:
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: merged(base.get(key), value) for key, value in extra.items()}
    return base + extra if isinstance(base, list) and isinstance(extra, list) else extra


class Gemini(Host):
    name = "gemini"
    program = NODE_MODULES / "@google/gemini-cli/bundle/gemini.js"
    full_context = 900_000

    def prepare(self, folder: Path) -> dict[str, str]:
        return {
            "GEMINI_API_KEY": "fake",
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    @contextmanager
    def launch(self, steps: Sequence[Step], command: list[str], cwd: str | Path) -> Iterator[Launched]:
        """No flag or variable picks the kind of login, so add it to the user's settings while the host runs."""
        file = self.home / ".gemini/settings.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        original = file.read_bytes() if file.exists() else None
        settings = json.loads(JSON_STRING_OR_COMMENT.sub(r"\1", original.decode())) if original else {}
        ours = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
        lent = json.dumps(merged(settings, merged(ours, self.config)))
        file.write_text(lent)
        try:
            with super().launch(steps, command, cwd) as launched:
                yield launched
        finally:
            if file.exists() and file.read_text() == lent:  # An edit made during the run stays for the test to see.
                file.unlink() if original is None else file.write_bytes(original)

    def command(self, prompt: str, args: Sequence[str], resume: bool) -> list[str]:
        resuming = ["--resume", "latest"] if resume else []
        return [str(self.program), "--model", "gemini-2.5-flash", "--yolo", "--prompt", prompt, *resuming, *args]

    def read(self, path: str) -> Step:
        return call("read_file", file_path=path)

    def write(self, path: str, content: str) -> Step:
        return call("write_file", file_path=path, content=content)

    def shell(self, command: str) -> Step:
        return call("run_shell_command", command=command)

    def subagent(self, prompt: str, arguments: Json) -> Step:
        return call("invoke_agent", **{"agent_name": "generalist", "prompt": prompt} | arguments)

    def add_script(self, agent: str, steps: Sequence[Step], scripts: Scripts) -> None:
        super().add_script(agent, steps, scripts)
        if agent != MAIN:  # A subagent must end with a tool call, not with text.
            scripts[agent] = [
                reply if reply.calls else Reply(calls=[("complete_task", {"result": {"response": reply.text}})])
                for reply in [*scripts[agent], Reply("done")]
            ]


class Claude(Host):
    name = "claude"
    program = NODE_MODULES / f"@anthropic-ai/claude-code-{PLATFORM}/claude"
    full_context = 990_000

    def prepare(self, folder: Path) -> dict[str, str]:
        return {"ANTHROPIC_API_KEY": "fake", "ANTHROPIC_BASE_URL": URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def command(self, prompt: str, args: Sequence[str], resume: bool) -> list[str]:
        options = [
            "--settings",
            json.dumps(self.config),
            "--allowedTools",
            "Bash,Read,Edit,Write,Grep,Glob,Skill,Agent",
        ]
        return [str(self.program), "--print", prompt, *options, *(["--continue"] if resume else []), *args]

    def read(self, path: str) -> Step:
        return call("Read", file_path=path)

    def write(self, path: str, content: str) -> Step:
        return call("Write", file_path=path, content=content)

    def shell(self, command: str) -> Step:
        return call("Bash", command=command)

    def subagent(self, prompt: str, arguments: Json) -> Step:
        defaults = {
            "description": "Subtask",
            "prompt": prompt,
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }
        return call("Agent", **defaults | arguments)


class Copilot(Host):
    """`env={"COPILOT_MODEL": "gpt-5"}` swaps the `create` and `edit` tools for `apply_patch`."""

    name = "copilot"
    program = NODE_MODULES / f"@github/copilot-{PLATFORM}/copilot"
    full_context = 125_000

    def prepare(self, folder: Path) -> dict[str, str]:
        settings = {"OFFLINE": "true", "AUTO_UPDATE": "false", "ALLOW_ALL": "true", "MODEL": "gpt-4.1"}
        settings |= {"PROVIDER_TYPE": "openai", "PROVIDER_BASE_URL": f"{URL}/v1", "PROVIDER_API_KEY": "fake"}
        # It unpacks itself for seconds into each new home, unless the tests share one place for that.
        settings["PKG_CACHE_HOME"] = str(NODE_MODULES / ".cache/copilot")
        return {f"COPILOT_{name}": value for name, value in settings.items()}

    def command(self, prompt: str, args: Sequence[str], resume: bool) -> list[str]:
        return [str(self.program), "--prompt", prompt, "--allow-all", *(["--continue"] if resume else []), *args]

    def read(self, path: str) -> Step:
        return call("view", path=str(self.directory / path))

    def write(self, path: str, content: str) -> Step:
        (self.directory / path).parent.mkdir(parents=True, exist_ok=True)  # Its tool makes no folders.
        return call("create", path=str(self.directory / path), file_text=content)

    def shell(self, command: str) -> Step:
        return call("bash", command=command, description="Run it")

    def subagent(self, prompt: str, arguments: Json) -> Step:
        defaults = {"name": "subtask", "description": "Subtask", "prompt": prompt, "agent_type": "general-purpose"}
        return call("task", **defaults | {"mode": "sync"} | arguments)
