"""Removing a skill, whatever kinds of file it holds."""

import os
import stat

import pytest

import nested_skills as ns
from fixtures import build, run, skill

LINT = ".agents/skills/lint"
NOT_SUPPORTED = 50


def link_folder(link, target):
    """The kind of link that a user can make without privileges."""
    if os.name == "nt":
        import _winapi

        try:
            _winapi.CreateJunction(str(target), str(link))
        except OSError as error:
            if error.winerror != NOT_SUPPORTED:
                raise
            pytest.skip("Wine 8 makes no junctions")
    else:
        link.symlink_to(target)


def test_what_is_read_only_goes_too(root):
    build(root, skill(LINT), {f"{LINT}/data/kept.txt": ""})
    (root / LINT / "data/kept.txt").chmod(stat.S_IRUSR)
    (root / LINT / "data").chmod(stat.S_IRUSR | stat.S_IXUSR)
    ns.remove_skill("lint", root=root)
    assert os.listdir(root / ".agents/skills") == []


@pytest.mark.parametrize("link", [LINT, f"{LINT}/shared"])
def test_the_target_of_a_junction_or_link_stays(root, tmp_path, link):
    build(tmp_path, skill("elsewhere/lint"))
    build(root, {".agents/skills/": ""} if link == LINT else skill(LINT))
    link_folder(root / link, tmp_path / "elsewhere/lint")
    ns.remove_skill("lint", root=root)
    assert (os.listdir(root / ".agents/skills"), os.listdir(tmp_path / "elsewhere/lint")) == ([], ["SKILL.md"])


def test_a_skill_behind_a_junction_or_link_is_not_removed(root, tmp_path):
    build(tmp_path, skill("elsewhere/lint"), {"repo/.agents/": ""})
    link_folder(root / ".agents/skills", tmp_path / "elsewhere")
    with pytest.raises(ns.SkillError, match="target is never deleted"):
        ns.remove_skill("lint", root=root)


@pytest.mark.skipif(os.name != "nt", reason="only Windows reserves names")
def test_a_reserved_name_is_refused_as_such(root):
    assert "reserved" in run("new", "con", "--description", "Does a thing.", cwd=root).stderr
