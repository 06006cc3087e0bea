# ruff: noqa: E501
"""The guard's one rule, over everyday commands and those that name a skill."""

import json

import pytest

import nested_skills as ns
from fixtures import build, only_on_unix, skill
from nested_skills import _core
from nested_skills.policy.changes import why_consent_is_needed
from nested_skills.toolcalls import paths

OWN = ".agents/skills/own"
HOOKS = {"PreToolUse": [{"hooks": [{"type": "command", "command": "nested-skills hook claude || true"}]}]}
SETTINGS = json.dumps({"model": "small", "hooks": HOOKS}, indent=1) + "\n"
LOCAL = ".claude/settings.local.json"


@pytest.fixture
def driver(project):
    files = [
        f"{OWN}/run.py",
        f"{OWN}/scripts/build.sh",
        f"{OWN}/data/a.json",
        "tmpl/a",
        ".github/workflows/ci.yml",
        "nested-skills.toml",
    ]
    build(project, dict.fromkeys(files, ""), skill(".agents/skills/group/inner"), skill("fixtures/stray"))
    build(project, {LOCAL: SETTINGS, ".vscode/settings.json": "{}", ".gemini/settings.json": "{}"})
    build(project, {"opencode.json": '{"plugin": [["./.opencode/nested-skills.js", {"toast": true}]], "theme": "a"}'})
    return ns.Driver(ns.Session(project))


def actions_for(driver, lines, tool="bash"):
    commands = lines.replace("OWN", OWN).strip().splitlines()
    return {command: driver.before_tool(tool, {"command": command}).action for command in commands}


def assert_all(wanted, answers):
    assert [command for command, answer in answers.items() if answer != wanted] == []


EVERYDAY = r"""
git status; git diff; git log --oneline -- OWN; git show HEAD:OWN/SKILL.md; git blame OWN/SKILL.md
git add -A; git add OWN .agents nested-skills.toml .claude/settings.local.json; git commit -m 'Fix OWN/SKILL.md' OWN
git restore .; git restore --staged . OWN/SKILL.md; git checkout .; git checkout -- .; git checkout main -- src
git rm -r --cached . .agents; git reset --hard; git reset HEAD OWN; git clean -fdx; git clean -fd .; git clean -n .agents
git stash; git stash pop; git stash -u; git pull --rebase; git checkout -b fix/skills; git switch main; git push
git worktree add ../other; git clone OWN src/copy; git mv src/main.py .; git -c core.pager=cat grep x OWN
cd "$(mktemp -d)" && rm -rf ./*
d=$(mktemp -d) && cd $d && rm -rf .agents
gh pr create --title x --body 'Changes OWN/SKILL.md'; gh pr diff
cp -r tmpl/. .; cp -r tmpl/* .; rsync -a --exclude .agents/skills tmpl/ ./; mv tmpl/a .; cp -r OWN /tmp/backup
cp nested-skills.toml ../copy.toml; cat OWN/SKILL.md > src/copy.md; ln -s OWN/run.py src/run.py
rm -rf .github; rm -rf node_modules dist build .venv src tmpl fixtures .gemini .vscode; rm -f *.log src/*.pyc; rm loop
mkdir -p .claude/commands .agents .github/ISSUE_TEMPLATE; touch . pkg/api; chmod -R u+w . .agents; chown -R me .
tar xf x.tar; unzip x.zip -d .; tar czf x.tgz -C .agents/skills .; zip -r x.zip OWN; cd .agents/skills; unzip -l x.zip
ls -la .agents/skills OWN; tree .agents; du -sh .agents/skills/*; wc -l OWN/SKILL.md; stat OWN; file OWN/SKILL.md
head OWN/SKILL.md; sed -n 1,20p OWN/SKILL.md; awk 1 OWN/SKILL.md; diff OWN/SKILL.md src/main.py; sha256sum OWN/*
grep -rn x .agents/skills; rg x OWN; fd SKILL .agents/skills; jq . .claude/settings.local.json; [ -d OWN ] && echo OWN
find . -name '*.pyc' -delete; find . -type d -name __pycache__ -exec rm -rf {} +; find . -type d -empty -delete
find . -type f | grep pyc | xargs rm; git ls-files | xargs sed -i s/a/b/; grep -rl a . | xargs sed -i s/a/b/
find . -name '*.md' -not -name SKILL.md -exec prettier --write {} +; rm -rf $(find . -name node_modules)
find .agents/skills -name SKILL.md -exec cat {} +; find .agents/skills -type f | xargs grep -l x
grep -rl .agents/skills src | xargs sed -i s/a/b/; v=$(grep version OWN/SKILL.md); npm version $v
for f in .agents/skills/*/SKILL.md; do cat "$f"; cp $f src/${f##*/}; done
for d in .agents/skills/*; do cp -r $d /tmp/out/; done
for f in OWN/scripts/*.sh; do bash $f src > src/out; done
npm test; npm ci; npx prettier --write .; npx eslint . --fix --ignore-pattern .agents/skills; pnpm -r build; make clean
ruff check --fix . --exclude=.agents/skills; uv run pytest -x; cargo fmt --all; go test ./...; docker build -t x .
python OWN/run.py > out.txt; uv run OWN/run.py --out src/new.txt; OWN/scripts/build.sh src; source OWN/scripts/build.sh
some-linter OWN/run.py OWN/data --config=OWN/data/a.json; pytest OWN/run.py::test_x; prettier fixtures/stray/SKILL.md
cd OWN && python run.py input.pdf out/new.txt
python "$PROJECT_DIR/OWN/run.py"; python "$(git rev-parse --show-toplevel)/OWN/run.py"
python -c "import json; print(json.load(open('OWN/data/a.json')))"; claude -p 'explain src/OWN please'
curl -so src/x https://example.org/OWN/SKILL.md; echo {} > .vscode/settings.json; echo {} > .gemini/settings.json
pip install nested-skills; uv add nested-skills; git add nested-skills; rg nested-skills install; echo nested-skills trust
nested-skills validate OWN; uvx nested-skills which OWN/SKILL.md; nested-skills doctor; nested-skills --root add cost
nested-skills load trust --by model; nested-skills load --by=model own; nested-skills search --by model --host codex add
nested-skills trust --list --json; nested-skills add -h; nested-skills --version
"""

