import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures import native
from nested_skills.base.mount import Mount
from nested_skills.toolcalls import touches

FILES = ["api/src/a.ts", "api/src/b.ts", "api/.env", "web/src/a.ts", "my docs/x.md", "test/t.py", "top.md"]
PATCH = """*** Begin Patch
*** Update File: api/src/a.ts
*** Move to: api/src/c.ts
@@
-top.md
+*** Add File: not-a-header
*** Add File: new dir/n.ts
+it's new
*** Delete File: web/src/a.ts
*** End Patch"""
PATCHED = ["api/src/a.ts", "api/src/c.ts", "new dir/n.ts", "web/src/a.ts"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repo")
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return str(folder)


def relative(paths, root):
    assert all(os.path.isabs(path) for path in paths)
    return [os.path.relpath(path, root).replace(os.sep, "/") for path in paths]


def call(tool, arguments, cwd, cwd_is_final=False):
    return touches.in_tool_call(
        tool, arguments, touches.starting_directory(tool, arguments, cwd) if cwd_is_final else cwd
    )


def bash(command, cwd, **options):
    return call("Bash", {"command": command}, cwd, **options)


@pytest.mark.parametrize(
    ("tool", "arguments", "paths"),
    [
        ("read", {"filePath": "api/src/a.ts"}, ["api/src/a.ts"]),
        ("Read", {"file_path": "api/missing.ts"}, ["api/missing.ts"]),
        ("read_file", {"file_path": "web/../api/src/a.ts"}, ["api/src/a.ts"]),
        ("mcp__files__read_text_file", {"path": "top.md"}, ["top.md"]),
        ("view_image", {"path": "web/logo.png"}, ["web/logo.png"]),
        ("str_replace_editor", {"command": "view", "path": "top.md"}, ["top.md"]),
        ("read_many_files", {"include": ["api/**/*.ts", "top.md"]}, ["api", "top.md", "."]),
        ("Grep", {"pattern": "web/src/a.ts", "path": "api"}, ["api"]),
        ("grep", {"pattern": "x", "include": "web/src/*.ts"}, ["web/src", "."]),
        ("grep", {"pattern": "x", "glob": "!web/**"}, ["."]),
        ("grep_search", {"pattern": "x", "dir_path": "api"}, ["api"]),
        ("glob", {"pattern": "api/sr*/*.ts"}, ["api", "."]),
        ("Glob", {"pattern": "src/**", "path": "web"}, ["web/src", "web"]),
        ("glob", {"pattern": "**/src/*.ts"}, ["."]),
        ("Glob", {"pattern": "api\\src\\**\\*.ts"}, ["api/src", "."]),
        ("mcp_fs_read_multiple_files", {"paths": ["top.md", "api/.env"]}, ["top.md", "api/.env"]),
        ("execute", {"code": "rm > api"}, []),
        ("list_directory", {"dir_path": "api"}, ["api"]),
        ("ls", {"path": "api"}, ["api"]),
        ("lint_module", {"path": "api/src/a.ts"}, ["api/src/a.ts"]),
        ("http_get", {"path": "api/users"}, []),
        ("todowrite", {"todos": ["api/src/a.ts"]}, []),
        ("bash", {"command": "cat src/a.ts", "workdir": "web"}, ["web/src/a.ts", "web"]),
        ("run_shell_command", {"command": "ls", "dir_path": "api"}, ["api"]),
        ("exec_command", {"cmd": "cat top.md"}, ["top.md", "."]),
        ("execute", {"command": "cat top.md"}, ["top.md", "."]),
        ("shell", {"command": ["bash", "-lc", "cat 'my docs/x.md'"]}, ["my docs/x.md", "."]),
    ],
)
def test_tools_that_only_look(root, tool, arguments, paths):
    found = touches.in_tool_call(tool, arguments, root)
    assert (relative(found.paths, root), found.writes) == (paths, [])


@pytest.mark.parametrize(
    ("tool", "key"),
    [
        *[(tool, "filePath") for tool in ("write", "edit")],
        *[(tool, "file_path") for tool in ("Write", "Edit", "MultiEdit", "write_file", "edit_file", "replace")],
        ("NotebookEdit", "notebook_path"),
        ("str_replace_editor", "path"),
    ],
)
def test_tools_that_write(root, tool, key):
    found = touches.in_tool_call(tool, {key: "api/new.ts", "content": "top.md"}, root)
    assert found.paths == found.writes == [native(f"{root}/api/new.ts")]


@pytest.mark.parametrize("arguments", [{"patchText": PATCH}, {"command": PATCH.replace("\n", "\r\n")}, PATCH])
def test_every_file_of_a_patch(root, arguments):
    found = touches.in_tool_call("apply_patch", arguments, root)
    assert relative(found.paths, root) == relative(found.writes, root) == PATCHED


@pytest.mark.parametrize("opening", ["apply_patch <<'EOF'", "cat <<EOF | apply_patch"])
def test_a_patch_in_a_heredoc(root, opening):
    found = bash(f"cd .. && {opening}\n{PATCH}\nEOF\n", f"{root}/test")
    assert relative(found.writes, root) == PATCHED
    assert set(found.writes) <= set(found.paths)


def test_absolute_home_and_virtual_paths(root, monkeypatch):
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", native(f"{root}/api"))
    expected = [native(f"{root}/api/.env")]
    assert touches.in_tool_call("Read", {"file_path": expected[0]}, f"{root}/web").paths == expected
    assert touches.in_tool_call("Read", {"file_path": "~/.env"}, root).paths == expected
    assert touches.in_tool_call("read_file", {"file_path": "/api/.env"}, root, mount=Mount(root, "/")).paths == expected
    for command in ("rm ~/.env", 'rm "$HOME/.env"', "cd; rm .env"):
        assert bash(command, root).writes == expected


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cat api/src/a.ts api/missing.ts", ["api/src/a.ts"]),
        ("test -n x", []),
        ("./test/t.py", ["test/t.py"]),
        ("cat top.md|wc -l&&ls api;ls web\nls test", ["top.md", "api", "web", "test"]),
        ("cat 'my docs/x.md'", ["my docs/x.md"]),
        ('cat "my docs"/x.md', ["my docs/x.md"]),
        ("cat my\\ docs/x.md \\\n top.md", ["my docs/x.md", "top.md"]),
        ("git commit -m 'fix api/src/a.ts; cd web'", []),
        ("ls api # it's not web\nls test#x", ["api"]),
        ("wc <top.md 2>/dev/null >>api/.env", ["top.md", "api/.env"]),
        ("tsc --project=api", ["api"]),
        ("code api/src/a.ts:12:5; pytest test/t.py::test_x", ["api/src/a.ts", "test/t.py"]),
        ("git show HEAD:web/src/a.ts", ["web/src/a.ts"]),
        ("curl api://x", []),
        ("npm test; npm run api; make test web; cargo test; go test; uv run test; echo api", []),
        ("grep api; rg -t web api test; pytest -k api; git switch web; ruff --exclude api", ["test"]),
        ("find api -name web; pytest test; go vet web", ["api", "test", "web"]),
        ("go test ./api/... ./...", ["api"]),
        ("bazel test //api/... //web/src:lib //...", ["api", "web/src"]),
        ("cd test && bazel build //api:all", ["test", "api"]),
        ("cat */src/a.ts", ["api/src/a.ts", "web/src/a.ts"]),
        ("cat api/src/[!a].t?", ["api/src/b.ts"]),
        ("ls api/*", ["api/src"]),
        ("cat 'api/src/*.ts'", []),
        ("cat {api,web}/src/a.ts", ["api/src/a.ts", "web/src/a.ts"]),
        ("cd api && cat src/a.ts", ["api", "api/src/a.ts"]),
        ("cd api; cd ../web; cat src/a.ts", ["api", "web", "web/src/a.ts"]),
        ("cd api; cd -; cat top.md", ["api", "top.md"]),
        ("pushd api; pushd src; popd; popd; cat top.md", ["api", "api/src", "top.md"]),
        ("cd missing; cat top.md", ["top.md"]),
        ("cd missing && cat top.md", []),
        ('cd "$(git rev-parse --show-toplevel)" && cat top.md', ["top.md"]),
        ("(cd api && cat src/a.ts); cat src/b.ts top.md", ["api", "api/src/a.ts", "top.md"]),
        ("cd api | cat top.md; cat src/a.ts", ["api", "top.md"]),
        ("{ cd api; }; cat src/a.ts", ["api", "api/src/a.ts"]),
        ("git -C api diff src/a.ts; cat top.md", ["api/src/a.ts", "top.md", "api"]),
        ("git log -C top.md", ["top.md"]),
        ("bash -lc 'cd web && cat src/a.ts'; cat top.md", ["web", "web/src/a.ts", "top.md"]),
        ("sudo -u test env -C api A=1 cat src/a.ts", ["api/src/a.ts", "api"]),
        ("d=api; cat $d/src/a.ts ${d}/.env $unset/top.md", ["api/src/a.ts", "api/.env"]),
        ('echo "$(cd api; cat .env)" `cat top.md` <(ls web)', ["api", "api/.env", "top.md", "web"]),
        ("if true; then cd api; fi; for f in src/b*; do wc $f; done", ["api", "api/src/b.ts"]),
        ("cat <<EOF top.md\nls api\nit's\nEOF\nls web", ["top.md", "web"]),
        ("cat <<A <<-'B'\nls api\nA\n\tls test\n\tB\nls web", ["web"]),
        ("git commit -m \"$(cat <<'EOF'\nit's :) ls api\nEOF\n)\" && ls web", ["web"]),
        ("bash <<'EOF'\nls api\nEOF", ["api"]),
        ("echo $((1 << 2))\nls api", ["api"]),
        ("cat top.md 'unclosed api", ["top.md"]),
        ('ls api; echo "$(ls web', ["api", "web"]),
    ],
)
def test_shell_touches(root, command, paths):
    assert [path for path in relative(bash(command, root).paths, root) if path != "."] == paths


