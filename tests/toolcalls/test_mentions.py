import os

import pytest

from fixtures import build
from nested_skills.toolcalls.mentions import mentioned_names
from nested_skills.toolcalls.touches import in_message

PASTE = "a line of a log\n" * 70_000


@pytest.fixture
def cwd(root):
    files = ["api/src/a.ts", "api/.env", "web/src/a.ts", "my docs/x.md", "test/t.py", "top.md"]
    return str(build(root, dict.fromkeys(files, "")))


def relative(paths, cwd):
    return [os.path.relpath(path, cwd).replace(os.sep, "/") for path in paths]


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("why does GET /deploy return 500?", {}),
        ("  /deploy to `staging`\n now ", {"deploy": "to `staging`\n now"}),
        ("/review /api:lint, @fix it /deploy", dict.fromkeys(["review", "api:lint", "fix"], "it /deploy")),
        ("Allow skill changes, /create-skill for SQL", {"create-skill": "for SQL"}),
        ("@top.md /deploy", {}),
        ('use (@lint), @"old site:lint" and `@code`, me@mail, @api', {"lint": "", "old site:lint": ""}),
        ("请用@refund。", {"refund": ""}),
        ("これを@api:lintで確認", {"api:lintで確認": "", "api:lint": ""}),
        ("/refund这个订单", dict.fromkeys(["refund这个订单", "refund"], "这个订单")),
        ("用@服务:退款、谢谢", {"服务:退款": ""}),
        pytest.param(f"{PASTE}```\n{PASTE}@code\n```\nuse @lint", {"lint": ""}, id="after a paste"),
    ],
)
def test_invocations_and_their_arguments(cwd, message, names):
    assert mentioned_names(message, cwd) == names


@pytest.mark.parametrize(
    ("message", "paths"),
    [
        ("fix @api/src/a.ts, then (@web/src/a.ts).", ["api/src/a.ts", "web/src/a.ts"]),
        ("@top.md#L3-9 and @api/.env:2 and @test's files", ["top.md", "api/.env", "test"]),
        ('see @"my docs/x.md" or @my\\ docs', ["my docs/x.md", "my docs"]),
        ("看@api/src/a.ts的问题 and @web\\src\\a.ts#L3", ["api/src/a.ts", "web/src/a.ts"]),
        ("mail me@api about @missing, web and @", []),
    ],
)
def test_attached_paths(cwd, message, paths):
    call = in_message(message, cwd)
    assert relative(call.paths, cwd) == relative(call.reads, cwd) == paths


@pytest.mark.parametrize(
    ("message", "paths"),
    [
        ("fix `api/src/a.ts:12`, top.md and [this](web/src).", ["api/src/a.ts", "top.md", "web/src"]),
        *((f"don't break {a}my docs/x.md{b}, it's new", ["my docs/x.md"]) for a, b in ('""', "''", "``", "“”")),
        ('add "my docs/new.md", as "my docs/x.md:3" says', ["my docs/new.md", "my docs/x.md"]),
        ('it says "api/src/a.ts is not top.md" and "my docs"', ["api/src/a.ts", "top.md"]),
        ("api/src/a.ts(3,4): error TS1005", ["api/src/a.ts"]),
        ("add api/src/new.ts and look in test/", ["api/src/new.ts", "test"]),
        ("请看api/src/a.ts的问题 and web\\src", ["api/src/a.ts", "web/src"]),
        ("test the api and/or web, e.g. test/lint / https://x.org/api/src ... in test.", []),
        pytest.param(f"{PASTE}see api/src", ["api/src"], id="after a paste"),
    ],
)
def test_a_typed_path_is_touched_and_not_attached(cwd, message, paths):
    call = in_message(message, cwd)
    assert (relative(call.paths, cwd), call.reads) == (paths, [])


def test_a_paste_is_not_looked_up_word_by_word(cwd, monkeypatch):
    asked = []
    monkeypatch.setattr(os.path, "lexists", asked.append)
    in_message("".join(f"@a{number} b/{number}\n" for number in range(100_000)), cwd)
    assert 0 < len(asked) <= 100
