import contextlib
import json

import pytest

from hookd.store.journal.reader import JournalFiles
from hookd.store.journal.writer import Journal
from tests.harness import kiro
from tests.harness.agent import Agent
from tests.harness.commands import BLOCKED
from tests.harness.home import Home, wait_for, write

TOKEN = "ghp_" + "a1B2" * 9


def play(home, *payloads, **options):
    for payload in payloads:
        home.shim(payload, **options)


def written(home):
    return [
        json.loads(line) for line in (home.paths.journal / "work.jsonl").read_bytes().splitlines()
    ]


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_a_turn_and_the_end_of_its_chat(warm, engine):
    edit = kiro.write("src/auth.py", engine)
    with Agent(warm, in_terminal=False) as agent:
        for payload in (
            kiro.start(engine),
            kiro.prompt(f"fix the auth bug with {TOKEN}", engine),
            kiro.shell("make test", engine),
            kiro.ran("make test", 2, "early output\n" + "." * 400 + f"\n{TOKEN} rejected", engine),
            kiro.shell(BLOCKED, engine),
            kiro.after(edit, "ok"),
            kiro.ran("make lint", 0, "output of a success", engine),
            kiro.stop(engine),
        ):
            agent.send(payload)
    wait_for(lambda: len(written(warm)) == 2)
    turn, end = written(warm)
    assert (turn["v"], turn["project"]) == (1, str(warm.project))
    assert turn["prompt"] == "fix the auth bug with [REDACTED]"
    failed, passed = turn["commands"]
    assert (failed["command"], failed["exit_status"], passed["exit_status"]) == ("make test", 2, 0)
    assert failed["duration_ms"] >= 0 and "[REDACTED] rejected" in failed["error"]
    assert turn["files_changed"] == ["src/auth.py"]
    assert [(i["decision"], i["command"]) for i in turn["interventions"]] == [("block", BLOCKED)]
    assert turn["summary"] == "2 commands (1 failed), 1 file changed, 1 guard intervention"
    assert (end["type"], end["turn_count"], end["session_id"]) == ("session", 1, turn["session_id"])
    for absent in (TOKEN, "early output", "output of a success"):
        assert absent.encode() not in warm.stored_bytes()


def test_empty_and_private_chats_leave_nothing(warm):
    play(warm, kiro.start(), kiro.prompt(" "), kiro.stop(), kiro.end())
    secret_chat = (
        kiro.prompt("the merger", session="b"),
        kiro.ran("ls", session="b"),
        kiro.end(session="b"),
    )
    play(warm, *secret_chat, env={"HOOKD_PRIVATE": "1"})
    assert not warm.paths.journal.exists()
    assert b"merger" not in warm.stored_bytes()


def test_an_acknowledged_command_survives_kill_and_a_missing_stop(warm):
    play(warm, kiro.prompt("first"), kiro.ran("one"))
    warm.kill()
    [open_turn] = warm.ctl_json("journal")
    assert (open_turn["commands"][0]["command"], open_turn["complete"]) == ("one", False)

    with warm.without_daemon():
        play(warm, kiro.ran(f"two {TOKEN}"))
    assert TOKEN.encode() not in warm.stored_bytes()
    assert len(warm.ctl_json("journal")[0]["commands"]) == 2

    warm.start()
    play(warm, kiro.ran("one"), kiro.prompt("second"), kiro.end(), kiro.end())
    first, second, end = written(warm)
    assert [c["command"] for c in first["commands"]] == ["one", "two [REDACTED]", "one"]
    assert (second["prompt"], end["turn_count"]) == ("second", 2)


def test_a_chat_that_only_the_fallback_saw_is_closed_later(home):
    with home.without_daemon(), Agent(home, in_terminal=False) as agent:
        agent.send(kiro.prompt("unseen", "v1"))
    home.start()
    home.rpc("reload")
    assert [entry["type"] for entry in written(home)] == ["turn", "session"]


