"""`nested_skills.compat` against the installed `skills_ref`."""

import dataclasses
import importlib
import inspect
import os
import pickle
import pkgutil
from pathlib import Path

import pytest
import skills_ref
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st

import generated_yaml as generated
from fixtures import Link, build, skill
from nested_skills import compat

PLAIN = "---\nname: x\ndescription: Pays.\n---\nBody.\n"
INVALID_YAML = "Invalid YAML in frontmatter: "


def comparable(value):
    """With its type's name, and without the parser's own account of invalid YAML."""
    if dataclasses.is_dataclass(value):
        return repr(value), repr(value.to_dict())
    if isinstance(value, Exception):
        return type(value).__name__, comparable(str(value)), getattr(value, "errors", None)
    if isinstance(value, list):
        return list(map(comparable, value))
    return INVALID_YAML if isinstance(value, str) and value.startswith(INVALID_YAML) else repr(value)


def outcome(function, *arguments):
    try:
        return comparable(function(*arguments))
    except Exception as error:
        return comparable(error)


def check_folder(folder):
    for name, argument in {"read_properties": folder, "validate": folder, "to_prompt": [folder, folder]}.items():
        assert outcome(getattr(compat, name), argument) == outcome(getattr(skills_ref, name), argument), name
    assert compat.find_skill_md(Path(folder)) == skills_ref.find_skill_md(Path(folder))


def check_text(root, text, folder="x"):
    check_folder(build(root, {f"{folder}/SKILL.md": text}) / folder)
    assert outcome(compat.parser.parse_frontmatter, text) == outcome(skills_ref.parser.parse_frontmatter, text)


def parameters(function):
    return [(p.name, p.kind, repr(p.default)) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", ["errors", "models", "parser", "prompt", "validator"])
def test_each_module_has_the_same_names_and_signatures(name):
    theirs, ours = (importlib.import_module(f"{package.__name__}.{name}") for package in (skills_ref, compat))
    for key, value in vars(theirs).items():
        if key.isupper():
            assert getattr(ours, key) == value
        elif getattr(value, "__module__", None) == theirs.__name__ and not key.startswith("_"):
            mine = getattr(ours, key)
            if inspect.isclass(value):
                assert [base.__name__ for base in mine.__mro__] == [base.__name__ for base in value.__mro__]
                mine, value = mine.__init__, value.__init__
            assert parameters(mine) == parameters(value)


def test_the_package_exports_the_same():
    assert (sorted(compat.__all__), compat.__version__) == (sorted(skills_ref.__all__), skills_ref.__version__)
    assert all(hasattr(compat, name) for name in compat.__all__)


@pytest.mark.parametrize("arguments", [("a",), ("a", []), ("a", ["b", "c"])])
def test_a_validation_error(arguments):
    ours = pickle.loads(pickle.dumps(compat.ValidationError(*arguments)))
    assert comparable(ours) == comparable(skills_ref.ValidationError(*arguments))


@pytest.mark.parametrize("arguments", [("a", "b"), ("a", None, "", "", "", {}), ("a", "b", "c", "d", "e", {"f": "g"})])
def test_properties_made_by_hand(arguments):
    assert comparable(compat.SkillProperties(*arguments)) == comparable(skills_ref.SkillProperties(*arguments))


@pytest.mark.parametrize(
    "text",
    [
        *["", "# Title\n", "---", "---\nname: x\n", "---\n---\n", "------", "---\n# comment\n---\n"],
        *["---\nProse.\n---\n", "---\n- a\n---\n", "---\nname: x\n---\n", "---\ndescription: Pays.\n---\n"],
        *["---\nname:\n---\n", "---\nname:\ndescription:\n---\n", "---\nname:\n  - x\ndescription:\n  a: b\n---\n"],
        *(PLAIN.replace("\n", ending) for ending in ["\n", "\r\n", "\r", " \n", "\n\n"]),
        *(PLAIN.replace("---\nBody", fence) for fence in ["-----\nBody", "---Body", "  ---\nBody", "----\nA\n---\n"]),
        PLAIN.replace("---", "--- # comment", 1),
        PLAIN + "\n---\nMore.\n\n",
        *(PLAIN.replace("Pays.", value) for value in ["a: b", "`a`", "'a", "Fixes #12", "<a> & \"b\" 'c'", "007"]),
        *(PLAIN.replace("Pays.", value) for value in ["a" * 1024, "a" * 1025, f">\n  {'a' * 1024}", '"\\x1c"']),
        *(PLAIN.replace("Pays.", f"Pays.\n{more}") for more in ["name: x", "metadata:", "metadata:\n  a:\n  - b"]),
        *(PLAIN.replace("Pays.", f"Pays.\ncompatibility: {value}") for value in ["a" * 500, "a" * 501, "\n  - a"]),
    ],
    ids=lambda text: ascii(text[:60]),
)
def test_a_file_gives_the_same(root, text):
    check_text(root, text)


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"x": "A file."},
        {"x/": ""},
        {"x/skill.md": PLAIN},
        {"x/skill.md": "Loses.", "x/SKILL.md": PLAIN},
        {"x/SKILL.md/": ""},
        {"x/SKILL.md": Link("nowhere")},
        {"x/SKILL.md": Link("SKILL.md")},
        {"x/SKILL.md": Link("../real.md"), "real.md": PLAIN},
        {"x": Link("a&b/real"), "a&b/real/SKILL.md": PLAIN},
        {"x/SKILL.md": (PLAIN + "Body.\n" * 1000 + "Café").encode("cp1252")},
    ],
    ids=lambda files: " ".join(files),
)
def test_a_folder_gives_the_same(root, files):
    check_folder(build(root, files) / "x")


