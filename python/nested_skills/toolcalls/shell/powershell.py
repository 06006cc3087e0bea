"""The syntax of PowerShell, and of `cmd`, which for our purpose differs in little. Backslashes become slashes."""

from __future__ import annotations

import os
import re

from ..paths import MAX_PATH
from .cmdlets import as_posix
from .expansion import expand_glob
from .parser import Parser
from .script import Command, Script, program_name

BETWEEN_WORDS = (
    r"(?:[ \t\r]++|`\r?\n|<#(?s:.*?)(?:#>|\Z)|#.*)*+"
    r"(?:[\d*]?>&\d|[\d*]?(?P<redirect>>>?|<)|(?P<operator>&&|\|\|?|[;&})\n])|(?P<comma>,))?"
)
HERE_STRING = r"""(?s)@(['"])\r?\n(.*?)(?:\n\1@|\Z)"""
VARIABLE = r"\$(?:\{([^}]*)\}?|((?i:env:)?\w+))"
KEYWORDS = {"catch", "do", "else", "elseif", "finally", "for", "foreach", "function", "if", "param", "try", "while"}


class PowerShellParser(Parser):
    def __init__(self, script: Script, text: str, variables: dict[str, str], depth: int = 0) -> None:
        super().__init__(script, text, variables, depth)
        self.piped = ""  # a stand-in for what the last pipeline carries, which is `$_`
        self.is_call = False  # after `&`, a string names a program

    def read_command(self) -> tuple[Command, str]:
        command = Command(self.variables["PWD"])
        while self.has_more():
            match = self.take(BETWEEN_WORDS)
            assert match is not None  # Every part of the pattern is optional.
            if operator := match["operator"]:
                self.is_call = operator == "&"
                return command, {"&": ";", "}": ")"}.get(operator, operator)
            if match["redirect"]:
                self.read_redirect(match["redirect"], command)
            elif match["comma"]:
                command.words.append(",")
            elif not match[0]:
                if not command.words and not self.is_call and self.text.startswith(("'", '"', "@"), self.position):
                    command.words.append("echo")
                command.words += self.read_word(is_first=not command.words)
        return command, ""

    def read_redirect(self, operator: str, command: Command) -> None:
        if not self.take(r"(?i)[ \t]*(?:\$null|nul)\b"):
            super().read_redirect(operator, command)

    def read_word(self, is_first: bool = False) -> list[str]:
        if match := self.take(HERE_STRING):
            return [match[2]]
        if is_first and (match := self.take(r"(\$[\w:]+)[ \t]*(=|(?i:in)\b)")):
            return [match[2].lower(), match[1][1:].lower()]
        if self.take(r"@?[({]"):
            return [self.read_group()]
        start, word, in_quotes = self.position, "", False
        while self.has_more():
            if match := self.take(r'[^"`$]+' if in_quotes else r"""[^ \t\r\n;&|(){}<>,'"`$]+"""):
                word += match[0]
            elif self.take('"'):
                in_quotes = not in_quotes
            elif match := self.take(r"(?s)`(.?)|'([^']*)'?"):
                word += match[1] or match[2] or ""
            elif self.take(r"\$\("):
                word += self.read_group()
            elif match := self.take(VARIABLE):
                word += self.value_of(match[1] or match[2] or "", match[0])
                self.take("" if in_quotes else r"(?i)\.(?:FullName|Path|PSPath)\b")
            elif self.take(r"\$"):
                word += "$"
            else:
                break
        if self.position == start:
            return []
        word = word.replace("\\", "/")
        word = os.path.expanduser(word) if word == "~" or word.startswith("~/") else word
        if len(word) > MAX_PATH or not ("*" in word or "?" in word):
            return [word]
        matches = expand_glob(word.replace("[", "\\["), self.variables["PWD"], self.script, dotfiles=True)
        # Commas make the matches one list, as the pattern was one argument.
        return [each for match in matches for each in (",", match)][1:]

    def read_group(self) -> str:
        """Reads parentheses or a script block, which share the outer variables. Returns a stand-in for the output."""
        count, piped = len(self.script.commands), self.piped
        self.depth += 1
        self.read_all(until_parenthesis=True)
        self.depth -= 1
        self.piped = piped
        return self.script.output_since(count)

    def value_of(self, name: str, written: str) -> str:
        name = name.lower()
        if name in ("home", "env:home", "env:userprofile"):
            return os.path.expanduser("~")
        value = self.piped if name in ("_", "psitem") else self.variables.get("PWD" if name == "pwd" else name)
        self.script.tokens_left -= len(value or "") // 64  # Else a short line could expand to gigabytes.
        return value or written

    def interpret(self, command: Command, operator: str) -> None:
        words, variable = command.words, None
        if len(words) > 2 and words[0] in ("=", "in"):
            variable, words = words[1], words[2:]
            is_command = words[0].replace("-", "").isalpha() and ("-" in words[0] or words[1:2] not in ([], [","]))
            if len(words) == 1 and not is_command:
                self.variables[variable] = words[0][:MAX_PATH]
                return
            words = words if is_command else ["echo", *words]
        if words and (words[0].startswith("$") or (words[0].lower() in KEYWORDS and not command.pipe_start)):
            words = ["echo", *words]
        name = program_name(words[0]).lower() if words and "." not in words[0] else ""
        command.words = as_posix(name, words, self.piped if command.pipe_start else "")
        count = len(self.script.commands)
        super().interpret(command, operator)
        if operator == "|" and not command.pipe_start:
            self.piped = self.script.output_since(count)
        if variable:
            self.variables[variable] = self.script.output_since(count)


class CmdParser(PowerShellParser):
    def __init__(self, script: Script, text: str, variables: dict[str, str], depth: int = 0) -> None:
        super().__init__(script, re.sub(r"%(\w+)%", r"${env:\1}", text).replace("&", ";"), variables, depth)

    def interpret(self, command: Command, operator: str) -> None:
        words = [word for word in command.words if not re.fullmatch(r"(?:/-?[A-Za-z](?::\S*)?)+", word)]
        if words and words[0].lower() == "if":
            lowered = [word.lower() for word in words]
            words = words[lowered.index("exist") + 2 :] if "exist" in lowered else words
        command.words = words
        super().interpret(command, operator)