def test_an_agent_may_report_its_work_at_the_end(warm):
    work = {"commands": ["make", "make test"], "outcomes": [0, 1], "summary": "Built it"}
    warm.rpc("dispatch", trigger="WorkComplete", session_id="s", **work)
    [turn] = written(warm)
    assert (turn["summary"], [c["exit_status"] for c in turn["commands"]]) == ("Built it", [0, 1])


def test_daily_markdown_keeps_text_as_text_and_forget_reaches_it(warm):
    warm.configure("hooks: {work_capture: {format: markdown, markdown_path: ~/vault}}")
    play(warm, kiro.prompt("<img> [x](y)\n# hunter2"), kiro.ran("echo `date`"), kiro.stop())
    [day] = (warm.root / "vault").iterdir()
    assert "> \\<img\\> \\[x\\](y) \\# hunter2\n" in day.read_text()
    assert "- `` echo `date` ``\n" in day.read_text()
    write(day, day.read_text() + "my own note\n")
    warm.ctl("journal", "forget", "hunter2")
    assert day.read_text() == "my own note\n"


def test_markdown_gets_each_entry_once_whatever_a_kill_interrupts(warm):
    warm.configure("hooks: {work_capture: {format: markdown, markdown_path: ~/vault}}")
    play(warm, kiro.prompt("exported"), kiro.stop())
    warm.kill()
    # As a daemon leaves it that dies between writing entries and exporting the last of them.
    files = JournalFiles(warm.paths, warm.paths.journal / "work.jsonl")
    write(files.markdown_due, f"{written(warm)[0]['id']}\n")
    with warm.without_daemon():
        play(warm, kiro.prompt("left behind"), kiro.stop())
    with contextlib.closing(Journal(files, lambda _: None)) as journal:
        journal.rotate_bytes = 1
        journal.catch_up()
    warm.start()
    warm.rpc("reload")
    days = "".join(path.read_text() for path in (warm.root / "vault").iterdir())
    assert (days.count("> exported"), days.count("> left behind")) == (1, 1)


def test_the_destination_is_a_setting_and_its_failure_loses_nothing(warm):
    blocker = write(warm.root / "logs", "in the way")
    warm.configure("hooks: {work_capture: {destination: ~/logs}}")
    play(warm, kiro.prompt("kept"), kiro.stop())
    assert "journal failed" in warm.rpc("status")["problems"][0]
    blocker.unlink()
    warm.rpc("reload")
    assert "kept" in (warm.root / "logs/work.jsonl").read_text()


def test_the_recap_is_off_until_asked_for(warm):
    play(warm, kiro.prompt("port the importer"), kiro.stop())
    assert warm.shim(kiro.start(session="b")).stdout == ""
    warm.configure("hooks: {work_capture: {recap: true}}")
    assert "port the importer" in warm.shim(kiro.start(session="c")).stdout
    assert warm.shim(kiro.start(session="d", cwd=str(warm.root / "other"))).stdout == ""


@pytest.mark.parametrize("daemon_runs", [True, False])
def test_forget_reaches_every_copy(warm, daemon_runs):
    warm.configure("hooks: {work_capture: {rotate_bytes: 1000}}")
    for number in range(6):
        play(warm, kiro.prompt("fix the swordfish bug" if number % 2 else "other"), kiro.stop())
    play(warm, kiro.prompt("fix the Swordfish login"))
    if not daemon_runs:
        warm.kill()
    assert warm.ctl("journal", "forget").returncode == 2
    assert "Forgot 4 entries" in warm.ctl("journal", "forget", "swordfish").stdout
    assert b"swordfish" not in warm.stored_bytes().lower()
    play(warm, kiro.prompt("later"), kiro.stop())
    assert [entry["prompt"] for entry in warm.ctl_json("journal")] == ["other"] * 3 + ["later"]


