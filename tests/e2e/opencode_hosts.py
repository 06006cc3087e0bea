"""opencode 1 and 2 for the harness in `agent_hosts`, with their full-screen interfaces."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent_hosts import NODE_MODULES, PLATFORM, Host, Step, call, captured_requests, merged
from scripted_model import MAIN, URL, Json, Request


@dataclass
class Terminal:
    """A full-screen host under tmux."""

    folder: Path

    def tmux(self, *arguments: str) -> str:
        command = [f"{self.folder}/bin/tmux", "-u", "-S", f"{self.folder}/tmux.socket", *arguments]
        return subprocess.run(command, env={}, capture_output=True, encoding="utf-8").stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text: str, timeout: float = 60) -> str:
        """Return the first screen that shows `text`."""
        deadline = time.monotonic() + timeout
        while text not in (screen := self.screen()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} did not appear in {timeout} s. The screen:\n{screen}")
            time.sleep(0.1)
        return screen

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def press(self, key: str) -> None:
        self.tmux("send-keys", key)

    @property
    def requests(self) -> list[Request]:
        return [request for request in captured_requests(self.folder) if request.agent == MAIN]


class Opencode(Host):
    """`config={"model": "scripted/gpt-5-x"}` swaps the `edit` and `write` tools for `apply_patch`."""

    name = "opencode"
    program = NODE_MODULES / f"opencode-{PLATFORM}/bin/opencode"
    full_context = 999_000
    flags: Sequence[str] = ()
    built_in: Sequence[str] = ("customize-opencode",)

    def prepare(self, folder: Path) -> dict[str, str]:
        self.skip_plugin_download()
        model = {"limit": {"context": 1_000_000, "output": 4000}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "fake"},
            "models": {"m": model, "gpt-5-x": model},
        }
        config: Json = {"model": "scripted/m", "small_model": "scripted/m", "share": "disabled", "snapshot": False}
        config |= {"enabled_providers": ["scripted"], "provider": {"scripted": provider}}
        switches = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {
            **{f"OPENCODE_DISABLE_{name}": "1" for name in switches},
            "OPENCODE_CONFIG_CONTENT": json.dumps(merged(config, self.config)),
            "TERMINAL_SOCKET": str(folder / "tmux.socket"),
        }

    def skip_plugin_download(self) -> None:
        """Offline, opencode spends 70 s trying to install a package in each config folder that seems to lack it."""
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        owners = [self.home, *(p for p in (self.directory, *self.directory.parents) if p.is_relative_to(self.project))]
        for folder in [
            self.home / ".config/opencode",
            *(p / ".opencode" for p in owners if (p / ".opencode").is_dir()),
        ]:
            (folder / "node_modules").mkdir(parents=True, exist_ok=True)
            if not (folder / "package-lock.json").exists():
                (folder / "package-lock.json").write_text(json.dumps(lock))

    def command(self, prompt: str, args: Sequence[str], resume: bool) -> list[str]:
        # The prompt goes first because -f takes every word after it.
        return [str(self.program), "run", prompt, *self.flags, *(["--continue"] if resume else []), *args]

    @contextmanager
    def tui(self, steps: Sequence[Step] = (), *, args: Sequence[str] = (), cwd: str | Path = ".") -> Iterator[Terminal]:
        """Start the full-screen interface and wait until it takes input."""
        tmux = 'tmux -u -f /dev/null -S "$TERMINAL_SOCKET" new-session -d -x 160 -y 50 "$@" && sleep infinity'
        # `env` makes it two words at least: tmux would hand a single one to a shell.
        with self.launch(steps, ["sh", "-c", tmux, "sh", "env", str(self.program), *self.flags, *args], cwd) as (
            _,
            folder,
        ):
            terminal = Terminal(folder)
            terminal.wait_for("ctrl+p")
            terminal.wait_for("Build · m")  # Until it knows its model, Enter does nothing.
            yield terminal

    def read(self, path: str) -> Step:
        return call("read", filePath=path)

    def write(self, path: str, content: str) -> Step:
        return call("write", filePath=path, content=content)

    def shell(self, command: str) -> Step:
        return call("bash", command=command)

    def load(self, name: str) -> Step:
        return call("skill", name=name)

    def subagent(self, prompt: str, arguments: Json) -> Step:
        return call("task", **{"description": "Subtask", "prompt": prompt, "subagent_type": "general"} | arguments)


class Opencode2(Opencode):
    name = "opencode2"
    program = NODE_MODULES / f"@opencode/cli-{PLATFORM}/bin/opencode"
    flags = ("--standalone",)
    built_in = ("opencode", "report")

    def skip_plugin_download(self) -> None:
        """This version downloads nothing for a local plugin."""

    def read(self, path: str) -> Step:
        return call("read", path=path)

    def write(self, path: str, content: str) -> Step:
        return call("write", path=path, content=content)

    def shell(self, command: str) -> Step:
        return call("shell", command=command)

    def load(self, name: str) -> Step:
        return call("skill", id=name)

    def subagent(self, prompt: str, arguments: Json) -> Step:
        return call("subagent", description="Subtask", prompt=prompt, agent=arguments.get("subagent_type", "general"))
