"""The manual's recipes for the OpenAI Agents SDK and Strands, in the real libraries with a scripted model."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("agents")
pytest.importorskip("strands")

import agents
from agents.testing import ScriptedModel, assistant_message, function_call
from strands.models import Model
from strands.vended_tools import shell

import nested_skills as ns
from fixtures import names_in, printing

CHECKOUT = Path(__file__).parents[2]


def recipe(name):
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```$", (CHECKOUT / "docs/frameworks.md").read_text(encoding="utf-8"))
    namespace = {}
    exec(next(block for block in blocks if f"def {name}(" in block), namespace)
    return namespace[name]


def run_in_shell(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout


def in_openai(driver, calls, as_function=False):
    """The system prompt, and the result of each call as the model got it."""

    async def execute(request):
        return "".join(map(run_in_shell, request.data.action.commands))

    def item(number, tool, arguments):
        if tool != "shell" or as_function:
            return function_call(tool, arguments, call_id=str(number))
        action = {"commands": ["true", arguments["command"]]}
        return {
            "type": "shell_call",
            "id": f"s{number}",
            "call_id": str(number),
            "action": action,
            "status": "completed",
        }

    tool = agents.ShellTool(executor=execute)
    tool = agents.function_tool(run_in_shell, name_override="shell") if as_function else tool
    model = ScriptedModel([*([item(number, *call)] for number, call in enumerate(calls)), [assistant_message("done")]])
    agent = recipe("openai_agent")(driver, [tool], name="coder", model=model)
    agents.Runner.run_sync(agent, "Go on.", run_config=agents.RunConfig(tracing_disabled=True))
    outputs = [sent["output"] for sent in model.last_call.input if "output" in sent]
    texts = [output if isinstance(output, str) else output[0]["stdout"] for output in outputs]
    return model.last_call.system_instructions, texts


def in_openai_as_a_function(driver, calls):
    return in_openai(driver, calls, as_function=True)


class StrandsScript(Model):
    update_config = structured_output = None

    def __init__(self, calls):
        self.calls = list(calls)

    def get_config(self):
        return {}

    async def stream(self, messages, tool_specs=None, system_prompt=None, **options):
        results = [block["toolResult"] for message in messages for block in message["content"] if "toolResult" in block]
        texts = ["\n".join(part.get("text") or str(part["json"]) for part in each["content"]) for each in results]
        self.sent = system_prompt, texts
        yield {"messageStart": {"role": "assistant"}}
        is_done = not self.calls
        if is_done:
            yield {"contentBlockDelta": {"delta": {"text": "done"}}}
        else:
            tool, arguments = self.calls.pop(0)
            yield {"contentBlockStart": {"start": {"toolUse": {"name": tool, "toolUseId": f"call{len(results)}"}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(arguments)}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if is_done else "tool_use"}}


def in_strands(driver, calls):
    model = StrandsScript(calls)
    recipe("strands_agent")(driver, [shell], model=model, callback_handler=None)("Go on.")
    return model.sent


@pytest.mark.parametrize("play", [in_openai, in_openai_as_a_function, in_strands])
def test_a_conversation(play, root, monkeypatch):
    monkeypatch.chdir(shutil.copytree(CHECKOUT / "examples/monorepo", root, dirs_exist_ok=True))
    if play is in_strands and not shutil.which("sh"):
        pytest.skip("Strands' shell tool needs Git Bash on Windows, and Wine cannot run it")
    read_command = "cat src/handler.ts" if play is in_strands else printing("src/handler.ts")
    events = []
    system, (read, loaded, removed, manual, unknown, found) = play(
        ns.Driver(ns.Session(root, on_event=events.append, suggest=False)),
        [
            ("shell", {"command": f"cd packages/api && {read_command}"}),
            ("load_skill", {"name": "db-migrations"}),
            ("shell", {"command": "rm -r .agents"}),
            ("load_skill", {"name": "packages/api:deploy"}),
            ("load_skill", {"name": "nothing"}),
            ("search_skills", {"query": "components"}),
        ],
    )
    assert names_in(system) == ["house-style"]
    assert "export" in read
    assert names_in(read) == ["db-migrations", "lint"]
    assert loaded.startswith('<skill_content name="db-migrations">')
    assert removed.startswith("Not run. This call takes away")
    assert (root / ".agents").is_dir()
    assert "only the user can invoke it" in manual
    assert "nothing" in unknown
    assert "components" in names_in(found)
    assert [event.kind for event in events][:4] == ["announced", "announced", "loaded", "refused"]