@pytest.fixture(scope="module")
def worked():
    """A journal over several files, with its daemon gone."""
    with Home() as home:
        home.configure("hooks: {work_capture: {rotate_bytes: 1000}}")
        home.start()
        shop = {"session": "shop-1", "cwd": str(home.root / "shop")}
        play(
            home,
            kiro.prompt("run the Migration [bold]\x1b[2J"),
            kiro.ran("migrate", 1, "a.*b"),
            kiro.stop(),
        )
        play(home, kiro.prompt("ok"), kiro.ran("migrate"), kiro.stop(), kiro.end())
        play(
            home,
            kiro.prompt("café \u2028 menu", **shop),
            kiro.after(kiro.write("m.md", **shop), ""),
        )
        home.kill()
        yield home


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ((), 4),
        (("--since", "yesterday"), 4),
        (("--until", "2020-01-01"), 0),
        (("--project", "shop"), 1),
        (("--project", "."), 3),
        (("--failed",), 1),
        (("--limit", "2"), 2),
        (("search", "migrat"), 2),
        (("search", "migrat", "--failed"), 1),
        (("--failed", "search", "migrat"), 1),
        (("search", "a.*b"), 1),
        (("search", ".*"), 1),
        (("search", "CAFÉ"), 1),
        (("search", "prompt"), 0),
        (("show", "chat"), 3),
    ],
)
def test_queries(worked, arguments, count):
    assert len(worked.ctl_json("journal", *arguments)) == count


def test_output_for_people(worked):
    listing = worked.ctl("journal", env={"TZ": "Etc/GMT-14"}).stdout
    assert "[bold]\\x1b[2J" in listing and listing != worked.ctl("journal").stdout
    assert "$ migrate  (exit 1)" in worked.ctl("journal", "show", "chat-1").stdout
    report = worked.ctl("journal", "report").stdout
    assert (
        "### app\n\n- run the Migration" in report and "- 2 turns, 2 commands (1 failed)" in report
    )
    assert "- Changed `m.md`" in report and "\x1b" not in report
    assert worked.ctl("journal", "show", "nobody").returncode == 1


def test_the_files_of_kiros_other_tools_are_journalled_without_undo(warm):
    warm.configure("hooks: {undo: {enabled: false}}")
    calls = (
        kiro.tool("smart_relocate", {"sourcePath": "old.py", "destinationPath": "new.py"}),
        kiro.tool("code", {"operation": "pattern_rewrite", "file_path": "a.py", "dry_run": False}),
        kiro.tool("code", {"operation": "pattern_search", "file_path": "read.py"}),
    )
    for call in calls:
        play(warm, call, kiro.after(call, "ok"))
    play(warm, kiro.stop())
    assert set(warm.ctl_json("journal")[0]["files_changed"]) == {"old.py", "new.py", "a.py"}


@pytest.mark.parametrize(
    ("host", "engine", "text"),
    [
        ("kiro", "v1", "I deny this tool request. Ask a follow up question clarifying the action"),
        ("kiro", "v3", "Please approve K7M2Q3"),
        ("claude", "v3", "<task-notification>\n<summary>Build the docs</summary>"),
    ],
)
def test_a_prompt_that_sets_no_task_continues_the_turn_before(warm, host, engine, text):
    for prompt, command in (("fix the auth bug", "make"), (text, "make test")):
        turn = kiro.prompt(prompt, engine), kiro.ran(command, engine=engine), kiro.stop(engine)
        for payload in turn:
            warm.shim(payload, "--host", host)
    first, second = warm.ctl_json("journal")
    assert (first["turn"], first["prompt"]) == (second["turn"], "fix the auth bug")
    assert second["commands"][0]["command"] == "make test"
    assert "(continued)" in warm.ctl("journal").stdout
    assert text[:20].encode() not in warm.stored_bytes()
    (chat,) = warm.ctl_json("sessions")
    assert (chat["title"], chat["turns"]) == ("Fixing auth bug", 1)
