"""Seeded repositories to benchmark on. `python benches/trees.py NAME` builds one if need be and prints its path.

Trees are shared between runs and their empty files are hard links to one another: copy a tree before changing it.
"""

import argparse
import hashlib
import os
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import prose

HERE = Path(__file__).parent
GITIGNORE = HERE / "monorepo.gitignore"
CACHE = Path(os.environ.get("NESTED_SKILLS_BENCH_CACHE") or Path(tempfile.gettempdir(), "nested-skills-bench"))


@dataclass(frozen=True)
class Shape:
    """What a tree holds. The counts leave out what is ignored, which adds about a tenth."""

    directories: int
    files: int
    packages: int
    scopes: int
    skills: int
    api_skills: int = 43  # how many of them are in packages/api, which every tree has
    gitignore_every: int = 5  # one package in so many has its own .gitignore
    flat_entries: int = 0  # further entries, all in one directory
    under: str = ""  # the folder that holds every package but packages/api


SMALL = Shape(directories=1_200, files=10_000, packages=24, scopes=14, skills=130)
LARGE = Shape(directories=60_000, files=500_000, packages=1_500, scopes=1_000, skills=5_000)
SHAPES = {
    "small": SMALL,
    "large": LARGE,
    "tenfold": Shape(directories=600_000, files=5_000_000, packages=15_000, scopes=10_000, skills=50_000),
    "flat": replace(SMALL, flat_entries=100_000),
    "lopsided": replace(LARGE, under="monorepo/main/"),
    "one-scope": replace(SMALL, directories=9_000, files=20_000, scopes=1, skills=5_000, api_skills=5_000),
    "gitignores": replace(LARGE, gitignore_every=1),
    "tiny": Shape(directories=6, files=10, packages=1, scopes=1, skills=1, api_skills=1),
}

AREAS = "apps libs packages services tools".split()
PRODUCTS = "accounts billing catalog checkout identity inbox insights ledger media orders search shipping".split()
ROLES = "admin cli client core gateway sdk server ui web worker".split()
FOLDERS = (
    "adapters auth components config docs errors events fixtures handlers hooks internal jobs lib models pages "
    "query-cache routes schema scripts store styles tests types views"
).split()
STEMS = "client config context format handler loader model parser reader router service state types view".split()
SUFFIXES = ".ts .ts .ts .tsx .test.ts .py .py .go .rs .json .md .css .yaml .svg .log".split()
CONTAINERS = {".agents/skills": 9, ".claude/skills": 7, ".github/skills": 2, ".opencode/skill": 1, ".cursor/skills": 1}
BUNDLED = ("LICENSE.txt", "scripts/check.py", "references/examples.md", "references/faq.md", "assets/template.json")
PACKAGE_GITIGNORE = "/__generated__/\n/local/\n*.snap.new\nreports/**/*.html\nschema.[0-9]*.json\n!keep.log\n"
# The last two are not default ignores, so only a walker that obeys the root's .gitignore avoids their decoys.
INSTALLED = ("node_modules", "node_modules", ".venv", "vendor", "dist", ".pnpm-store", "bazel-cache")


def tree(name: str) -> Path:
    """Return the root of the named tree, building it unless this version of the generator already has."""
    sources = b"".join(path.read_bytes() for path in (Path(__file__), Path(prose.__file__), GITIGNORE))
    root = CACHE.resolve() / f"{name}-{hashlib.sha256(sources).hexdigest()[:8]}"
    if not root.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # A tree gets its name only once it is whole, so an interrupted build is never reused.
        with tempfile.TemporaryDirectory(prefix="building-", dir=CACHE) as staging:
            draft = Path(staging, name)
            _build(draft, SHAPES[name])
            try:
                draft.rename(root)
            except OSError:
                if not root.exists():  # otherwise another process finished first
                    raise
    return root


