"""The players for deepagents and Pydantic AI."""

import json
import re
import subprocess

import pydantic_ai
from deepagents.backends import LocalShellBackend
from langchain_core.messages import RemoveMessage

import nested_skills as ns
from players import Outcome, Player
from scripted_agents import Deep, Pydantic


class FrameworkPlayer(Player):
    agent, conversations = None, 0

    def _run(self, *turns, message="Go on."):
        self.agent.message = message
        return self.agent.run(*turns, conversation=str(self.conversations))

    def start(self):
        self.agent = self.agent or self.make(ns.read_config(self.root))
        self.conversations += 1
        return self._run()[0].system

    def notices(self):
        return self.agent.skills.notices()

    def _call(self, call):
        last = self._run([call])[-1]
        if self.agent.waiting:
            [reason] = self.agent.waiting
            self.agent.resume(False, conversation=str(self.conversations))
            return Outcome("ask", reason)
        return Outcome("deny" if re.search("was not loaded|is denied", last.results[-1]) else "allow", last.results[-1])

    def read(self, path):
        return self._call(self.agent.read(path))

    def write(self, path):
        return self._call(self.agent.write(path))

    def shell(self, command):
        return self._call(("execute", {"command": command}))

    def load(self, name, file):
        return self._call(self.agent.load(name))

    def say(self, text):
        return self._run(message=text)[0].said.removeprefix(text)

    def compact(self):
        self.drop_tool_calls(str(self.conversations))
        return self._run()[0].system

    def restart(self):
        self.agent.restart()


class DeepPlayer(FrameworkPlayer):
    def make(self, options):
        return Deep(self.root, backend=LocalShellBackend(self.root, inherit_env=True), **options)

    def drop_tool_calls(self, conversation):
        removals = [RemoveMessage(message.id) for message in self.agent.result["messages"][1:-1]]
        self.agent.agent.update_state({"configurable": {"thread_id": conversation}}, {"messages": removals})


class PydanticPlayer(FrameworkPlayer):
    def make(self, options):
        def execute(command: str) -> str:
            return subprocess.run(command, shell=True, cwd=self.root, capture_output=True, text=True).stdout

        return Pydantic(self.root, tools=[pydantic_ai.Tool(execute)], **options)

    def drop_tool_calls(self, conversation):
        first, *rest = json.loads(self.agent.store[conversation])
        first["metadata"] = next(message["metadata"] for message in reversed([first, *rest]) if message["metadata"])
        self.agent.store[conversation] = json.dumps([first, rest[-1]])