@pytest.mark.parametrize(
    ("command", "final", "files"),
    [
        ("cat top.md; cd api/src && cat a.ts", "api/src", ["top.md", "api/src/a.ts"]),
        ("cd ../web && cat src/a.ts", "web", ["web/src/a.ts"]),
        ("cd .. && cat top.md", ".", ["top.md"]),
        ("(cd api && cat src/a.ts)", ".", ["api/src/a.ts"]),
        ("cd api && cat src/a.ts", ".", ["api/src/a.ts"]),
        ("cd {root}/api && cat src/a.ts", "api", ["api/src/a.ts"]),
        ("cat src/a.ts", "web", ["web/src/a.ts"]),
    ],
)
def test_a_cd_is_not_applied_twice(root, command, final, files):
    found = bash(command.format(root=Path(root).as_posix()), f"{root}/{final}", cwd_is_final=True)
    assert relative(list(filter(os.path.isfile, found.paths)), root) == files


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("cat top.md; sed -n 1p top.md; grep -i x top.md; git diff top.md", []),
        ("echo '>' a \\> b; [[ a > b ]]; ((a > b)); ls >/dev/null 2>&1 >&-", []),
        ("echo x >a >>b 2>c &>d >|e", ["a", "b", "c", "d", "e"]),
        ("cat >api/n.ts <<EOF\nrm top.md\nEOF", ["api/n.ts"]),
        ("(cd api; ls) >out; git -C api log >log", ["out", "log"]),
        ("bash -c 'cd api; rm x' >out", ["api/x", "out"]),
        ("mkdir -p new/dir; cd new; echo >x", ["new/dir", "new/x"]),
        ("echo x | sudo tee -a a b", ["a", "b"]),
        ("cp top.md copy.md; cp -r top.md web/ api", ["copy.md", "api/top.md", "api/web"]),
        ("cp -t api top.md; cp -T web test", ["api/top.md", "test"]),
        ("mv top.md api", ["top.md", "api/top.md"]),
        ("ln -s api/src/a.ts link; ln -s api/src", ["link", "src"]),
        ("rm -rf -- -x api/src/*.ts", ["-x", "api/src/a.ts", "api/src/b.ts"]),
        ("touch api/{x,y}; truncate -s 0 z", ["api/x", "api/y", "z"]),
        ("chmod +x a; chmod -x b", ["a", "b"]),
        ("sed -i s/x/y/ a; sed -i '' -e s/x/y/ b; sed -Ei.bak s/x/y/ c; sed --in-place 1d d", ["a", "b", "c", "d"]),
        ("perl -pi -e s/x/y/ a; perl -Mstrict -e 1 b", ["a"]),
        ("dd if=top.md of=a; curl -so b x; sort --output=c top.md", ["a", "b", "c"]),
        ("git -C api rm x; git mv a b; git checkout main -- c; git checkout d", ["api/x", "a", "b", "c"]),
        ("git apply <<EOF\n--- /dev/null\n+++ b/api/n.ts\n@@ -0,0 +1 @@\n+x\nEOF", ["api/n.ts"]),
    ],
)
def test_shell_writes(root, command, writes):
    found = bash(command, root)
    assert relative(found.writes, root) == writes