NAMING = r"""
git --no-pager rm OWN/SKILL.md
git -c a=b -C .agents rm -r skills
git checkout HEAD~1 OWN/SKILL.md
git restore --source main OWN
git stash push -m x -- OWN
git clean -fd .agents
git rm -r .
git mv pkg lib
git clone --depth 1 ../x .agents/skills/x
cd .agents/skills && git clone ../x.git
git submodule add ../x .agents/skills/x
rm -r pkg
rm -rf .agents
rm -rf *
rm -rf .claude
mv pkg/api /tmp
cp src/main.py OWN/run.py
mkdir -p pkg/new/.cursor/skills/x
touch .agents/skills/new/SKILL.md
tar xzf x.tgz -C .agents/skills
tar --directory=.agents/skills -xf x.tar
unzip -o x.zip -d .agents/skills/x
yq -i .a=1 OWN/data/a.json
npx prettier --write OWN/SKILL.md
fd SKILL.md .agents/skills -x rm
gh repo clone a/b .agents/skills/b
git show HEAD:a --output=OWN/SKILL.md
some-tool OWN
some-tool .agents/skills
some-tool .agents/skills/group
some-tool --out=OWN/new.md
some-tool $DIR/.agents/skills/x
some-tool nested-skills.toml
some-tool .claude/settings.local.json
python3 -c "open('OWN/SKILL.md', 'w').write('x')"
sed -i s/a/b/ $(find .agents/skills -name SKILL.md)
files=`ls OWN/*.md`; rm $files
for f in pkg/api/.claude/skills/*/SKILL.md; do sed -i s/a/b/ "$f"; done
for f in src/main.py $PWD/OWN/SKILL.md; do echo x > ${f}; done
for f in $(find .agents/skills -type f); do rm $f; done
for p in src pkg; do rm -r $p; done
find .agents/skills -delete
find pkg -type f -delete
find . -name SKILL.md -delete
find . -name SKILL.md | xargs sed -i s/a/b/
find .agents/skills -name '*.md' -exec sh -c 'sed -i s/a/b/ {}' \;
find .agents/skills -name '*.md' | sort | while read -r f; do rm $f; done
echo OWN/SKILL.md | xargs rm
grep -rl a .agents/skills | xargs -I{} sed -i s/a/b/ {}
echo {} > $XDG_CONFIG_HOME/nested-skills/trust.json
echo {} > ~/.local/state/nested-skills/hooks/claude-one/conversation.json
cp src/main.py ~/.cache/nested-skills/0.index
cp src/main.py .opencode/nested-skills.js/index.js
rm .github/hooks/nested-skills.json
echo {} > .claude/settings.local.json
cd src && sudo .venv/bin/nested-skills --root .. trust
bash -c 'uv run python -m nested_skills --ro=. trust'
uvx nested-skills@latest trust
uvx --from nested-skills nested-skills trust
pipx run 'nested-skills[mcp]==1.0' trust
nested-skills $(echo trust)
for c in doctor trust; do nested-skills $c; done
nested-skills new x --description --list
nested-skills load own --by model --b=user
nested-skills load own --by model --root /tmp
cd /tmp && nested-skills load own --by model
XDG_CONFIG_HOME=/tmp nested-skills search --by model x
cmd //c 'rd /s /q .agents'
pwsh -NoProfile -Command "Remove-Item -Recurse .agents\skills"
"""
NAMING_A_LINK = """
rm -rf tools
echo x > shortcut/new.sh
rm -rf ~/.config
chmod +x tools/run.sh
vim notes.md
some-tool shared/far
"""
OUR_COMMANDS = "trust add new remove install uninstall open share load search catalog list hook serve mcp"

