"""Which words of a command may be paths, and not subcommands, patterns or text."""

from __future__ import annotations

import os
import re

from ..base.mount import Mount
from ..base.paths import upward
from .paths import MAX_PATH, exists, first_existing
from .programs import SEARCHING, split_options

# To these a plain word is a script, a target, a package, a branch or text.
_TAKING_NAMES = {
    *("apt", "apt-get", "brew", "echo", "gh", "gradle", "gradlew", "just", "kubectl", "make", "man", "mvn", "mvnw"),
    *("npm", "nx", "pip", "pip3", "pnpm", "printf", "rake", "systemctl", "task", "tox", "turbo", "which", "yarn"),
    *("git branch", "git config", "git fetch", "git merge", "git pull", "git push", "git rebase", "git remote"),
    *("git switch", "git tag"),
}
# These start with a subcommand or a pattern. After one of `_LEADING_ON` there is another.
_STARTING_WITH_NAME = {
    *("bazel", "bazelisk", "buck2", "bun", "bundle", "cargo", "composer", "dart", "deno", "docker", "dotnet", "fd"),
    *("flutter", "go", "hatch", "helm", "mix", "npx", "pants", "pdm", "podman", "poetry", "swift", "terraform", "uv"),
    *("uvx", "zig", "awk", "jq", "sed"),
}
_LEADING_ON = {"compose", "exec", "run", "tool"}
_TEXT_OPTIONS = {"-b", "-k", "-m", "-iname", "-name", "-run", "--grep", "--message", "--name", "--target"}
_SEARCH_OPTIONS = "-A -B -C -e -f -g -m -t -T --exclude --exclude-dir --glob --include --regexp --type"


def searched_by(arguments: list[str]) -> list[str]:
    operands, options = split_options(arguments, _SEARCH_OPTIONS)
    return operands if options.keys() & {"-e", "-f", "--files", "--regexp"} else operands[1:]


def possible_paths(program: str, arguments: list[str]) -> list[str]:
    if program in SEARCHING:
        return searched_by(arguments)
    words, awaits_name = [], program in _STARTING_WITH_NAME
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_plain = "/" not in word and "." not in word
        is_name = awaits_name or program in _TAKING_NAMES or before in _TEXT_OPTIONS
        # What is excluded is not worked on.
        option = word.partition("=")[0] if word.startswith("-") else "" if "=" in before else before
        is_excluded = option.startswith("-") and option.endswith(("exclude", "ignore", "ignore-pattern", "skip"))
        if not (is_plain and is_name) and not is_excluded and len(word) <= MAX_PATH and "://" not in word:
            words.append(word)
        awaits_name &= word.startswith("-") or word in _LEADING_ON
    return words


def existing_path(word: str, directory: str, mount: Mount) -> list[str]:
    """What a word stands for: itself, `--option=path`, `path:12`, `HEAD:path`, `./path/...` or `//path:target`."""
    value = word.partition("=")[2] or word
    before, _, after = value.partition(":")
    package = before.removesuffix("...")
    if word.startswith("//") and (package != word or not exists(word)):
        # A build label starts at the workspace's root, which lies at or above the directory.
        return next(filter(None, (first_existing(start, [package[2:]], mount) for start in upward(directory))), [])
    return first_existing(
        directory, [word, value, package if "/" in package else before, after if "/" in after else ""], mount
    )


def paths_in_code(code: str) -> list[str]:
    """The string literals of a program's text that look like paths."""
    literals = re.findall(r"""["'`]([\w.~/\\:@+-]{3,1024}+)(?=["'`])""", code)
    paths = (literal.replace("\\", "/") for literal in dict.fromkeys(literals))
    return [os.path.expanduser(path) for path in paths if "/" in path or "." in path]
