"""TELOS in parts: how it is divided, and then how the parts reach real chats."""

import json
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.hosts.dialect import Cap
from hookd.protocol import frame
from hookd.support.timestamps import DAY
from hookd.telos.bookmarks import Bookmarks
from hookd.telos.compose import Page
from hookd.telos.folder import Note
from hookd.telos.series import Series
from tests.harness import kiro, plugins
from tests.harness.home import Home, write

CAP = Cap(3000, "characters")
PRIVATE_FOLDERS = "private_folders: [~/clients]\n"


def lines(word, count):
    return "\n".join(f"- {word} {number:04} is a line of the user's own" for number in range(count))


TELOS = {"MISSION.md": lines("aim", 40), "GOALS.md": lines("goal", 120), "a.md": lines("idea", 50)}
ALL = Counter("\n".join(TELOS.values()).splitlines())


def heard(*texts):
    return Counter(line for text in texts for line in text.splitlines() if line.startswith("- "))


def series(files):
    notes = [Note(name, text, leads=name.isupper()) for name, text in files.items()]
    return Series("/telos", "Title", notes, Page("", files))


def parts_of(files, earlier=(), cap=CAP):
    parts, source = list(earlier), series(files)
    while part := source.part_after([each.marks for each in parts], cap, cap.size):
        assert 0 < cap.measure(part.page.text) <= cap.size
        parts.append(part)
    return parts


line = st.tuples(st.text("aé😀 ", max_size=30), st.sampled_from([1, 1, 1, 150]))
text = st.lists(line.map(lambda drawn: drawn[0] * drawn[1]), max_size=30).map("\n".join)


@settings(max_examples=60)
@given(st.lists(text, min_size=1, max_size=8), st.sampled_from([CAP, Cap(10_000, "bytes")]))
def test_the_parts_add_up_to_each_file_in_its_order(texts, cap):
    files = {f"{number}.md": f"x{each}" for number, each in enumerate(texts)}
    parts = parts_of(files, cap=cap)
    for name, whole in files.items():
        shown = [part.page.shown.get(name, "") for part in parts]
        assert "".join("".join(shown).split()) == "".join(whole.split())
        assert all(piece in part.page.text for piece, part in zip(shown, parts, strict=True))


def test_files_come_whole_and_in_order_and_a_huge_one_holds_up_no_leader():
    sizes = {"MISSION": 40, "GOALS": 400, "PROJECTS": 50, "beliefs": 50, "books": 50}
    parts = parts_of({name: lines(name, count) for name, count in sizes.items()})
    where = {name: [n for n, part in enumerate(parts) if name in part.page.shown] for name in sizes}
    assert (where["MISSION"], where["PROJECTS"], where["GOALS"][0]) == ([0], [1], 0)
    assert (where["beliefs"], where["books"]) == ([len(parts) - 2], [len(parts) - 1])
    assert all(f"part {number}" in part.page.text[:60] for number, part in enumerate(parts, 1))
    assert "=== GOALS (continued) ===" in parts[1].page.text
    assert [part.page.text.endswith("That is all.") for part in parts[-2:]] == [False, True]


def test_after_an_edit_only_the_lines_not_yet_sent_follow():
    first = series({"GOALS": lines("goal", 200)}).first(CAP, CAP.size)
    edited = {"GOALS": "- a new first line\n" + lines("goal", 150), "NEW": "- a new file"}
    texts = [part.page.text for part in parts_of(edited, [first])]
    assert heard(*texts) == heard(*edited.values())
    assert "=== GOALS (edited meanwhile" in texts[1]


@pytest.fixture(scope="module")
def daemon():
    with Home() as home:
        home.start()
        yield home


@pytest.fixture
def home(daemon):
    for name, content in TELOS.items():
        daemon.telos(name, content)
    daemon.configure(PRIVATE_FOLDERS)
    return daemon


def rest(home, chat, **keys):
    """What the chat's next prompts bring."""
    said = []
    while text := home.shim(kiro.prompt("go on", session=chat, **keys)).stdout:
        said.append(text)
    return said


def start(home, chat):
    return home.shim(kiro.start(session=chat)).stdout


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        (PRIVATE_FOLDERS, "`private_folders`"),
        ("hooks: {load_context: {steering: false}}", "`steering` is false"),
        ("", "chat.disableInheritingDefaultResources"),
    ],
)
def test_with_no_steering_the_rest_comes_with_prompts_as_previewed(home, ctl, setting, why):
    home.configure(setting)
    write(home.paths.kiro_hook_file, "{}")
    write(home.paths.kiro_settings, '{"chat.disableInheritingDefaultResources": true}')
    said = [start(home, why), *rest(home, why)]
    assert heard(*said) == ALL and max(map(len, said)) <= CAP.size
    report = json.loads(ctl("context", "--json"))
    assert [report["text"], *report["later_parts"]] == said
    assert {file["state"] for file in report["files"]} == {"whole"}
    assert f"{len(said) - 1} more parts" in (account := ctl("context")) and why in account
    assert rest(home, "one that never started") == []


