"""Split a shell command line into simple commands, each with the directory that it runs in. Nothing is run.

`shlex` cannot do the splitting: it forgets what was quoted (`">"`, `'*'`) and knows no heredoc or `$(...)`.
"""

from __future__ import annotations

import os
import re

# A hook has milliseconds, whatever a model sends. Reaching a limit sets `Script.truncated`.
MAX_TOKENS = 20_000
MAX_NESTING = 32
MAX_EXPANSION = 10_000  # words made by braces, plus directory entries tested against globs
MAX_PATH = 4096

SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"}
# Programs that run the rest of the line, each with its options that take a value.
PREFIXES = {
    "builtin": "",
    "command": "",
    "doas": "-u -C",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n --adjustment",
    "nohup": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -p -D --chdir",
    "time": "-f -o",
    "timeout": "-s --signal -k --kill-after",
    "xargs": "-a -d -E -I -L -n -P -s",
}
DIRECTORY_OPTIONS = {
    "env": "-C --chdir",
    "git": "-C",
    "make": "-C --directory",
    "pnpm": "-C --dir",
    "sudo": "-D --chdir",
    "uv": "--directory",
    "yarn": "--cwd",
}

ARITHMETIC = r"\(\((?:[^()]++|\([^()]*+\))*+\)\)"  # Skipped whole: `<<` and `>` mean something else in there.
BETWEEN_WORDS = re.compile(
    rf"(?:[ \t\r]++|\\\n|#.*|{ARITHMETIC})*+"
    r"(?:(?:\d*+|&)(?P<redirect><<<|<<-?|>>|[<>]&|>\||<>|[<>](?!\())|(?P<operator>&&|\|[|&]?|[;&()\n]))?"
)
UNQUOTED_TEXT = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]+""")
QUOTED_TEXT = re.compile(r'[^"\\$`]+')
QUOTE_PATTERN_CHARACTERS = {ord(character): "\\" + character for character in "\\*?[{},"}


class Command:
    """A simple command, without assignments and prefixes such as `sudo`. Redirect targets are absolute."""

    __slots__ = ("directory", "inputs", "outputs", "stdin", "words")

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.words: list[str] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.stdin = ""  # from a heredoc or a here-string

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""


class Script:
    """The commands of one command line, in the order in which they would start."""

    __slots__ = ("commands", "expansion_left", "follows_every_cd", "tokens_left", "truncated")

    def __init__(self, *, follows_every_cd: bool = False) -> None:
        self.commands: list[Command] = []
        self.truncated = False
        self.follows_every_cd = follows_every_cd
        self.tokens_left = MAX_TOKENS
        self.expansion_left = MAX_EXPANSION

    def may_expand(self, count: int) -> bool:
        self.expansion_left -= count
        self.truncated |= self.expansion_left < 0
        return self.expansion_left >= 0


def parse(text: str, directory: str) -> Script:
    """Read `text` as a shell that starts in the absolute `directory` would. Never raises."""
    script = Script()
    _Parser(script, text, {"PWD": directory}).read_all()
    return script


def starting_directory(text: str, final: str) -> str:
    """Where `text` started, given the directory that it left the shell in.

    A level that `cd ..` left cannot be named, so it comes back as a placeholder that does not exist.
    """
    unknown = "<unknown>"
    start = os.path.join(os.path.abspath(os.sep), *[unknown] * MAX_NESTING)
    parser = _Parser(Script(follows_every_cd=True), text, {"PWD": start})
    parser.read_all()
    parts = parser.variables["PWD"].split(os.sep)[1:]
    kept = parts.count(unknown)
    entered = "".join(os.sep + part for part in parts[kept:])
    if not kept or not final.endswith(entered):  # The `cd` was absolute, or it failed, or the host undid it.
        return final
    return os.path.join(final.removesuffix(entered) or os.sep, *[unknown] * (MAX_NESTING - kept))


def joined(directory: str, path: str) -> str:
    """With each `..` kept, since after a link it is not the level above. An overlong path loses them."""
    whole = os.path.join(directory, path)
    return whole if len(whole) <= MAX_PATH else resolve(directory, path)


def resolve(directory: str, path: str) -> str:
    # What is too long to be a path stays so, but is cut: it may be joined to thousands of words.
    return os.path.normpath(os.path.join(directory, path))[: MAX_PATH + 1]


class _Parser:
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
        while self.has_more():
            command, operator = self.read_command()
            command.stdin = command.stdin or piped or ""
            outer = self.variables
            if piped is not None or operator in ("|", "|&", "&"):
                self.variables = dict(outer)
            self.interpret(command, operator)
            self.variables = outer
            piped = _known_output(command) if operator in ("|", "|&") else None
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

    def read_nested(self, text: str, variables: dict[str, str]) -> None:
        _Parser(self.script, text, variables, self.depth + 1).read_all()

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
        alternatives = _expand_braces(pattern, self.script)
        return [word for each in alternatives for word in _expand_glob(each, self.variables["PWD"], self.script)]

    def read_substitution(self, in_quotes: bool) -> str:
        """Return the value if the command line alone tells it, else a stand-in that begins with `$`."""
        if match := self.take(r"\$(?:(\w+)|\{([^}]*)\}?)"):
            name = match[1] or match[2]
            value = self.variables.get(name, os.path.expanduser("~") if name == "HOME" else match[0])
            self.script.tokens_left -= len(value) // 64  # Else a short line could expand to gigabytes.
            return value
        if self.take(r"\$\(pwd\)|`pwd`"):
            return self.variables["PWD"]
        if not in_quotes and (match := self.take(r"(?s)\$'((?:[^'\\]++|\\.)*+)'?")):
            return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), match[1])
        if match := self.take(r"`([^`]*)`?"):
            self.read_nested(match[1], dict(self.variables))
        elif self.take(rf"\${ARITHMETIC}"):
            pass
        elif self.take(r"[$<>]\("):
            self.read_subshell()
        else:
            self.position += 1
            return "$"
        return "$(...)"

    def interpret(self, command: Command, operator: str) -> None:
        """Record the command, and follow what it does to the shell."""
        assignments = _strip_prefixes(command)
        _apply_directory_option(command)
        program, arguments = command.program, command.words[1:]
        if program in ("", "export"):
            for name, _, value in (word.partition("=") for word in assignments + arguments if _is_assignment(word)):
                if name != "PWD" and len(value) <= MAX_PATH:
                    self.variables[name] = value
        if program in SHELLS and (text := _inline_script(command)):
            self.read_nested(text, {**self.variables, "PWD": command.directory})
            command.words = []
        elif program == "eval":
            self.read_nested(" ".join(arguments), self.variables)
            command.words = []
        elif program in ("cd", "pushd", "popd"):
            self.change_directory(program, arguments, must_succeed=operator == "&&")
        if command.words or command.inputs or command.outputs:
            self.script.commands.append(command)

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
        if len(there) <= MAX_PATH and (expected or os.path.isdir(there)):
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


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _strip_prefixes(command: Command) -> list[str]:
    """Drop what precedes the real program, and return the assignments among it."""
    words, assignments = command.words[::-1], []
    while words:
        prefix = os.path.basename(words[-1])
        if _is_assignment(words[-1]):
            assignments.append(words.pop())
        elif words[-1] in KEYWORDS:
            words.pop()
        elif prefix in PREFIXES and words[-2:] != ["-v", "command"]:
            words.pop()
            while words and words[-1].startswith("-"):
                option, equals, value = words.pop().partition("=")
                if words and not equals and option in PREFIXES[prefix].split():
                    value = words.pop()
                if option in DIRECTORY_OPTIONS.get(prefix, "").split():
                    command.directory = resolve(command.directory, value)
            if words and prefix == "timeout":
                words.pop()
        else:
            break
    command.words = words[::-1]
    return assignments


def _apply_directory_option(command: Command) -> None:
    """Turn `git -C DIR log` into `git log` in DIR."""
    options = DIRECTORY_OPTIONS.get(command.program, "").split()
    if not options:
        return
    kept, rest = command.words[:1], iter(command.words[1:])
    for word in rest:
        option, equals, value = word.partition("=")
        if option in options:
            command.directory = resolve(command.directory, value if equals else next(rest, ""))
            continue
        kept.append(word)
        if command.program == "git" and not word.startswith("-") and kept[-2] != "-c":
            break  # After the subcommand, -C means other things.
    command.words = [*kept, *rest]


def _inline_script(command: Command) -> str:
    """The text that a shell is given with -c, or on stdin."""
    has_c = False
    arguments = iter(command.words[1:])
    for word in arguments:
        if not word.startswith(("-", "+")):
            return word if has_c else ""
        if not word.startswith("--"):
            has_c |= "c" in word
            if word.endswith(("o", "O")):
                next(arguments, None)
    return command.stdin


def _known_output(command: Command) -> str:
    """What a command sends down a pipe, where that is plain from its text."""
    if command.program == "echo":
        return " ".join(command.words[1:])
    return command.stdin if command.words == ["cat"] else ""


def _expand_braces(pattern: str, script: Script) -> list[str]:
    words, pending = [], [pattern]
    while pending:
        word = pending.pop()
        group = re.search(r"(?<!\\)\{([^{},]*+,[^{}]*+)(?<!\\)\}", word) if "{" in word else None
        if group and script.may_expand(len(choices := re.split(r"(?<!\\),", group[1])) * (1 + len(word) // 256)):
            pending += [word[: group.start()] + choice + word[group.end() :] for choice in reversed(choices)]
        else:
            words.append(word)
    return list(dict.fromkeys(words))


def _expand_glob(pattern: str, directory: str, script: Script) -> list[str]:
    """The matches, or like a shell the word itself if there are none."""
    found = [""]
    for part in pattern.split("/"):
        if not found:
            break
        if matches := _name_matcher(part):
            found = [
                f"{parent}{name}/"
                for parent in found
                for name in _names_in(os.path.join(directory, parent), script)
                if matches.fullmatch(name) and (part.startswith(".") or not name.startswith("."))
            ]
        else:
            found = [f"{parent}{_unquote(part)}/" for parent in found]
    return [path[:-1] for path in found if os.path.lexists(os.path.join(directory, path[:-1]))] or [_unquote(pattern)]


def _names_in(directory: str, script: Script) -> list[str]:
    try:
        names = os.listdir(directory) if script.may_expand(1) else []
    except (OSError, ValueError):
        return []
    return sorted(names) if script.may_expand(len(names)) else []


def _name_matcher(part: str) -> re.Pattern[str] | None:
    """A regular expression for one level of a glob, or None if that level is plain text."""
    runs, is_glob = [""], False
    for token in re.findall(r"(?s)\\.|\[[!^]?[\w.-]++\]|.", part) if len(part) < 256 else ():
        if token == "*":
            runs.append("")
        elif token == "?":
            runs[-1] += "."
        elif token[0] == "[" and len(token) > 1:
            ranges = re.findall(r"(.)(?:-(.))?", token[1:-1].lstrip("!^"))
            members = "".join(f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in ranges)
            runs[-1] += f"[{'^' if token[1] in '!^' else ''}{members}]"
        else:
            runs[-1] += re.escape(token[-1])
            continue
        is_glob = True
    if not is_glob:
        return None
    # Atomic groups, so that many stars cannot take exponential time.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + middle + (f".*{runs[-1]}" if len(runs) > 1 else ""), re.DOTALL)


def _unquote(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern) if "\\" in pattern else pattern
