"""Every host behind one interface, in this process, so that the same conversation can be played through each.

A call gives an `Outcome`: the verdict that the host reached, and the text that the model got from us.
"""

import asyncio
import json
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from mcp import Client, types

import hook_events
import nested_skills as ns
from nested_skills.errors import SkillError
from nested_skills.hosts.abilities import HOOK_HOSTS
from nested_skills.hosts.hooks import hook_host
from nested_skills.hosts.hooks.answer import answer
from nested_skills.hosts.hooks.event import HookEvent
from nested_skills.hosts.mcp.server import SkillServer
from nested_skills.hosts.opencode.adapter import Adapter
from nested_skills.hosts.serve.service import Service
from nested_skills.hosts.serve.wire import ProtocolError


class Outcome(NamedTuple):
    action: str
    text: str = ""


class Player:
    """`start`, `say` and `compact` give what the model is then told. `restart` goes on in a new process."""

    def __init__(self, host, root):
        self.host, self.root = host, root

    def read(self, path):
        return self.call("read_file", {"path": path})

    def write(self, path):
        return self.call("write_file", {"path": path})

    def shell(self, command):
        return self.call("bash", {"command": command})

    def restart(self):
        pass

    def notices(self):
        """What the user was told with the last call."""
        return self.driver.notices()


class DriverPlayer(Player):
    def start(self):
        self.driver = ns.Driver(ns.Session(self.root, **ns.read_config(self.root)))
        return self.driver.instructions()

    def call(self, tool, arguments):
        verdict = self.driver.before_tool(tool, arguments)
        if verdict.action != "allow":
            return Outcome(verdict.action, verdict.reason)
        if tool == "load_skill":
            return Outcome("allow", self.driver.load(arguments["name"]))
        news = self.driver.after_tool(tool, arguments)
        return Outcome("allow", news.text if news else "")

    def load(self, name, file):
        return self.call("load_skill", {"name": name})

    def say(self, text):
        return self.driver.user_message(text)

    def compact(self):
        self.driver.session.compacted()
        return self.driver.instructions()

    def restart(self):
        self.driver = ns.Driver(ns.Session.restore(json.loads(json.dumps(self.driver.session.state()))))


class _InProcess(hook_events.Conversation):
    def reply_to(self, event):
        reply = answer(HookEvent(hook_host(self.host), json.loads(event)))
        return hook_events.Reply(SimpleNamespace(returncode=0, stderr="", stdout=json.dumps(reply)))


class HookPlayer(Player):
    conversations = 0

    def start(self):
        self.conversations += 1
        self.talk = _InProcess(self.host, self.root, f"c{self.conversations}")
        return self.talk.start().context

    def _run(self, call):
        before = self.talk.before(call)
        self.last = before if before.decision else self.talk.after(call)
        return Outcome(before.decision, before.reason) if before.decision else Outcome("allow", self.last.context)

    def notices(self):
        return self.last.message.splitlines()

    def read(self, path):
        return self._run(self.talk.read(path))

    def write(self, path):
        return self._run(self.talk.write(path))

    def shell(self, command):
        return self._run(self.talk.shell(command))

    def load(self, name, file):
        outcome = self.read(file)
        return Outcome("allow", (self.root / file).read_text()) if outcome.action == "allow" else outcome

    def say(self, text):
        return self.talk.prompt(text).context

    def compact(self):
        if self.host not in ("gemini", "copilot"):
            return self.talk.start("compact").context
        self.talk.send("PreCompact", "PreCompress", trigger="manual")
        return self.say("Go on.")


class ServePlayer(Player):
    service = None

    def _send(self, method, **params):
        return self.service.call(method, json.loads(json.dumps({"conversation": "c"} | params)))

    def _launch(self):
        self.service = Service()
        self.service.call("start", {"version": 1, "directory": str(self.root)})

    def notices(self):
        return self.service.take_notices()

    def _prompt(self):
        return "\n".join(self._send(method)["text"] for method in ("catalog", "scope_table"))

    def start(self):
        if self.service is None:
            self._launch()
        self._send("open")
        return self._prompt()

    def call(self, tool, arguments):
        if verdict := self._send("check", tool=tool, arguments=arguments):
            return Outcome(verdict["action"], verdict["reason"])
        return Outcome("allow", self._send("touch", tool=tool, arguments=arguments).get("text", ""))

    def load(self, name, file):
        try:
            return Outcome("allow", self._send("load", name=name)["text"])
        except (ProtocolError, SkillError) as error:
            return Outcome("ask" if isinstance(error, ProtocolError) else "deny", str(error))

    def say(self, text):
        return self._send("message", message=text)["text"]

    def compact(self):
        self._send("compacted")
        return self._prompt()

    def restart(self):
        state = self._send("state")
        self._launch()
        self._send("open", **state)


