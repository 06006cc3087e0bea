"""PowerShell's cmdlets and `cmd`'s commands as the POSIX commands that do the same, so that one rule judges all."""

from __future__ import annotations

# For each cmdlet with its aliases: its positional parameters, and the command. There, `<name>` is a parameter's values.
_TABLE = {
    "remove-item ri rm del erase rd rmdir": ("path", "rm -- <path>"),
    "set-content sc add-content ac clear-content clc": ("path value", "tee -- <path>"),
    "out-file tee-object tee export-csv export-clixml": ("path encoding", "tee -- <path>"),
    "set-itemproperty sp set-item set-acl": ("path name value", "touch -- <path>"),
    "new-item ni mkdir md": ("path", "touch -- <item>"),
    "copy-item cpi cp copy": ("path destination", "cp -- <path> <destination>"),
    "xcopy robocopy": ("path destination filter", "cp -T -- <path> <destination>"),
    "move-item mi mv move": ("path destination", "mv -- <path> <destination>"),
    "rename-item rni ren rename": ("path newname", "mv -T -- <path> <renamed>"),
    "expand-archive": ("path destination", "unzip <path> -d <destination>"),
    "compress-archive": ("path destination", "zip <destination> <path>"),
    "invoke-webrequest iwr invoke-restmethod irm": ("uri", "tee -- <outfile>"),
    "get-content gc cat type import-csv format-hex": ("path", "cat <path>"),
    "select-string sls findstr": ("pattern path", "grep -e . -- <path>"),
    "get-childitem gci ls dir": ("path filter", "find <path> <tests>"),
    "get-item gi resolve-path rvpa convert-path": ("path", "realpath <path>"),
    "join-path": ("path childpath", "realpath <item>"),
    "test-path get-filehash get-itemproperty get-acl split-path": ("path", "stat <path>"),
    "set-location sl cd chdir": ("path", "cd <path>"),
    "push-location pushd": ("path", "pushd <path>"),
    "pop-location popd": ("path", "popd"),
    "write-output write-host write echo": ("value", "echo <value>"),
    "invoke-expression iex": ("value", "eval <value>"),
    "where-object where ? foreach-object foreach % select-object select sort-object sort measure-object measure "
    "group-object format-table ft format-list fl out-string out-null out-host convertfrom-json convertto-json "
    "compare-object get-location get-command get-date start-sleep": ("value", "true"),
}
_CMDLETS = {name: row for names, row in _TABLE.items() for name in names.split()}
_SYNONYMS = dict.fromkeys(("literalpath", "lp", "pspath", "filepath"), "path")
_SYNONYMS |= {"destinationpath": "destination", "include": "filter", "command": "value"}
# Every other parameter is a switch.
_TAKING_A_VALUE = (
    *("path", "destination", "name", "newname", "value", "filter", "exclude", "pattern", "outfile", "uri", *_SYNONYMS),
    *(
        "childpath",
        "context",
        "delimiter",
        "depth",
        "ea",
        "encoding",
        "erroraction",
        "first",
        "head",
        "inputobject",
        "itemtype",
    ),
    *("last", "pathtype", "tail", "target", "totalcount", "type", "width"),
)


def as_posix(name: str, words: list[str], piped: str) -> list[str]:
    """The words of the POSIX command that does the same. With no path given, `piped` stands for a pipe's."""
    if name not in _CMDLETS:
        return [word for word in words if word != ","]
    positions, template = _CMDLETS[name]
    values = _bound(words[1:], positions.split())
    if piped and not template.startswith(("grep", "find")):
        values.setdefault("path", [piped])
    paths, leaves = values.get("path", []), values.get("name") or values.get("childpath")
    filters = [word for pattern in values.get("filter", []) for word in ("-name", pattern)]
    values.setdefault("destination", ["."])
    values["item"] = [f"{path}/{leaves[0]}" for path in paths or ["."]] if leaves else paths
    values["renamed"] = [f"{path}/../{new}" for path in paths[:1] for new in values.get("newname", [])]
    values["tests"] = ["-not", *filters] if "exclude" in values else filters
    return [word for part in template.split() for word in (values.get(part[1:-1], []) if part[0] == "<" else [part])]


def _bound(arguments: list[str], positions: list[str]) -> dict[str, list[str]]:
    """The values of each parameter. A name may be cut short, and commas make a list."""
    named: dict[str, list[str]] = {}
    unnamed: list[list[str]] = []
    latest: list[str] = []
    continues = False
    for word in arguments:
        if word == ",":
            continues = True
        elif continues:
            latest.append(word)
            continues = False
        elif word.startswith("-") and word[1:2].isalpha():
            written, _, value = word[1:].partition(":")
            if name := _parameter(written.lower()):
                latest = named[name] = [value] if value else []
                continues = not value
        else:
            unnamed.append(latest := [word])
    free = [name for name in positions if name not in named]
    for at, values in enumerate(unnamed if free else []):
        named.setdefault(free[min(at, len(free) - 1)], []).extend(values)
    return named


def _parameter(written: str) -> str | None:
    starting = (name for name in _TAKING_A_VALUE if len(written) > 2 and name.startswith(written))
    name = written if written in _TAKING_A_VALUE else next(starting, None)
    return name and _SYNONYMS.get(name, name)