def test_max_bytes_bounds_all_the_parts_together(home, ctl):
    home.configure(PRIVATE_FOLDERS + "hooks: {load_context: {max_bytes: 5000}}")
    said = [start(home, "bounded"), *rest(home, "bounded")]
    assert 4000 < sum(map(len, heard(*said).elements())) <= 5000
    assert f"[continues in {home.paths.telos}/a.md]" in said[-1]
    assert "cut: no room" in ctl("context")


def test_the_fallback_and_the_next_daemon_carry_on(home):
    said = [start(home, "restart")]
    home.kill()
    with home.without_daemon(), ThreadPoolExecutor() as pool:
        prompts = [kiro.prompt("go on", session="restart")] * 2
        said += [done.stdout for done in pool.map(home.shim, prompts)]
    home.start()
    assert all(said) and heard(*said, *rest(home, "restart")) == ALL
    assert b"goal 0" not in b"".join(map(Path.read_bytes, Bookmarks(home.paths).folder.iterdir()))


def test_a_request_that_is_put_again_gets_the_same_part(home):
    """As when the daemon dies before its answer is out, and the shim turns to the fallback."""

    def ask(request):
        with home.connect() as connection:
            connection.sendall(frame.encode_request(request))
            data = b""
            while not (reply := frame.decode_reply(data)):
                data += connection.recv(1 << 16)
            return reply.stdout

    start(home, "again")
    payload = json.dumps(kiro.prompt("go on", session="again")).encode()
    request = frame.Request(frame.new_id(), (), str(home.project), frame.Environment(), payload)
    assert b"part 2" in ask(request) and b"part 2" in ask(request)
    assert "part 3" in rest(home, "again")[0]


def test_two_registrations_bring_one_part(home):
    said = []
    for event in (kiro.start(session="twins"), *[kiro.prompt("go on", session="twins")] * 5):
        both = [home.shim(event, *via).stdout for via in ((), ("--via", "agent"))]
        assert not all(both)
        said += both
    assert heard(*said) == ALL


def test_a_file_that_turns_private_stops_coming(home):
    start(home, "marked")
    home.telos("a.md", "---\nprivate: true\n---\n" + TELOS["a.md"])
    later = "".join(rest(home, "marked"))
    assert "goal 0119" in later and "idea" not in later


def test_a_chat_that_enters_a_private_folder_gets_no_more_even_when_resumed(home):
    start(home, "moved")
    assert rest(home, "moved", cwd=str(home.root / "clients/acme")) == []
    home.shim(kiro.end(session="moved"))
    assert rest(home, "moved") == []


def test_a_resumed_chat_carries_on_and_a_nested_agent_takes_nothing_from_it(home):
    first = start(home, "parent")
    for event in (kiro.start(session="parent"), kiro.prompt("hi", session="parent")):
        assert home.shim(event, env={"HOOKD_INSIDE_HOOK": "1"}).stdout == ""
    assert home.shim(kiro.start(session="own"), env={"HOOKD_INSIDE_HOOK": "1"}).stdout == first
    home.shim(kiro.end(session="parent"))
    assert heard(first, *rest(home, "parent")) == ALL


def test_after_compaction_it_begins_again(home):
    said = [start(home, "compacted"), *rest(home, "compacted")]
    home.shim(kiro.event("PreCompact", session="compacted"))
    assert rest(home, "compacted") == said


def test_old_records_expire(home):
    start(home, "old")
    bookmarks = Bookmarks(home.paths)
    bookmarks.expire()
    assert bookmarks.has("old")
    for path in bookmarks.folder.iterdir():
        os.utime(path, (time.time() - 40 * DAY,) * 2)
    bookmarks.expire()
    assert not bookmarks.has("old")


def claude(home, name, **keys):
    done = home.shim({"hook_event_name": name, "session_id": "claude", **keys}, "--host", "claude")
    own = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
    return own.get("additionalContext", "")


def test_where_tool_results_take_context_they_bring_parts_but_not_to_a_subagent(home):
    home.telos("a.md", ideas := lines("idea", 400))
    ran = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {}}
    said = [claude(home, "SessionStart")]
    assert claude(home, "PostToolUse", agent_id="helper", **ran) == ""
    said += [claude(home, "PostToolUse", **ran) for _ in range(3)]
    assert heard(*said) == ALL | heard(ideas) and max(map(len, said)) <= 10_000


def test_a_blocked_prompt_loses_nothing_and_other_context_is_never_cut():
    with Home() as home:
        home.telos("GOALS.md", goals := lines("goal", 400))
        command = "grep -q refuse && { echo no >&2; exit 2; }; printf '%02000d' 0"
        plugins.hook(home, command, "UserPromptSubmit")
        plugins.hook(home, """echo '{"continue": false}'""", "PostToolUse", name="halts")
        home.start()
        said = [claude(home, "SessionStart")]
        assert claude(home, "PostToolUse", tool_name="Bash", tool_input={"command": "ls"}) == ""
        assert claude(home, "UserPromptSubmit", prompt="refuse this") == ""
        said += [claude(home, "UserPromptSubmit", prompt="go on") for _ in range(2)]
        assert heard(*said) == heard(goals)
        assert all(each.endswith("0" * 2000) and len(each) <= 10_000 for each in said[1:])