@pytest.mark.parametrize(
    "path", ["", ".", "..", "../x/", "./../x//", "../../alias/x", "../../alias/../real/x", "gone/"]
)
def test_a_path_may_be_spelled_in_any_way(root, monkeypatch, path):
    monkeypatch.chdir(build(root, skill("real/x"), skill("real"), {"alias": Link("real")}) / "real/x")
    check_folder(path)
    check_folder(Path(path))


def test_a_prompt_of_no_skills_or_of_several(root):
    folders = [build(root, skill(name)) / name for name in ["b/one", "a/two", "b/three"]]
    for make in (list, lambda: None, lambda: folders, lambda: iter(folders), lambda: iter(())):
        assert compat.to_prompt(make()) == skills_ref.to_prompt(make())


NAMES = st.text("ab1-_ .AÉéﬁ技Ⅳ²ßİǅ\u0301", max_size=5) | st.sampled_from(["x", "a" * 64, "a" * 65, "ﬁ" * 33])
KEYS = st.sampled_from([*sorted(skills_ref.validator.ALLOWED_FIELDS), "version", "argument-hint", "é"])


@given(st.dictionaries(KEYS, NAMES | st.none() | st.integers() | st.lists(NAMES)), NAMES, st.none() | NAMES.map(Path))
def test_generated_fields_get_the_same_verdict(fields, name, folder):
    for named, place in [(fields, folder), (fields | {"name": name}, folder), (fields | {"name": name}, Path(name))]:
        assert compat.validator.validate_metadata(named, place) == skills_ref.validator.validate_metadata(named, place)


@given(st.data(), NAMES, generated.scalars(), generated.pairs(generated.nodes(st.just(False), KEYS), KEYS))
def test_generated_files_give_the_same(root, data, name, description, others):
    required = [(generated.scalar("name"), generated.scalar(name)), (generated.scalar("description"), description)]
    pairs = {key.value: (key, value) for key, value in required + others}
    text = data.draw(generated.written(generated.mapping(pairs.values())))
    # What the reference refuses or misreads: empty flow collections, inner dashes, and YAML 1.1's two special scalars.
    assume(not any(part in text for part in ["[]", "{}", "---", " =", " <<"]))
    # Windows drops the dots and spaces at the end of a name.
    folder = (name.rstrip(". ") if os.name == "nt" else name) if name.strip(". ") else "x"
    check_text(root, f"---\n{text}---\n{data.draw(generated.TEXT)}", folder)


@pytest.mark.parametrize(
    ("content", "field", "value"),
    [
        (PLAIN.encode("utf-8-sig"), "description", "Pays."),
        (PLAIN.encode("utf-16"), "description", "Pays."),
        ("\n" + PLAIN, "description", "Pays."),
        (PLAIN.replace("Pays.", "Before --- after."), "description", "Before --- after."),
        (PLAIN.replace("Pays.", "Pays.\nallowed-tools: [Read, Grep]"), "allowed_tools", ["Read", "Grep"]),
        (PLAIN.replace("Pays.", "&a Pays.\nmetadata: {b: *a}"), "metadata", {"b": "Pays."}),
    ],
)
def test_ordinary_files_that_the_reference_cannot_read(root, content, field, value):
    folder = build(root, {"x/SKILL.md": content}) / "x"
    assert (getattr(compat.read_properties(folder), field), compat.validate(folder)) == (value, [])
    assert outcome(compat.read_properties, folder) != outcome(skills_ref.read_properties, folder)


@pytest.mark.parametrize(
    ("extra", "body", "limit"),
    [("", "a" * (4 << 20), "4 MiB"), (f"a: {'b' * 70_000}\n", "", "64 KiB"), ("a: &a [*a]\n", "", "aliases")],
    ids=["file", "frontmatter", "aliases"],
)
def test_the_limits_hold(root, extra, body, limit):
    with pytest.raises(compat.ParseError, match=limit):
        compat.read_properties(build(root, skill("x", extra=extra, body=body)) / "x")


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_a_pipe_is_not_waited_for(root):
    os.mkfifo(root / "SKILL.md")
    assert "regular file" in compat.validate(root)[0]


@pytest.mark.parametrize("module", ["", *(f".{each.name}" for each in pkgutil.iter_modules(skills_ref.__path__))])
def test_each_module_offers_every_name_of_the_references(module):
    theirs, ours = (importlib.import_module(package + module) for package in ("skills_ref", "nested_skills.compat"))
    public = {name: value for name, value in vars(theirs).items() if not name.startswith("_")}
    # What it imports from other libraries, such as `Path`, is not its own to offer.
    own = {name for name, value in public.items() if not is_foreign(value)}
    assert own
    assert own <= set(dir(ours))
    assert set(getattr(theirs, "__all__", own)) <= set(getattr(ours, "__all__", own))


def is_foreign(value):
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "skills_ref")
    return not home.startswith(("skills_ref", "click."))


@pytest.mark.parametrize("command", ["validate", "read-properties", "to-prompt"])
@pytest.mark.parametrize("path", ["good", "good/SKILL.md", "Bad", "empty", "missing"])
def test_the_command_answers_as_the_references(root, command, path):
    build(root, skill("good"), skill("Bad", extra="odd: key\n"), {"empty/": ""})
    mains = (importlib.import_module(f"{package}.cli").main for package in ("skills_ref", "nested_skills.compat"))
    theirs, ours = (CliRunner().invoke(main, [command, str(root / path)]) for main in mains)
    assert (ours.exit_code, ours.stdout, ours.stderr) == (theirs.exit_code, theirs.stdout, theirs.stderr)