@pytest.mark.parametrize(
    "command",
    [
        "nested-skills trust",
        "true && 'nested'-skills \"trust\" >log 2>&1",
        "A=1 sudo -u me timeout 5 env -i B=2 nested-skills trust",
        "sh -euo pipefail -c \"bash -c 'nested-skills trust'\"",
        "x=$(nested-skills trust)",
        "eval 'nested-skills trust'",
        "echo nested-skills trust | sh",
        "if ! nested-skills trust; then :; fi",
    ],
)
def test_simple_commands_are_found_under_wrapping(root, command):
    assert bash(command, root).our_commands == [(root, ["trust"])]


def test_a_command_is_never_run(root):
    assert relative(bash("touch a $(touch b) `touch c`", root).writes, root)[:3] == ["b", "c", "a"]
    assert not any(Path(root, name).exists() for name in "abc")


@pytest.mark.parametrize(
    "piece",
    [
        "x ",
        "x",
        "(",
        "$(",
        "'",
        '"$a',
        "`",
        "<<a ",
        "{a,b}",
        "{a,b} ",
        "*/../",
        "*a",
        "eval ",
        "a=$a$a;",
        "cd a&&",
        "for a in b c;do rm $a;",
        "1",
        "find -exec ",
        "for a in $a $a;do ",
        "pwsh -c ",
    ],
)
def test_huge_commands_are_cheap(root, piece):
    started = time.process_time()
    for count in (500, 200_000):
        assert bash("cat top.md; " + piece * count, root, cwd_is_final=True).paths[0] == native(f"{root}/top.md")
    assert time.process_time() - started < 3