class OpencodePlayer(ServePlayer):
    """Does what the plugin does."""

    major = 1

    def _launch(self):
        self.service = Service()
        self.service.methods |= Adapter(self.service).methods
        added = self.service.call(
            "opencode.start",
            {"version": 1, "directory": str(self.root), "options": {}, "config": {}, "major": self.major},
        )
        rules = [{"permission": name, "pattern": "*", "action": action} for name, action in added["permission"].items()]
        self.agents = [{"name": "build", "permission": rules}]

    def _open(self):
        messages = [{"role": "assistant", "marks": self.marks}]
        self._send("opencode.open", info={"agent": "build"}, messages=messages, agents=self.agents, skills=[])

    def _prompt(self):
        system = "Skills provide help.\nUse the skill tool well.\nNo skills are currently available."
        [text] = self._send("opencode.system", texts=[system])["texts"]
        return f"{text}\n{self.service.call('opencode.describe', {})['text']}"

    def _kept(self, part):
        self.marks += [part["mark"]] if "mark" in part else []
        return part.get("text", "")

    def start(self):
        if self.service is None:
            self._launch()
        self.marks = []
        self._send("end")
        self._open()
        return self._prompt()

    def call(self, tool, arguments):
        if verdict := self._send("opencode.before", tool=tool, arguments=arguments):
            return Outcome("deny", verdict["refusal"]) if "refusal" in verdict else Outcome("ask")
        return Outcome("allow", self._kept(self._send("opencode.after", tool=tool, arguments=arguments)))

    def load(self, name, file):
        try:
            questions = self._send("opencode.questions", name=name)["questions"]
        except SkillError as error:
            return Outcome("deny", str(error))
        if any(question["permission"] != "skill" for question in questions):
            return Outcome("ask")
        result = self._send("opencode.skill", name=name)["result"]
        self.marks.append(result["metadata"]["nestedSkills"])
        return Outcome("allow", result["output"])

    def say(self, text):
        return "\n".join(
            map(self._kept, self._send("opencode.message", agent="build", parts=[{"text": text}])["parts"])
        )

    def restart(self):
        self._launch()
        self._open()


class Opencode2Player(OpencodePlayer):
    major = 2

    def _launch(self):
        super()._launch()
        self.agents = [{"name": "build", "permission": [{"permission": "*", "pattern": "*", "action": "allow"}]}]

    def _prompt(self):
        reply = self._send("opencode.system", texts=["You are an agent."], agent="build", has_tool=True)
        return "\n".join([*reply["texts"], reply["scope_table"]])

    def shell(self, command):
        return self.call("shell", {"command": command})


CLAUDE_CODE = types.Implementation(name="claude-code", version="1")


class McpPlayer(Player):
    server = None

    def _with_client(self, request):
        self.was_asked = False

        async def user(context, question):
            self.was_asked = True
            return types.ElicitResult(action="decline")

        async def run():
            async with Client(self.server, cache=None, elicitation_callback=user, client_info=CLAUDE_CODE) as client:
                return await request(client)

        return asyncio.run(run())

    def _tool(self, name, /, **arguments):
        result = self._with_client(lambda client: client.call_tool(name, arguments))
        return Outcome("ask" if self.was_asked else "deny" if result.is_error else "allow", result.content[0].text)

    def start(self):
        async def shown(client):
            return "\n".join([client.instructions, *(tool.description for tool in (await client.list_tools()).tools)])

        self.server = self.server or SkillServer(str(self.root), str(self.root), print)
        return self._with_client(shown)

    def read(self, path):
        return self._tool("skills_for_paths", paths=[path])

    write = read

    def load(self, name, file):
        return self._tool("load_skill", name=name)


def _in_framework(name):
    """The frameworks are extras, and the other players work without them."""

    def make(host, root):
        return getattr(pytest.importorskip("framework_players", exc_type=ModuleNotFoundError), name)(host, root)

    return make


PLAYERS = dict.fromkeys(HOOK_HOSTS, HookPlayer) | {
    "opencode": OpencodePlayer,
    "opencode2": Opencode2Player,
    "mcp": McpPlayer,
    "serve": ServePlayer,
    "deepagents": _in_framework("DeepPlayer"),
    "pydantic-ai": _in_framework("PydanticPlayer"),
    "driver": DriverPlayer,
}
