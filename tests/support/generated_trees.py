"""Hypothesis strategies for trees. Names are few, so that they collide, nest and shadow often."""

import contextlib
import os
import tempfile
from pathlib import Path

from hypothesis import strategies as st

from fixtures import Link, build, repository

names = st.sampled_from(["a", "a", "b", "a-b", ".h", "gen", "build", "node_modules", ".claude"])
directories = st.lists(names, max_size=3).map("/".join)
# Most of a tree is inside the root; the rest is for links to lead to.
places = st.builds("{}/{}".format, st.sampled_from(["repo", "repo", "repo", "outside"]), directories)
containers = st.sampled_from([".agents/skills", ".claude/skills", ".opencode/skill"])
folders = st.lists(st.sampled_from(["x", "y", "build", "node_modules"]), min_size=1, max_size=2).map("/".join)
name_lines = st.sampled_from(["", "name: x\n", "name: y\n", "name: z\n"])
description_lines = st.sampled_from(["description: One.\n", "description: Two.\n", "description: Three.\n", ""])
patterns = st.sampled_from(["gen", "gen/", "/a", "/a/b", "b/", "!b", "!gen", "a*", ".claude/", "*.md", "*"])

skills = st.tuples(
    st.builds("{}/{}/{}/SKILL.md".format, places, containers, folders),
    st.builds("---\n{}{}---\n".format, name_lines, description_lines),
)
gitignores = st.tuples(places.map("{}/.gitignore".format), st.lists(patterns, max_size=3).map("\n".join))
repositories = st.one_of(places.map(repository), places.map(lambda place: {f"{place}/.git/empty": ""}))
link_paths = st.builds(
    "{}/{}".format, places, st.one_of(names, containers, st.builds("{}/{}".format, containers, folders))
)
links = st.tuples(link_paths, st.one_of(places, link_paths, st.just(".")).map(Link))

trees = st.builds(
    lambda *parts: [entry for part in parts for entry in part],
    st.lists(skills, min_size=3, max_size=12),
    st.lists(st.one_of(gitignores, links, links), max_size=5),
    repositories.map(dict.items) | st.just(()),
    repositories.map(dict.items) | st.just(()),
)
options = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(0, 3),
        "gitignore": st.booleans(),
        "ignore": st.sampled_from([["!build"], ["b"]]),
    },
)


@contextlib.contextmanager
def laid_out(entries):
    """Gives the root."""
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        (base / "repo").mkdir()
        add(base / "repo", entries)
        yield base / "repo"


def add(root, entries):
    """An entry whose place is taken, or lies behind a link, is dropped."""
    for path, content in entries:
        path = os.path.normpath(path) + ("/" if path.endswith(("objects/", "refs/")) else "")
        if os.path.realpath(root.parent / path) == str(root.parent / path):
            with contextlib.suppress(OSError):
                build(root.parent, {path: Link(root.parent / content) if isinstance(content, Link) else content})
