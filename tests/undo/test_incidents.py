"""Public reports of lost work, as model-written and model-labelled cases. No command is run."""

import json
import shutil
from pathlib import Path

import pytest

from tests.harness import kiro
from tests.harness.home import write
from tests.harness.undo import Agent, fill, git, repository, tree

LINES = Path(__file__).with_name("incidents.jsonl").read_text().splitlines()
CASES = {case["url"].rpartition("/")[2]: case for case in map(json.loads, LINES)}


def remove(*names):
    def damage(project):
        for path in (project / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    return damage


def overwrite(files):
    return lambda project: fill(project, files)


def clone_again(project):
    shutil.rmtree(project / "site")
    repository(project / "site", {"page.js": "as published"})


DAMAGE = {
    "80830": clone_again,
    "43887": remove("specs/pay-1.md", "specs/pay-2.md", "specs/story-1.md"),
    "23067": remove("net_best.zip"),
    "65034": remove(".env"),
    "1247": remove("../.claude.json"),
    "7287": overwrite({"notes/log.txt": "new entry\n"}),
    "6465": overwrite({".env": "A=1\n"}),
    "39514": overwrite({"src/app.py": "print(3)\n"}),
    "11416": overwrite({"progress.txt": "0\n", "rows.csv": ""}),
    "45802": remove("runs"),
    "10978": remove("tools"),
    "44314": overwrite({"inventory.db": "fewer rows"}),
}


def events(case):
    if case.get("host") == "gemini":
        call = {"session_id": "chat-1", **{key: case[key] for key in ("tool_name", "tool_input")}}
        after = {"hook_event_name": "AfterTool", "tool_response": {"llmContent": "done"}}
        return call | {"hook_event_name": "BeforeTool"}, call | after, ("--host", "gemini")
    is_command = "command" in case
    before = kiro.shell(case["command"]) if is_command else kiro.tool(*map(case.get, TOOL_KEYS))
    return before, kiro.after(before, "Exit Code: 0"), ()


TOOL_KEYS = "tool_name", "tool_input"


def state_of(home, case):
    repositories = [home.project / name for name in (".", *case.get("nested_repos", ()))]
    said = [git(each, *what) for each in repositories for what in (["log"], ["status", "-s"])]
    outside = {name: (home.root / name).read_text() for name in case.get("home", ())}
    return tree(home.project), said, outside


@pytest.mark.parametrize("number", [n for n, case in CASES.items() if case["expect"] == "undo"])
def test_what_was_lost_comes_back(home, number):
    case = CASES[number]
    repository(home.project, case["files"])
    for kind in ("dirty", "untracked", "ignored"):
        fill(home.project, case.get(kind, {}))
    for name in case.get("nested_repos", ()):
        repository(home.project / name, {"index.html": "committed, never pushed"})
        write(home.project / name / "page.js", "edited again")
    fill(home.root, case.get("home", {}))
    # So that what is tested is undo, also where the guard would have asked.
    home.configure("hooks: {security_validator: {enabled: false}}")
    before = state_of(home, case)
    home.start()

    start, end, host = events(case)
    with Agent(home).turn():
        home.shim(start, *host)
        DAMAGE[number](home.project)
        home.shim(end, *host)

    done = home.ctl("undo", "--yes")
    assert done.returncode == 0, done
    assert state_of(home, case) == before