class _Writer:
    """Makes files below a root, and counts them and their directories."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.directories = {""}
        self.files = 0
        self._blank = ""
        self._blanks = 0

    def directory(self, path: str) -> None:
        if path not in self.directories:
            self.directory(path.rpartition("/")[0])
            os.mkdir(f"{self.root}/{path}")
            self.directories.add(path)

    def file(self, path: str, text: str = "") -> None:
        self.directory(path.rpartition("/")[0])
        self.files += 1
        path = f"{self.root}/{path}"
        if text:
            Path(path).write_bytes(text.encode())
            return
        # Links spare millions of inodes; a thousand to a file is within every common filesystem's limit.
        if self._blanks % 1_000:
            os.link(self._blank, path)
        else:
            Path(path).touch(exist_ok=False)
            self._blank = path
        self._blanks += 1


def _build(root: Path, shape: Shape) -> None:
    # Under a git hook, GIT_DIR would point `git init` at the caller's own repository.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True, env=environment)
    random, out = Random(0), _Writer(root)
    packages = _packages(random, shape)

    out.file(".gitignore", GITIGNORE.read_text())
    out.file("README.md")
    for number, package in enumerate(packages, 1):
        out.file(f"{package}/package.json")
        out.file(f"{package}/src/index.ts")
        if number % shape.gitignore_every == 0:
            # One line of its own, so that no walker can compile the rules once for all packages.
            out.file(f"{package}/.gitignore", f"{PACKAGE_GITIGNORE}/{package.rpartition('/')[2]}-*.tgz\n")
        if number % 50 == 0:
            _add_skills(random, out, [f"{package}/samples"], 1)  # in no container: only find_skill_dirs wants it
    for scope, skills in _scopes(random, shape, packages).items():
        containers = random.choices(list(CONTAINERS), list(CONTAINERS.values()), k=random.choice((1, 1, 1, 2)))
        if skills > 10:
            containers += [*containers, f"{containers[0]}/workflows"]  # big containers group some of their skills
        _add_skills(random, out, [f"{scope}/{container}" for container in containers], skills)
    _add_sources(random, out, shape, packages)

    for number in range(shape.flat_entries):
        out.file(f"data/record-{number}.json" if number % 20 else f"data/batch-{number}/record.json")
    for number, package in enumerate(packages, 1):
        if number % 4 == 0:
            _add_dependencies(random, out, f"{package}/{random.choice(INSTALLED)}")
        if number % shape.gitignore_every == 0:
            _add_skills(random, out, [f"{package}/__generated__/.agents/skills"], 1)


def _packages(random: Random, shape: Shape) -> list[str]:
    packages = ["packages/api"]
    for number in range(1, shape.packages):
        area, product, role = random.choice(AREAS), random.choice(PRODUCTS), random.choice(ROLES)
        separator = "/" if shape.packages > 100 else "-"  # a big repository sorts its packages by product
        packages.append(f"{shape.under}{area}/{product}{separator}{role}-{number}")
    return packages


def _scopes(random: Random, shape: Shape, packages: list[str]) -> dict[str, int]:
    """Choose the scopes and how many skills each has. One in ten lies inside another."""
    inner = shape.scopes // 10
    scopes = random.sample(packages[1:], shape.scopes - inner - 1)
    scopes += [f"{scope}/src" for scope in scopes[:inner]]
    counts = dict.fromkeys(scopes, 1)
    if scopes:
        weights = [random.lognormvariate(0, 0.7) for _ in scopes]
        for scope in random.choices(scopes, weights, k=shape.skills - shape.api_skills - len(scopes)):
            counts[scope] += 1
    return {packages[0]: shape.api_skills, **counts}


def _add_skills(random: Random, out: _Writer, parents: list[str], count: int) -> None:
    skills = prose.skills(random)
    for _ in range(count):
        name, text = next(skills)
        folder = f"{random.choice(parents)}/{name}"
        out.file(f"{folder}/SKILL.md", text)
        for bundled in random.sample(BUNDLED, random.choice((0, 0, 0, 1, 2, 3))):
            out.file(f"{folder}/{bundled}")


def _add_sources(random: Random, out: _Writer, shape: Shape, packages: list[str]) -> None:
    """Fill the tree up to its size. As in real repositories, a few packages and directories hold much of it."""
    folders = [[package, f"{package}/src"] for package in packages]
    weights = [random.lognormvariate(0, 1) for _ in packages]
    for package in random.choices(folders, weights, k=max(0, shape.directories - len(out.directories) + 1)):
        folder = f"{random.choice(package)}/{random.choice(FOLDERS)}"
        if folder in out.directories:
            folder += f"-{len(package)}"
        out.directory(folder)
        package.append(folder)

    everywhere = [folder for package in folders for folder in package]
    weights = [random.lognormvariate(0, 0.9) for _ in everywhere]
    for number, folder in enumerate(sorted(random.choices(everywhere, weights, k=shape.files - out.files))):
        out.file(f"{folder}/{random.choice(STEMS)}-{number % 10_000}{random.choice(SUFFIXES)}")


def _add_dependencies(random: Random, out: _Writer, folder: str) -> None:
    """Add an ignored folder of libraries, one of which ships a skill that nobody should find."""
    libraries = [f"{folder}/{product}-kit" for product in random.sample(PRODUCTS, 4)]
    for library in libraries:
        for part in ("lib", "types"):
            for stem in random.sample(STEMS, 12):
                out.file(f"{library}/{part}/{stem}.js")
    _add_skills(random, out, [f"{libraries[0]}/.claude/skills"], 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SHAPES)
    print(tree(parser.parse_args().name))
