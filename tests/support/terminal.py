"""The command on a real pseudo-terminal."""

import os
import subprocess
from contextlib import suppress

import pytest

from fixtures import COMMAND


def converse(*arguments, cwd, answers=()):
    """Runs `nested-skills`, and gives its status and all that it showed.

    Each answer is a text to wait for, then what to type, or a function to call with the process.
    """
    ours, theirs = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "200"}
    command = [COMMAND, *map(str, arguments)]
    shown, answered, pending = b"", 0, list(answers)
    with subprocess.Popen(command, cwd=cwd, env=environment, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            # Linux reports the end of a terminal as an error.
            with suppress(OSError):
                while chunk := os.read(ours, 4096):
                    shown += chunk
                    if pending and pending[0][0].encode() in shown[answered:]:
                        answer, answered = pending.pop(0)[1], len(shown)
                        answer(process) if callable(answer) else os.write(ours, answer.encode())
        finally:
            os.close(ours)
    text = shown.decode().replace("\r\n", "\n")
    assert not pending, text
    assert "Traceback" not in text, text
    return process.returncode, text
