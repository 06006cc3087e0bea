"""A host's side of a conversation with `nested-skills hook`, in the shapes that the real hosts send."""

import json
import shlex

from fixtures import names_in, run

HOSTS = ("codex", "gemini", "claude")


class Reply:
    def __init__(self, result):
        assert (result.returncode, result.stderr) == (0, ""), result
        self.json = json.loads(result.stdout.splitlines()[-1] if result.stdout else "{}")
        specific = self.json.get("hookSpecificOutput", {})
        self.context = specific.get("additionalContext", "")
        self.message = self.json.get("systemMessage", "")
        self.decision = specific.get("permissionDecision") or self.json.get("decision")
        self.reason = specific.get("permissionDecisionReason") or self.json.get("reason", "")
        self.names = names_in(self.context)


class Conversation:
    def __init__(self, host, root, identity="one", **fields):
        self.host, self.root = host, root
        self.fields = {"session_id": identity, "cwd": str(root), **fields}

    def send(self, name, gemini_name=None, **fields):
        name = gemini_name if gemini_name and self.host == "gemini" else name
        event = self.fields | {"hook_event_name": name} | fields
        reply = self.reply_to(json.dumps(event, default=str))
        assert reply.json.get("hookSpecificOutput", {}).get("hookEventName", name) == name
        assert self.host in ("gemini", "copilot") or reply.json.keys() <= {"systemMessage", "hookSpecificOutput"}
        return reply

    def reply_to(self, event):
        return Reply(run("hook", self.host, input=event, cwd=self.root))

    def start(self, source="startup", **fields):
        return self.send("SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        return self.send("UserPromptSubmit", "BeforeAgent", prompt=text, **fields)

    def before(self, call, **fields):
        return self.send("PreToolUse", "BeforeTool", **call, **fields)

    def after(self, call, **fields):
        return self.send("PostToolUse", "AfterTool", **call, **fields)

    def touch(self, path, **fields):
        return self.after(self.read(path), **fields)

    def shell(self, command):
        return tool("run_shell_command" if self.host == "gemini" else "Bash", command=command)

    def read(self, path):
        if self.host == "codex":
            return self.shell(f"cat {shlex.quote(str(path))}")
        if self.host == "copilot":
            return tool("Read", path=self.root / path)
        return tool("Read", file_path=self.root / path) if self.host == "claude" else tool("read_file", file_path=path)

    def write(self, path):
        if self.host == "codex":
            return tool("apply_patch", command=f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")
        if self.host == "copilot":
            return tool("Write", path=self.root / path, file_text="x")
        return tool("Write" if self.host == "claude" else "write_file", file_path=path, content="x")


def tool(tool_name, /, **arguments):
    return {"tool_name": tool_name, "tool_input": arguments}