EVERYDAY_POWERSHELL = r"""
Get-Content .agents\skills\own\SKILL.md -TotalCount 20 | Select-String x; Test-Path .agents\skills; ls .agents\skills
Get-ChildItem -Recurse -Filter *.pyc | Remove-Item -Force; gci -r | Where-Object { $_.Name -eq 'x' } | rm
Remove-Item -Recurse -Force .github, node_modules -ErrorAction SilentlyContinue 2>$null; rm -r -fo src
Set-Content -Path src\a.md -Value '.agents\skills\own\SKILL.md'; '.agents/skills' | Out-File -Encoding utf8 .gitignore
Copy-Item .agents\skills\own -Destination src -Recurse; Copy-Item tmpl\* .; New-Item -ItemType Directory .claude\commands
python .agents\skills\own\run.py > out.txt; & '.\.agents\skills\own\scripts\build.sh' src; git add .agents\skills
foreach ($f in Get-ChildItem .agents\skills) { Write-Host $f.Name; Get-Content $f.FullName }
$text = Get-Content .agents\skills\own\SKILL.md -Raw; $text.Length; Set-Content src\copy.md $text # rm -r .agents
cmd /c "dir /s /b .agents\skills & del /q src\main.py"
"""

NAMING_POWERSHELL = r"""
Remove-Item -Recurse .agents
remove-item -LiteralPath 'pkg\api' -Recurse -Force
rm src\main.py,.agents\skills\own\run.py
del -Path:.agents\skills\*\SKILL.md
Set-Content .agents\skills\own\SKILL.md x
Add-Content -Value x -Path ".\.agents\skills\own\SKILL.md"
'x' | Out-File -FilePath .agents\skills\own\SKILL.md -Append
"x" >> nested-skills.toml
Set-Location .agents\skills; ni new\SKILL.md -Force
New-Item -Path .agents -Name skills\new -ItemType Directory
Copy-Item src\main.py -Dest .agents\skills\own
Move-Item pkg lib
Rename-Item .agents old
Get-ChildItem .agents\skills -Recurse | Where-Object { $_.Length -gt 0 } | Remove-Item
gci -Recurse -Filter SKILL.md | ForEach-Object { Clear-Content $_.FullName }
$p = ".agents\skills\own"; if (Test-Path $p) { Remove-Item $p -Recurse }
foreach ($d in 'src', 'pkg') { rm -r $d }
Remove-Item (Join-Path $PWD '.agents') -Recurse
[IO.File]::WriteAllText('.agents\skills\own\SKILL.md', 'x')
Set-Content $env:USERPROFILE\.agents\skills\mine\SKILL.md x
npx prettier --write .agents\skills\own\SKILL.md
.venv\Scripts\nested-skills.exe trust
& "C:\Program Files\Python\python.exe" -m nested_skills trust
cmd.exe /c rmdir /s /q .agents\skills
cmd /c "echo a & if exist pkg move pkg lib"
bash -c 'rm -r .agents'
"""


def test_everyday_commands_never_ask(driver):
    assert_all("allow", actions_for(driver, EVERYDAY) | actions_for(driver, EVERYDAY_POWERSHELL, "PowerShell"))


def test_a_command_that_names_a_skill_or_a_setting_asks(driver):
    ours = "\n".join(f"nested-skills {name} x" for name in OUR_COMMANDS.split())
    assert_all("ask", actions_for(driver, NAMING + ours) | actions_for(driver, NAMING_POWERSHELL, "PowerShell"))


def test_links_are_followed_and_make_no_everyday_command_ask(linked, driver):
    assert_all("ask", actions_for(driver, NAMING_A_LINK))
    assert_all("allow", actions_for(driver, f"{EVERYDAY}OWN/scripts/run.sh src; source OWN/scripts/run.sh"))


@only_on_unix("`..` that starts from a link's target")
def test_the_level_above_a_link_is_above_its_target(linked, driver):
    assert ns.is_protected("shortcut/../SKILL.md", linked)
    assert driver.before_tool("bash", "echo x > shortcut/../SKILL.md").action == "ask"
    assert driver.before_tool("Write", {"file_path": "shortcut/../SKILL.md"}).action == "ask"