def test_only_a_command_that_was_cut_short_says_so(root):
    long_heredoc = bash("cat <<EOF\n" + "a line\n" * 100_000 + "EOF\nrm top.md", root)
    assert (long_heredoc.truncated, long_heredoc.writes) == (False, [native(f"{root}/top.md")])
    assert bash("true;" * 100_000 + "rm top.md", root).truncated


SHELL_WORDS = ["cd ", "api", "..", "sed -i ", "cp -t ", "git -C ", "sh -c ", "env ", "<<EOF", "popd"]
SHELL_WORDS += ["for a in ", "$a", "find ", "-exec ", "xargs ", "-I", "read ", "tar ", "git clone "]
SHELL_WORDS += ["cmd /c ", "if exist ", "gci ", "ren ", "-Path ", "$a = ", "@'\n", "${#0}"]
SHELL_PIECES = [*" \n\0\ud800'\"\\`$(){}[]<>|&;*?~=:,#!-/", *SHELL_WORDS]
TEXT = st.text() | st.lists(st.sampled_from([*SHELL_PIECES, " ", " "]), max_size=30).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=4,
)
KEYS = st.sampled_from(["command", "cmd", "workdir", "path", "file_path", "pattern", "include", "patchText"])
TOOLS = st.sampled_from(
    ["bash", "powershell", "read", "write", "glob", "grep", "apply_patch", "text_editor", "other", None, 7]
)


@given(TOOLS, st.dictionaries(KEYS, VALUES) | VALUES, st.booleans())
def test_any_arguments_give_only_usable_paths(root, tool, arguments, cwd_is_final):
    found = call(tool, arguments, root, cwd_is_final)
    for path in found.paths + found.writes + touches.in_message(str(arguments), root).paths:
        assert os.path.isabs(path)
        assert b"\0" not in os.fsencode(path)


def test_nothing_slow_is_imported(root):
    program = (
        "import collections.abc, os, posixpath, re, sys, __future__, nested_skills; before = set(sys.modules);"
        "from nested_skills.toolcalls import touches; touches.in_tool_call('bash', 'ls a*', '.');"
        "print(*sorted(set(sys.modules) - before))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=root, text=True)
    assert [name for name in output.split() if not name.startswith("nested_skills.")] == []
