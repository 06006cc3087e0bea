"""Words, quotes, redirections and `cd`."""

from __future__ import annotations

import os
import re

from ..paths import MAX_PATH, joined, resolve
from . import wrappers
from .expansion import expand_braces, expand_glob
from .script import MAX_NESTING, Command, Script

ARITHMETIC = r"\(\((?:[^()]++|\([^()]*+\))*+\)\)"  # Skipped whole: `<<` and `>` mean something else in there.
BETWEEN_WORDS = re.compile(
    rf"(?:[ \t\r]++|\\\n|#.*|{ARITHMETIC})*+"
    r"(?:(?:\d*+|&)(?P<redirect><<<|<<-?|>>|[<>]&|>\||<>|[<>](?!\())|(?P<operator>&&|\|[|&]?|[;&()\n]))?"
)
UNQUOTED_TEXT = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]+""")
_NEW_TEMPORARY_PATH = "/tmp/tmp.XXXXXXXXXX"
QUOTED_TEXT = re.compile(r'[^"\\$`]+')
QUOTE_PATTERN_CHARACTERS = {ord(character): "\\" + character for character in "\\*?[{},"}


def parser_for(dialect: str) -> type[Parser]:
    if dialect == "posix":
        return Parser
    from .powershell import CmdParser, PowerShellParser

    return CmdParser if dialect == "cmd" else PowerShellParser


class Parser:
    """Reads one text. The working directory is the variable PWD, so a subshell is a copy of the variables."""

    def __init__(self, script: Script, text: str, variables: dict[str, str], depth: int = 0) -> None:
        self.script, self.text, self.variables, self.depth = script, text, variables, depth
        self.position = 0
        self.heredoc_end = 0  # where to go on after this line, past the bodies that were read ahead

    def has_more(self) -> bool:
        if self.position >= len(self.text):
            return False
        self.script.tokens_left -= 1
        if self.script.tokens_left < 0 or self.depth > MAX_NESTING:
            self.script.truncated = True
            self.position = len(self.text)
        return self.position < len(self.text)

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        # Patterns given as text are compiled on first use, which most commands never pay for.
        if match := re.compile(pattern).match(self.text, self.position):
            self.position = match.end()
        return match

    def read_all(self, *, until_parenthesis: bool = False) -> None:
        piped: str | None = None
        pipe_start: Command | None = None
        while self.has_more():
            command, operator = self.read_command()
            command.stdin = command.stdin or piped or ""
            command.pipe_start = pipe_start
            outer = self.variables
            if piped is not None or operator in ("|", "|&", "&"):
                self.variables = dict(outer)
            self.interpret(command, operator)
            self.variables = outer
            if pipe_start and operator in ("|", "|&"):
                pipe_start.is_filtered = True
            piped = wrappers.known_output(command) if operator in ("|", "|&") else None
            pipe_start = None if piped is None else pipe_start or command
            if operator == "(":
                self.read_subshell()
            elif operator == ")" and until_parenthesis:
                return

    def read_subshell(self) -> None:
        outer = self.variables
        self.variables = dict(outer)
        self.depth += 1
        self.read_all(until_parenthesis=True)
        self.depth -= 1
        self.variables = outer

    def read_nested(self, text: str, variables: dict[str, str], dialect: str | None = None) -> None:
        kind = parser_for(dialect) if dialect else type(self)
        kind(self.script, text, variables, self.depth + 1).read_all()

    def read_command(self) -> tuple[Command, str]:
        """Read up to the next operator, and return that too."""
        command = Command(self.variables["PWD"])
        while self.has_more():
            match = self.take(BETWEEN_WORDS)
            assert match is not None  # Every part of the pattern is optional.
            if operator := match["operator"]:
                if operator == "\n":
                    self.position = max(self.position, self.heredoc_end)
                return command, operator
            if not match["redirect"]:
                command.words += self.read_word()
            elif "[[" not in command.words[:3]:  # In a test, `>` compares.
                self.read_redirect(match["redirect"], command)
        return command, ""

    def read_redirect(self, operator: str, command: Command) -> None:
        self.take(r"[ \t]*")
        for target in self.read_word()[:1]:
            if operator == "<<<":
                command.stdin = target
            elif operator.startswith("<<"):
                command.stdin = self.read_heredoc(target, strip_tabs=operator == "<<-")
            elif not (operator.endswith("&") and (target.isdigit() or target == "-")):
                (command.outputs if ">" in operator else command.inputs).append(joined(command.directory, target))

    def read_heredoc(self, delimiter: str, *, strip_tabs: bool) -> str:
        size = len(self.text)
        start = self.heredoc_end if self.heredoc_end > self.position else self.text.find("\n", self.position) + 1
        self.heredoc_end = start or size
        lines = []
        while self.heredoc_end < size:
            end = self.text.find("\n", self.heredoc_end) + 1 or size
            line = self.text[self.heredoc_end : end].lstrip("\t" if strip_tabs else "")
            self.heredoc_end = end
            if line.rstrip("\r\n") == delimiter:
                break
            lines.append(line)
        return "".join(lines)

    def read_word(self) -> list[str]:
        """Read one word, and return the words that it expands to."""
        pieces: list[tuple[str, bool]] = []  # each with whether it is quoted
        if self.text.startswith("~", self.position) and self.take(r"~(?![^/\s;&|)])"):
            pieces.append((os.path.expanduser("~"), True))
        in_quotes = False
        while self.has_more():
            character = self.text[self.position]
            if match := self.take(QUOTED_TEXT if in_quotes else UNQUOTED_TEXT):
                pieces.append((match[0], in_quotes))
            elif character == '"':
                self.position += 1
                in_quotes = not in_quotes
                pieces.append(("", True))
            elif character == "\\":
                escaped = self.text[self.position + 1 : self.position + 2]
                self.position += 2
                if escaped != "\n":
                    pieces.append(("\\" + escaped if in_quotes and escaped not in '"\\$`' else escaped, True))
            elif character == "'" and (match := self.take(r"'([^']*)'?")):
                pieces.append((match[1], True))
            elif character in "$`" or self.text.startswith(("<(", ">("), self.position):
                pieces.append((self.read_substitution(in_quotes), True))
            else:
                break
        word = "".join(text for text, _ in pieces)
        if len(word) > MAX_PATH or not any(mark in text for text, quoted in pieces if not quoted for mark in "*?[{"):
            return [word] if pieces else []
        pattern = "".join(text.translate(QUOTE_PATTERN_CHARACTERS) if quoted else text for text, quoted in pieces)
        alternatives = expand_braces(pattern, self.script)
        return [word for each in alternatives for word in expand_glob(each, self.variables["PWD"], self.script)]

    def read_substitution(self, in_quotes: bool) -> str:
        """Return the value if the command line alone tells it, else a stand-in that begins with `$`."""
        if match := self.take(r"\$(?:(\w+)|\{([^}]*)\}?)"):
            name = (match[1] or match[2] or "").partition("%")[0]
            unset = os.path.expanduser("~") if name == "HOME" else match[0]
            value = self.script.loop_variables.get(name, self.variables.get(name, unset))
            self.script.tokens_left -= len(value) // 64  # Else a short line could expand to gigabytes.
            return value
        if self.take(r"\$\(pwd\)|`pwd`"):
            return self.variables["PWD"]
        if self.take(r"\$\(mktemp(?: -[a-z]+)*\)"):
            return _NEW_TEMPORARY_PATH
        if not in_quotes and (match := self.take(r"(?s)\$'((?:[^'\\]++|\\.)*+)'?")):
            return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), match[1])
        count = len(self.script.commands)
        if match := self.take(r"`([^`]*)`?"):
            self.read_nested(match[1], dict(self.variables))
        elif self.take(rf"\${ARITHMETIC}"):
            pass
        elif self.take(r"[$<>]\("):
            self.read_subshell()
        else:
            self.position += 1
            return "$"
        return self.script.output_since(count)

    def interpret(self, command: Command, operator: str) -> None:
        """Record the command, and follow what it does to the shell."""
        script = self.script
        assignments = wrappers.strip_prefixes(command)
        if (placeholder := command.placeholder) is not None:
            piped = script.output_of(command.pipe_start)
            command.words = [word.replace(placeholder, piped) if placeholder else word for word in command.words]
            command.words += [] if placeholder else [piped]
        wrappers.apply_directory_option(command)
        program, arguments = command.program, command.words[1:]
        if program in ("", "export"):
            for name, _, value in (
                word.partition("=") for word in filter(wrappers.is_assignment, assignments + arguments)
            ):
                if name != "PWD" and len(value) <= MAX_PATH:
                    self.variables[name] = value
                    script.loop_variables.pop(name, None)
        if program in wrappers.SHELLS and (text := wrappers.inline_script(command)):
            self.read_nested(text, {**self.variables, "PWD": command.directory}, wrappers.SHELLS[program])
            command.words = []
        elif program == "eval":
            self.read_nested(" ".join(arguments), self.variables)
            command.words = []
        elif program in ("cd", "pushd", "popd"):
            self.change_directory(program, arguments, must_succeed=operator == "&&")
        if command.words or command.inputs or command.outputs:
            script.add(command)
        if program == "for" and arguments:
            script.loop_variables[arguments[0]] = script.output_of(command)
        elif program == "read" and arguments:
            script.loop_variables[arguments[-1]] = script.output_of(command.pipe_start)
        elif program == "find" and self.depth < MAX_NESTING:
            self.depth += 1
            for action in wrappers.take_find_actions(command, script.output_of(command)):
                Parser.interpret(self, action, "")
            self.depth -= 1

    def change_directory(self, program: str, arguments: list[str], *, must_succeed: bool) -> None:
        variables = self.variables
        here = variables["PWD"]
        target = next((word for word in arguments if word == "-" or word[:1] != "-"), os.path.expanduser("~"))
        if program == "popd":
            target, _, variables["DIRSTACK"] = variables.get("DIRSTACK", "").partition("\0")
        elif target == "-":
            target = variables.get("OLDPWD", here)
        there = resolve(here, target)
        # A directory that is missing now may be made by this line. One we cannot name is most often the root.
        expected = "$" not in target and (must_succeed or self.script.follows_every_cd or self.will_make(there))
        if len(there) <= MAX_PATH and (expected or self.script.mount.is_directory(self.script.mount.on_disk(there))):
            if program == "pushd":
                variables["DIRSTACK"] = here + "\0" + variables.get("DIRSTACK", "")
            variables.update(PWD=there, OLDPWD=here)

    def will_make(self, directory: str) -> bool:
        return any(
            (resolve(command.directory, word) + os.sep).startswith(directory + os.sep)
            for command in self.script.commands[-8:]
            if command.program == "mkdir"
            for word in command.words[1:16]
        )
