import re
import shutil
import sys
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import nested_skills as ns
import oracle
from fixtures import build, git, ids, skill
from generated_trees import add, directories, laid_out, options, trees

many = settings(max_examples=max(300, settings().max_examples))
touches = st.lists(directories.map(lambda directory: f"./{directory}/file.ts"), min_size=1, max_size=4)


@many
@given(trees, options)
def test_the_walk_equals_the_oracle(entries, options):
    with laid_out(entries) as root:
        found = [(s.scope, s.name, s.description, s.path) for s in ns.discover(root, **options).skills]
        assert found == oracle.discover(root, **options)


@many
@given(trees, options, touches)
def test_a_session_given_a_path_reveals_what_the_full_index_holds(entries, options, paths):
    with laid_out(entries) as root:
        index = ns.discover(root, **options)
        assert index.refresh(*paths) is index
        probing, walked = ns.Session(root, **options), ns.Session(index, live=False)
        for path in paths:
            one, other = probing.touch(path), walked.touch(path)
            assert (one and (one.skills, one.text)) == (other and (other.skills, other.text))
            assert probing.catalog() == walked.catalog()
        assert not probing.index.walked


@given(trees, trees, directories, touches)
def test_refreshing_a_path_after_any_change_agrees_with_a_new_walk(before, added, removed, paths):
    with laid_out(before) as root:
        index = ns.discover(root)
        if removed:
            shutil.rmtree(root / removed, ignore_errors=True)
        add(root, added)
        fresh, patched = ns.discover(root), index.refresh(*paths)
        assert [patched.skills_for(path) for path in paths] == [fresh.skills_for(path) for path in paths]
        assert index.refresh().skills == fresh.skills


@settings(max_examples=30)
@given(trees, st.sampled_from([2, 3, 8]))
def test_the_thread_count_changes_nothing(entries, threads):
    with laid_out(entries) as root:
        # Enough directories and skills for threads to start.
        build(root, {f"wide/{n}/": "" for n in range(60)}, *(skill(f".codex/skills/s{n}") for n in range(200)))
        one, several = ns.discover(root, threads=1), ns.discover(root, threads=threads)
        assert (one.skills, one.diagnostics) == (several.skills, several.diagnostics)


@given(trees, options)
def test_find_skill_dirs_has_the_folder_of_every_skill(entries, options):
    with laid_out(entries) as root:
        folders = ns.find_skill_dirs(root, **options)
        assert folders == sorted(set(folders))
        assert {found.path.parent for found in ns.discover(root, **options).skills} <= set(folders)


NAMES = ["a", "b", "ab", "a.b", "a b", "#a", "!a", "[a]", "é", "-", "$a"]
# Windows refuses three of these, and there and on a Mac "B" is the folder "b".
NAMES += {"win32": [], "darwin": ["a ", "*", "a\\b"]}.get(sys.platform, ["B", "a ", "*", "a\\b"])
PIECES = [
    *("a", "a", "b", "B", "ab", ".", "é", "-", "$", " ", "#", "!", "]", "[", "\\", "\t"),
    *("*", "*", "**", "?", "/", "/", "/**/", "**/", "/**", "***"),
    *("[ab]", "[!a]", "[^a]", "[a-c]", "[]a]", "[a/]", "[[:upper:]]", "[[:alpha:]]", "[[:space:]]", "[a-]", "[c-a]"),
    *("\\ ", "\\#", "\\!", "\\*", "\\[", "\\\\", "\\a", "\\/"),
]
git_directories = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
git_pattern = st.builds(
    "{}{}".format,
    st.sampled_from(["", "", "!"]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join),
)
# Left out, as docs/discovery.md says: `a**/`, a line of tabs, and odd classes and escapes where case is ignored.
KNOWN_DIFFERENCES = re.compile(r"[^/*]\*\*+\\?/|^!?[ \t]*$|[\[\\].*B|c-a")
git_pattern = git_pattern.filter(lambda pattern: not KNOWN_DIFFERENCES.search(pattern))
ignore_files = st.dictionaries(
    st.sampled_from([".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude", "../excludes"]),
    st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(git_pattern, min_size=1, max_size=5)),
    min_size=1,
)


# Each example starts git twice, which is slow on Windows.
@(settings(max_examples=50) if sys.platform == "win32" else many)
@given(st.lists(git_directories, min_size=4, max_size=10), ignore_files, st.booleans(), st.sampled_from([".", "a"]))
def test_ignore_rules_agree_with_git(directories, files, ignore_case, start):
    directories = {*directories, "a", "a/b", "a/b/a", "ab/b"}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "repo"
        git(folder, "init", "-q", "--template=", "repo")
        with (root / ".git/config").open("a") as config:
            config.write(f"[core]\nexcludesFile = ../excludes\nignoreCase = {ignore_case}\n")
        build(root, files, *(skill(f"{directory}/.agents/skills/x") for directory in directories))
        asked = "".join(f"./{directory}\0" for directory in directories)
        answer = git(root, "check-ignore", "-z", "--stdin", input=asked, check=False)
        ignored = {path.removeprefix("./") for path in answer.split("\0")}
        start = "." if start in ignored else start
        kept = {Path(d).relative_to(start) for d in directories - ignored if Path(d).is_relative_to(start)}
        found = ns.discover(root / start).skills
        assert {Path(one.scope) for one in found} == kept, ids(found)
