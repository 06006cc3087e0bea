"""A slow, obvious walker that follows the rules in docs/discovery.md, to compare the real one with.

It knows only the kinds of tree that `generated_trees` makes.
"""

from fnmatch import fnmatchcase

import yaml

import nested_skills as ns

IGNORED_NAMES = {".git", "node_modules", "build"}


def discover(root, max_depth=None, gitignore=True, ignore=()):
    """Each skill as (scope, name, description, path)."""
    names = (IGNORED_NAMES | set(ignore)) - {name[1:] for name in ignore if name.startswith("!")}
    found = []

    def visit(directory, rules, beneath_link):
        if is_repository(directory):
            rules = []
        if gitignore and (directory / ".gitignore").is_file():
            rules = rules + [(directory, line) for line in (directory / ".gitignore").read_text().split()]
        found.extend(skills_of(directory, root, ignore))
        for child in children(directory, beneath_link):
            through_link = beneath_link or child.is_symlink()
            if not is_ignored(child, rules) or is_repository(child):
                visit(child, rules, through_link)
                continue
            for grandchild in children(child, through_link):
                if is_repository(grandchild):
                    visit(grandchild, [], through_link or grandchild.is_symlink())

    def children(directory, beneath_link):
        for child in directory.iterdir():
            relative = child.relative_to(root)
            is_container = any(f"/{relative}".endswith(f"/{container}") for container in ns.DEFAULT_CONTAINERS)
            is_too_deep = max_depth is not None and len(relative.parts) > max_depth
            if not child.is_dir() or child.name in names or is_container or is_too_deep:
                continue
            real = child.resolve()
            if not child.is_symlink() or not (beneath_link or real.is_relative_to(root) or root.is_relative_to(real)):
                yield child

    visit(root, [], False)
    return sorted(found, key=lambda skill: (skill[0] != ".", skill))


def is_repository(directory):
    return all((directory / ".git" / name).exists() for name in ("HEAD", "objects", "refs"))


def is_ignored(path, rules):
    ignored = False
    for base, line in rules:
        pattern = line.removeprefix("!")
        if pattern.endswith("/") and path.is_symlink():
            continue
        pattern = pattern.removesuffix("/")
        subject = f"/{path.relative_to(base)}" if pattern.startswith("/") else path.name
        if fnmatchcase(subject, pattern):
            ignored = not line.startswith("!")
    return ignored


def skills_of(directory, root, ignore):
    skills = {}
    searched = set()
    for container in ns.DEFAULT_CONTAINERS:
        claims = []
        for file in skill_files(directory / container, searched, ignore):
            fields = yaml.load(file.read_text().split("---\n")[1], yaml.BaseLoader) or {}
            if "description" in fields:
                name = fields.get("name", file.parent.name)
                claims.append((name != file.parent.name, len(file.parts), file, name, fields["description"]))
        for *_, file, name, description in sorted(claims):
            skills.setdefault(name, (directory.relative_to(root).as_posix(), name, description, file))
    return skills.values()


def skill_files(folder, searched, ignore):
    for child in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not child.is_dir() or child.name in ("node_modules", ".git"):
            continue
        if (child / "SKILL.md").is_file():
            yield child / "SKILL.md"
        elif child.name in ignore:
            continue
        elif child.resolve() not in searched and not folder.resolve().is_relative_to(child.resolve()):
            searched.add(child.resolve())
            yield from skill_files(child, searched, ignore)
