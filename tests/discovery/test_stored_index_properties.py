"""Whatever happens to a tree, an index that is checked by stamps equals a fresh walk's."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import generated_trees as generated
import nested_skills as ns
from fixtures import build, git
from nested_skills import _core
from nested_skills.settings.options import for_core
from stored_index import (
    MANY_DIRECTORIES,
    MANY_SKILLS,
    cache_files,
    contents,
    edit_in_disguise,
    needs_stamps,
    settle,
    unprivileged,
)

pytestmark = needs_stamps

picks = st.integers(0, 10_000)
ignore_texts = st.lists(generated.patterns, max_size=2).map("\n".join)
options = st.builds(
    lambda common, more: common | more,
    generated.options,
    st.fixed_dictionaries({}, optional=dict.fromkeys(["strict", "follow_symlinks", "global_skills"], st.booleans())),
)
IGNORE_FILES_OUTSIDE = [".gitignore", ".git/info/exclude", "home/.config/git/ignore", "home/chosen-ignore"]


class ChangingTree(RuleBasedStateMachine):
    """The root, `repo`, is a folder of a real repository. `outside` is for links to lead to."""

    def __init__(self):
        super().__init__()
        self.cleanup = contextlib.ExitStack()
        self.base, cache = self.open_folder(), self.open_folder()
        folders = {"HOME": str(self.base / "home"), "XDG_CACHE_HOME": str(cache)}
        self.cleanup.enter_context(mock.patch.dict(os.environ, folders))
        self.root, self.options, self.commits = self.base / "repo", {}, []
        self.refreshed = self.touched = None

    def teardown(self):
        self.cleanup.close()

    def open_folder(self):
        folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory())).resolve()
        folder.chmod(0o777)
        return folder

    def pick(self, number, wanted=lambda path: True):
        """One of the paths that the tree has now. The padding would crowd out the rest, so little of it counts."""
        paths = []
        for top in ("repo", "outside"):
            for directory, folders, files in os.walk(self.base / top):
                folders[:] = [name for name in folders if name == "s0" or not name.lstrip("s").isdigit()]
                paths += [Path(directory, name) for name in folders + files]
        paths = sorted(filter(wanted, paths))
        return paths[number % len(paths)] if paths else self.base / "nothing"

    @initialize(entries=generated.trees)
    def lay_out(self, entries):
        build(self.root, MANY_DIRECTORIES, MANY_SKILLS)
        build(self.base, {"home/.config/git/": "", "home/.agents/": "", ".git/info/": ""})
        (self.base / "home/.agents/skills").symlink_to(self.base / "outside/.agents/skills")
        git(self.base, "init", "--template=")
        generated.add(self.root, entries)
        settle()
        self.equals_a_fresh_walk()
        assert cache_files("*.index")
        assert cache_files("*.scope")

    @rule(entries=st.one_of(generated.trees, st.lists(st.one_of(generated.skills, generated.gitignores), max_size=1)))
    def add(self, entries):
        generated.add(self.root, entries)

    @rule(number=picks, name=st.sampled_from(["SKILL.md", "skill.md", "notes.md", ".gitignore"]), text=ignore_texts)
    def add_a_file(self, number, name, text):
        with contextlib.suppress(OSError):
            (self.pick(number, os.path.isdir) / name).write_text(text)

    @rule(number=picks, allowed=st.sampled_from(["true ", "false"]))
    def write_a_policy(self, number, allowed):
        folder = self.pick(number, lambda path: path.name == "SKILL.md").parent
        with contextlib.suppress(OSError):
            build(folder, {"agents/openai.yaml": f"policy:\n  allow_implicit_invocation: {allowed}\n"})

    @rule(number=picks, change=st.sampled_from([("One", "Two"), ("Two", "One"), ("x", "y"), ("a", "b"), ("b", "a")]))
    def edit_keeping_size_and_time(self, number, change):
        with contextlib.suppress(OSError):
            edit_in_disguise(self.pick(number, os.path.isfile), *change)

    @rule(number=picks)
    def edit_twice_within_a_tick(self, number):
        path = self.pick(number, lambda path: path.name == "SKILL.md")
        with contextlib.suppress(OSError):
            path.write_text("---\ndescription: One.\n---\n")
            self.equals_a_fresh_walk()
            edit_in_disguise(path, "One", "Two")

    @rule(number=picks)
    def remove(self, number):
        path = self.pick(number)
        with contextlib.suppress(OSError):
            shutil.rmtree(path) if os.path.isdir(path) and not path.is_symlink() else path.unlink()

    @rule(number=picks, folder=picks, name=generated.names, leave_a_link=st.booleans())
    def rename(self, number, folder, name, leave_a_link):
        source, target = self.pick(number), self.pick(folder, os.path.isdir) / name
        with contextlib.suppress(OSError):
            source.rename(target)
            if leave_a_link:
                source.symlink_to(target)

    @rule(one=picks, other=picks, kind=st.sampled_from([os.path.isdir, os.path.isfile, os.path.islink]))
    def swap(self, one, other, kind):
        one, other, spare = self.pick(one, kind), self.pick(other, kind), self.base / "spare"
        if not one.is_relative_to(other) and not other.is_relative_to(one):
            with contextlib.suppress(OSError):
                for source, target in [(one, spare), (other, one), (spare, other)]:
                    source.rename(target)

    @rule(link=picks, to=picks)
    def point_a_link_elsewhere(self, link, to):
        link, target = self.pick(link, os.path.islink), self.pick(to)
        with contextlib.suppress(OSError):
            link.unlink()
            link.symlink_to(target)

    @rule(number=picks, mode=st.sampled_from([0o000, 0o111, 0o444, 0o755]))
    def chmod(self, number, mode):
        with contextlib.suppress(OSError):
            self.pick(number, lambda path: not os.path.islink(path)).chmod(mode)

    @rule(file=st.sampled_from(IGNORE_FILES_OUTSIDE), text=ignore_texts)
    def write_an_ignore_file_outside(self, file, text):
        build(self.base, {file: text})

    @rule(setting=st.sampled_from(["", "excludesFile = ~/chosen-ignore", "ignoreCase = true"]))
    def configure_git(self, setting):
        build(self.base, {"home/.gitconfig": "[include]\npath = included\n", "home/included": f"[core]\n{setting}\n"})

    @rule(number=picks)
    def commit_and_check_out(self, number):
        git(self.base, "add", "--force", "--ignore-errors", "repo", check=False)
        git(self.base, "commit", "--allow-empty", "--message=Change", check=False)
        self.commits.append(git(self.base, "rev-parse", "HEAD").strip())
        git(self.base, "checkout", "--force", self.commits[number % len(self.commits)], check=False)
        self.root.mkdir(exist_ok=True)

    @rule(options=options)
    def choose_options(self, options):
        self.options, self.refreshed, self.touched = options, None, None

    @invariant()
    def equals_a_fresh_walk_at_once_and_later(self):
        self.equals_a_fresh_walk()
        # The next change then has to be noticed through stamps that are trusted.
        settle()
        self.equals_a_fresh_walk()

    def equals_a_fresh_walk(self):
        paths = [".", "a/b/file.ts", "b/a/file.ts", ".h/gen/file.ts"]
        unwalked = _core.unwalked(self.root, for_core(self.options | {"cache": True}))
        with unprivileged():
            fresh = ns.discover(self.root, **self.options)
            assert contents(ns.discover(self.root, cache=True, **self.options)) == contents(fresh)

            self.refreshed = (self.refreshed or fresh).refresh()
            assert contents(self.refreshed) == contents(fresh)

            self.touched = (self.touched or fresh).refresh(*paths)
            for index in (self.touched, unwalked.refresh(*paths)):
                for path in paths:
                    assert index.skills_for(path, shadowed=True) == fresh.skills_for(path, shadowed=True)


TestChangingTree = ChangingTree.TestCase
# Each step waits for stamps to settle, so shrinking a failure would take many minutes.
TestChangingTree.settings = settings(
    max_examples=settings().max_examples // 8, stateful_step_count=20, phases=[Phase.generate]
)
