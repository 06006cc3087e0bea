"""A host's side of `nested-skills serve`, talking to the real process."""

import json
import subprocess

from fixtures import COMMAND


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")


class Serve:
    """`serve("touch", conversation="c", paths=[...])` gives the result, or raises `Refused`."""

    def __init__(self, *flags):
        self.process = subprocess.Popen([COMMAND, "serve", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.notices = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            pass

    def raw(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def __call__(self, method, **params):
        reply = self.raw(json.dumps({"method": method, "params": params}, default=str).encode())
        self.notices += reply.get("notices", [])
        if "error" in reply:
            raise Refused(**reply["error"])
        return reply["result"]
