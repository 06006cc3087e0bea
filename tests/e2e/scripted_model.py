"""A model that plays a script, in the wire format of each host.

`python scripted_model.py FOLDER COMMAND...` serves FOLDER/script.json for as long as the command runs, logs every
request to FOLDER/requests.jsonl, and exits with the command's status.
"""

import json
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PORT = 18080  # Every run has a network to itself, so runs cannot clash.
URL = f"http://127.0.0.1:{PORT}"
MAIN = "main"
SUMMARY = "<summary>\n## Objective\nWork so far.\n</summary>"  # opencode 2 requires such a heading.
# Codex's code mode, Claude Code, Copilot and opencode 2 keep their tools on offer while they ask for a summary.
SUMMARY_REQUEST_MARKS = (
    "CONTEXT CHECKPOINT COMPACTION",
    "Respond with TEXT ONLY",
    "Please create a detailed summary of the conversation",
    "Return only the structured summary",
)

Json = dict[str, Any]


@dataclass
class Reply:
    """One answer: tool calls as (name, arguments) if there are any, else text."""

    text: str = ""
    calls: list[tuple[str, Json | str]] = field(default_factory=list)
    input_tokens: int = 10


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def new_id(prefix: str) -> str:
    # A resumed conversation still holds the ids of earlier runs, so a counter would repeat them.
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


@dataclass(repr=False)
class Request:
    """A captured request. `agent` is MAIN, a subagent's prompt, or None when the host asks for a title or summary."""

    path: str
    headers: dict[str, str]
    json: Json
    seconds: float  # since the host was started
    agent: str | None = None

    def __repr__(self) -> str:
        return f"<Request by {self.agent} at {self.seconds:.2f} s>"

    @cached_property
    def text(self) -> str:
        """Every string in the request, tool definitions included."""
        return "\n".join(strings(self.json))

    @property
    def messages(self) -> list[Json]:
        return self.json.get("messages") or self.json.get("input") or self.json.get("contents") or []

    @property
    def tools(self) -> dict[str, str]:
        """The description of each tool on offer, by name."""
        found = {}
        pending = [*self.json.get("tools", []), *(item for item in self.messages if "tools" in item)]
        for tool in pending:
            if group := tool.get("tools") or tool.get("functionDeclarations"):
                pending += group
            elif "name" in (definition := tool.get("function", tool)):
                found[definition["name"]] = definition.get("description", "")
        return found


def chat_completions(reply: Reply) -> Iterator[Json | str]:
    calls = [
        {
            "index": index,
            "id": new_id("call"),
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    delta = {"tool_calls": calls} if calls else {"content": reply.text}
    yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {
        "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": reply.input_tokens, "completion_tokens": 1, "total_tokens": reply.input_tokens + 1},
    }
    yield "[DONE]"


def openai_responses(reply: Reply) -> Iterator[Json]:
    def call_item(qualified_name: str, arguments: Json | str) -> Json:
        namespace, _, name = qualified_name.rpartition(".")
        item = {"call_id": new_id("call"), "name": name, **({"namespace": namespace} if namespace else {})}
        if isinstance(arguments, str):
            return {"type": "custom_tool_call", "input": arguments, **item}
        return {"type": "function_call", "arguments": json.dumps(arguments), **item}

    content = [{"type": "output_text", "text": reply.text}]
    message = {"type": "message", "role": "assistant", "id": new_id("msg"), "content": content}
    response = {"id": new_id("resp")}
    yield {"type": "response.created", "response": response}
    for item in [call_item(*call) for call in reply.calls] or [message]:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1, "total_tokens": reply.input_tokens + 1}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def gemini_content(reply: Reply) -> Iterator[Json]:
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in reply.calls]
    yield {
        "candidates": [
            {"content": {"role": "model", "parts": parts or [{"text": reply.text}]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": 1,
            "totalTokenCount": reply.input_tokens + 1,
        },
    }


def anthropic_messages(reply: Reply) -> Iterator[Json]:
    blocks = [
        (
            {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for name, arguments in reply.calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})]
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": "scripted", "content": []}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


WIRE_FORMATS = {
    "/chat/completions": chat_completions,
    "/responses": openai_responses,
    ":streamGenerateContent": gemini_content,
    ":generateContent": gemini_content,
    "/messages": anthropic_messages,
}


def server_sent(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", PORT), Handler)
        scripts = json.loads((folder / "script.json").read_text())
        self.scripts = {agent: iter([Reply(**reply) for reply in script]) for agent, script in scripts.items()}
        self.log = folder / "requests.jsonl"
        self.lock = threading.Lock()
        self.started = time.monotonic()

    def agent_of(self, request: Request) -> str | None:
        last_message = "".join(strings(request.messages[-1:]))
        if not request.tools or any(mark in last_message for mark in SUMMARY_REQUEST_MARKS):
            return None
        # A parent holds a subagent's prompt too, but only inside its own tool call.
        received = [m for m in request.messages if m.get("role") == "user" or m.get("type") == "agent_message"]
        text = "\n".join(strings(received))
        return next((agent for agent in reversed(self.scripts) if agent != MAIN and agent in text), MAIN)

    def answer(self, path: str, headers: dict[str, str], body: Json) -> Reply:
        with self.lock:
            request = Request(path, headers, body, time.monotonic() - self.started)
            request.agent = self.agent_of(request)
            with self.log.open("a") as log:
                print(json.dumps([path, headers, body, request.seconds, request.agent]), file=log)
            return next(self.scripts[request.agent], Reply("done")) if request.agent else Reply(SUMMARY)


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    disable_nagle_algorithm = True  # Benchmarks read the request times.

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        path = self.path.partition("?")[0]
        wire_format = next((encode for suffix, encode in WIRE_FORMATS.items() if path.endswith(suffix)), None)
        if wire_format is None:
            self.send_error(404)
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        events = wire_format(self.server.answer(path, headers, json.loads(body)))
        if path.endswith(":generateContent"):
            self.send("application/json", json.dumps(next(events)))
        else:
            self.send("text/event-stream", "".join(map(server_sent, events)))

    def send(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Stay off stderr, which belongs to the host."""


if __name__ == "__main__":
    model = ScriptedModel(Path(sys.argv[1]))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