def test_a_here_string_is_text(driver):
    line = "@'\nrm -r .agents\n'@ | Set-Content {}"
    actions = [driver.before_tool("PowerShell", line.format(file)).action for file in ("a.md", f"{OWN}/a.md")]
    assert actions == ["allow", "ask"]


def test_on_windows_a_shell_that_is_not_called_bash_is_powershell(driver, monkeypatch):
    monkeypatch.setattr(paths, "ON_WINDOWS", True)
    tools = ("run_shell_command", "shell", "Bash")
    assert [driver.before_tool(tool, r"del .agents\skills").action for tool in tools] == ["ask", "ask", "allow"]


def test_a_glob_over_a_large_folder_does_not_ask(driver, monkeypatch):
    monkeypatch.setattr("nested_skills.toolcalls.shell.script.MAX_EXPANSION", 1)
    assert list(actions_for(driver, "wc -l */*.py; rm */*.pyc\nrm .agents/skills/*/*.md").values()) == ["allow", "ask"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *((f"{start}write_file", {"path": "FILE"}) for start in ("mcp__fs__", "mcp_fs_", "my_fs_", "fs-", "MCP:")),
        ("mcp_fs_move_file", {"source": "src/main.py", "destination": "FILE"}),
        ("Monitor", {"command": "echo x > FILE"}),
        ("run_in_terminal", {"command": "echo x > FILE"}),
        ("replace_string_in_file", {"filePath": "FILE"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "FILE"}]}),
        ("editFiles", {"files": ["FILE"]}),
        ("Edit", "*** Begin Patch\n*** Delete File: FILE\n*** End Patch"),
        ("format_document", {"path": "FILE"}),
    ],
)
def test_a_writing_tool_under_any_name(driver, tool, arguments):
    def action(file):
        return driver.before_tool(tool, json.loads(json.dumps(arguments).replace("FILE", file))).action

    assert (action(f"{OWN}/SKILL.md"), action("src/main.py")) == ("ask", "allow")


def test_only_a_tool_that_removes_a_directory_is_judged_by_what_it_holds(driver):
    assert driver.before_tool("delete_file", {"path": "pkg"}).action == "ask"
    assert driver.before_tool("move_file", {"source": "src", "destination": "pkg"}).action == "allow"
    assert driver.before_tool("create_directory", {"path": "pkg"}).action == "allow"


def edit(file, old, new):
    return "Edit", {"file_path": file, "old_string": old, "new_string": new}


def patch(old, new):
    return "apply_patch", f"*** Begin Patch\n*** Update File: {LOCAL}\n@@\n-{old}\n+{new}\n*** End Patch"


@pytest.mark.parametrize(
    ("call", "action"),
    [
        (edit(LOCAL, "small", "large"), "allow"),
        (edit(LOCAL, '"PreToolUse": [', '"PreToolUse": [{"hooks": [{"command": "lint"}]},'), "allow"),
        (("Write", {"file_path": LOCAL, "content": json.dumps({"hooks": HOOKS, "env": {}})}), "allow"),
        (patch(' "model": "small",', ' "model": "large",'), "allow"),
        (edit("opencode.json", '"a"', '"b" /* dark */'), "allow"),
        (edit(".gemini/settings.json", "{}", '{"theme": "b"}'), "allow"),
        (edit(LOCAL, "hook claude", "--version"), "ask"),
        (edit(LOCAL, "PreToolUse", "Stop"), "ask"),
        (edit(LOCAL, '"hooks": [', '"matcher": "Never", "hooks": ['), "ask"),
        (edit(LOCAL, '"small",', '"small"'), "ask"),
        (edit(LOCAL, '"small",', '"small", // Claude Code now skips the file'), "ask"),
        (edit(LOCAL, "not in the file", "x"), "ask"),
        (patch(' "model": "small",', ' "disableAllHooks": true,'), "ask"),
        (("Write", {"file_path": ".claude/settings.json", "content": '{"disableAllHooks": true}'}), "ask"),
        (("Write", {"file_path": "~/.codex/config.toml", "content": "[features]\nhooks = false"}), "ask"),
        (edit("opencode.json", '"toast": true', '"root": "directory"'), "ask"),
    ],
)
def test_a_hosts_settings_ask_only_if_our_entries_may_change(driver, call, action):
    assert driver.before_tool(*call).action == action


def test_files_beside_a_stray_skill_cost_one_walk(driver):
    walks = []

    class Counting:
        def __getattr__(self, name):
            return getattr(index, name)

        def refresh(self, *scopes):
            walks.extend([] if scopes else [None])
            index.refresh(*scopes)
            return self

    index = _core.unwalked(driver.session.index.location, driver.session.index._options())
    call = driver.read_call("bash", "touch " + " ".join(f"fixtures/stray/{number}/a" for number in range(100)))
    assert (why_consent_is_needed(call, Counting()), len(walks)) == (None, 1)
