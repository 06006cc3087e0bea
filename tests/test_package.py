"""The shape of the package: its layers, and what its public names promise."""

import ast
import inspect
import re
import typing
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import nested_skills as ns
from nested_skills import compat
from nested_skills.hosts.abilities import HOOK_HOSTS

PACKAGE = Path(ns.__file__).parent
SOURCES = sorted(file for file in PACKAGE.rglob("*.py") if file.parent != PACKAGE)
ARCHITECTURE = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
# The manual's table of layers, from the top down. Folders in one row do not import each other.
LAYERS = [re.findall(r"`(\w+)/`", cell) for cell in re.findall(r"(?m)^\| ((?:`\w+/`,? )+)\|", ARCHITECTURE)]


def imported_layers(file):
    package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("nested_skills."))


def test_each_layer_imports_only_those_below_it():
    depth = {layer: at for at, row in enumerate([*LAYERS, ["errors", "_core"]]) for layer in row}
    upward = []
    for file in SOURCES:
        own = file.relative_to(PACKAGE).parts[0]
        upward += [(file, other) for other in imported_layers(file) if other != own and depth[other] <= depth[own]]
    assert upward == []


def test_only_its_own_file_knows_a_hook_hosts_name():
    for file in SOURCES:
        tree = ast.parse(file.read_text(encoding="utf-8"))
        named = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)} & set(HOOK_HOSTS)
        assert named <= {file.stem} or file.name == "abilities.py", file


def test_help_shows_what_the_cores_stub_says():
    stub = ast.parse((PACKAGE / "_core.pyi").read_text(encoding="utf-8"))
    for written in (node for node in stub.body if isinstance(node, ast.ClassDef) and node.name in ns.__all__):
        real = getattr(ns, written.name)
        members = (node for node in written.body if isinstance(node, ast.FunctionDef) and node.name[0] != "_")
        for node, runtime in [(written, real), *((member, getattr(real, member.name)) for member in members)]:
            assert inspect.getdoc(runtime).split() == ast.get_docstring(node).split(), node.name


def public_callables():
    for each in (getattr(module, name) for module in (ns, compat) for name in module.__all__):
        if inspect.isfunction(each) or inspect.isclass(each):
            yield each
        for name, member in vars(each).items() if inspect.isclass(each) else ():
            member = getattr(member, "__func__", None) or getattr(member, "fget", member)
            if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
                yield member


@pytest.mark.parametrize("function", list(public_callables()), ids=lambda function: function.__qualname__)
def test_annotations_resolve_at_run_time(function):
    assert typing.get_type_hints(function).keys() >= inspect.get_annotations(function).keys()


@pytest.mark.parametrize(("extra", "name"), [("deepagents", "NestedSkillsMiddleware"), ("pydantic_ai", "NestedSkills")])
def test_an_adapters_annotations_resolve_too(extra, name):
    pytest.importorskip(extra)
    test_annotations_resolve_at_run_time(getattr(import_module(f"nested_skills.hosts.{extra}"), name).__init__)
