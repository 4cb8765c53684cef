"""What a turn did and what came of it, through the shim and on real repositories."""

import itertools
import json

import pytest

from hookd.store.journal.entries import Turn
from hookd.store.journal.reader import JournalFiles, read
from hookd.store.journal.selection import Selection
from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED
from tests.harness.home import wait_for, write
from tests.harness.undo import Agent, git, let_the_clock_tick, repository

TOKEN = "ghp_" + "a1B2" * 9
LINK = "https://github.com/acme/shop/pull/12"
numbers = itertools.count()


class Chat(Agent):
    """With a folder of its own."""

    def __init__(self, home, host="kiro", folder=None):
        self.id, self.host = f"chat-{next(numbers)}-", host
        self.folder = folder or home.root / self.id
        self.folder.mkdir(exist_ok=True)
        super().__init__(home, self.id, self.folder)

    def play(self, *payloads):
        for payload in payloads:
            self.home.shim(
                payload | {"session_id": self.id, "cwd": str(self.folder)}, "--host", self.host
            )

    def turns(self):
        files = JournalFiles(self.home.paths, self.home.paths.journal / "work.jsonl")
        return [e for e in read(files) if isinstance(e, Turn) and e.session_id == self.id]

    def commit(self, subject, *options):
        git(self.folder, "commit", "-q", "--allow-empty", "-m", subject, *options)


@pytest.fixture
def chat(shared):
    chat = Chat(shared)
    repository(chat.folder, {"a.txt": "1\n2\n3\n", "b.txt": "x\ny\n"})
    return chat


def bash(command):
    return kiro.tool("Bash", {"command": command})


QUERY = kiro.tool("mcp__db__query", {"sql": "select 1"})
READ = kiro.tool("Read", {"file_path": "a.txt"})
MAKE, STOP, NEXT = bash("make"), kiro.stop(), kiro.prompt("something else")
FAILURE = {"hook_event_name": "PostToolUseFailure", "error": "stopped"}
ASKS = {"hook_event_name": "PermissionRequest"}


@pytest.mark.parametrize(
    ("host", "payloads", "summary"),
    [
        ("claude", [STOP], "No tools used"),
        ("claude", [QUERY, kiro.after(QUERY, "1"), STOP], "Used mcp__db__query"),
        ("claude", [QUERY, QUERY | FAILURE, QUERY, kiro.after(QUERY, "1"), READ, STOP],
         "Used mcp__db__query (2 calls, 1 failed)"),
        ("claude", [QUERY, NEXT], "Used mcp__db__query (interrupted)"),
        ("claude", [*[READ, kiro.after(READ, "")] * 3, NEXT], "Used Read (3 calls)"),
        ("claude", [MAKE, NEXT], "1 command (1 interrupted)"),
        ("claude", [MAKE, kiro.end()], "1 command (1 interrupted)"),
        ("claude", [MAKE, MAKE | FAILURE | {"is_interrupt": True}, STOP],
         "1 command (1 interrupted)"),
        ("claude", [MAKE, kiro.after(MAKE, {"interrupted": True}), STOP],
         "1 command (1 interrupted)"),
        ("claude", [MAKE, MAKE | FAILURE | {"is_interrupt": False}, STOP], "1 command (1 failed)"),
        ("claude", [MAKE, MAKE | ASKS, NEXT], "1 command (1 interrupted or declined)"),
        ("claude", [MAKE, MAKE | ASKS, kiro.after(MAKE, {}), STOP], "1 command"),
        ("claude", [MAKE, STOP], "1 command (1 not reported back)"),
        ("claude", [MAKE, bash("ls"), NEXT], "2 commands (1 not reported back, 1 interrupted)"),
        ("claude", [bash(BLOCKED), NEXT], "1 guard intervention"),
        ("claude", [bash(CONFIRMED), NEXT], "1 guard intervention"),
        ("kiro", [kiro.shell("make"), NEXT], "1 command (1 interrupted or declined)"),
    ],
)  # fmt: skip
def test_the_summary_is_true_of_every_call(shared, host, payloads, summary):
    chat = Chat(shared, host)
    chat.play(kiro.prompt("look into it"), *payloads)
    assert chat.turns()[0].summary == summary


def test_a_read_costs_no_write_once_its_turn_shows_a_tool(shared):
    chat, pending = Chat(shared, "claude"), shared.paths.journal / ".open-turns"
    chat.play(kiro.prompt("look"), MAKE, kiro.after(MAKE, {}), *[READ, kiro.after(READ, "")] * 5)
    own = [line for line in pending.read_text().splitlines() if chat.id in line]
    assert "".join(own).count('"Read"') <= 1  # housekeeping may have come by
    chat.play(STOP)
    assert [(use.name, use.calls) for use in chat.turns()[0].tools] == [("Read", 5)]


def test_calls_and_commits_outlast_a_crash_and_come_through_the_fallback(warm):
    chat = Chat(warm)
    repository(chat.folder, {"a.txt": "1\n"})
    chat.play(kiro.prompt("release it"), kiro.shell("./release.sh"))
    wait_for(lambda: chat.turns()[0].summary == "1 command (1 running or interrupted)")
    warm.kill()
    chat.commit("Release 2.0")
    with warm.without_daemon():
        chat.play(kiro.ran("./release.sh"), kiro.shell("make"))
    chat.commit("The user's own")
    warm.start()
    chat.play(NEXT)
    turn = chat.turns()[0]
    states = [(each.command, each.unfinished) for each in turn.commands]
    assert (states, turn.commits) == ([("./release.sh", ""), ("make", "unclear")], ("Release 2.0",))


def test_commits_are_those_that_the_turns_calls_made(chat):
    chat.commit("Before the turn")
    with chat.turn():
        with chat.running("./ship.sh"):
            chat.commit(f"Rotate {TOKEN}\n\nThe body")
            chat.commit("Fix the crat")
        chat.commit("While the agent thought")
        with chat.running("git commit -qF message.txt"):
            chat.commit("Add tetss")
        with chat.running("git commit --amend"):
            chat.commit("Add tests", "--amend")
        chat.play(kiro.shell("git commit -m Refused"), kiro.ran("git commit -m Refused", 1))
        listing = "git log --grep commit --format='[main %h] %s'"
        chat.play(kiro.shell(listing), kiro.ran(listing, 0, "[main 1a2b3c4] Listed"))
    [turn] = chat.turns()
    assert turn.commits == ("Rotate [REDACTED]", "Fix the crat", "Add tests")
    assert turn.summary.startswith('Committed "Rotate [REDACTED]" and 2 more, 5 commands')


def test_an_interrupted_command_keeps_its_commit_and_not_the_users(chat):
    chat.play(kiro.prompt("ship it"), kiro.shell("git commit -m 'Fix the cart' && make"))
    chat.commit("Fix the cart")
    chat.commit("The user's own")
    chat.play(NEXT, STOP)
    assert [turn.commits for turn in chat.turns()] == [("Fix the cart",), ()]


def test_a_commit_goes_to_one_chat_whatever_repository_it_is_in(chat):
    other = Chat(chat.home)
    with chat.one_step("make test"), other.one_step(f"git -C {chat.folder} commit -q"):
        chat.commit("From next door")
    assert (chat.turns()[0].commits, other.turns()[0].commits) == ((), ("From next door",))


def test_lines_are_the_turns_net_change(chat):
    with chat.turn():
        with chat.running():
            write(chat.folder / "a.txt", "1\ndraft\n3\n")
            write(chat.folder / "logo.png", "\0\n\n")
            (chat.folder / "b.txt").rename(chat.folder / "c.txt")
        let_the_clock_tick()
        write(chat.folder / "mine.txt", "the user's\n")
        let_the_clock_tick()
        with chat.running():
            write(chat.folder / "a.txt", "1\ntwo\n3\n4\n")
    with chat.one_step():
        write(chat.folder / "dump.sql", "row\n" * 300_000)
    counted, too_large = chat.turns()
    assert (counted.lines_added, counted.lines_removed) == (2, 1)
    assert counted.summary == "+2 -1 lines in 4 files, 2 commands"
    assert (too_large.files_changed, too_large.lines_added) == (("dump.sql",), None)


def test_outcomes_are_redacted_found_exported_and_forgotten(warm, ctl):
    warm.configure("hooks: {work_capture: {format: markdown, markdown_path: ~/vault}}")
    chat, create = Chat(warm), "gh pr create --fill"
    repository(chat.folder, {"a.txt": "1\n"})
    for word in ("swordfish", "pull/12", "marlin"):
        chat.prompt()
        with chat.running():
            chat.commit("Drop the swordfish")
        reply = f"The marlin used {TOKEN}. " + "More. " * 500
        chat.play(
            kiro.shell(create), kiro.ran(create, 0, LINK), kiro.stop(assistant_response=reply)
        )
        [turn] = json.loads(ctl("journal", word, "--json"))
        assert turn["pull_requests"] == [LINK] and len(turn["reply"]) <= 400
        assert turn["summary"].startswith('Committed "Drop the swordfish", opened pull request #12')
        day = "".join(path.read_text() for path in (warm.root / "vault").iterdir())
        assert f"- committed: Drop the swordfish\n- opened <{LINK}>\n" in day
        assert "- replied: The marlin used \\[REDACTED\\]." in day
        assert word in ctl("journal", word) and TOKEN.encode() not in warm.stored_bytes()
        ctl("journal", "forget", word)
        assert word not in "".join(path.read_text() for path in warm.paths.journal.glob("*"))
        assert chat.turns() == []


def test_forget_reaches_a_commit_of_a_turn_that_is_still_open(chat):
    chat.prompt()
    with chat.running():
        chat.commit("Drop the halibut")
    assert chat.home.rpc("journal.forget", text="halibut") == {"forgotten": 1}
    assert "halibut" not in (chat.home.paths.journal / ".open-turns").read_text()


def test_a_private_chat_leaves_no_outcome(chat):
    create = "git commit -m merger && gh pr create"
    output = "[main 1a2b3c4] merger\nhttps://github.com/acme/merger/pull/1"
    for payload in (
        kiro.shell(create, **chat.keys),
        kiro.ran(create, 0, output, **chat.keys),
        kiro.tool("mcp_merger_list", {}, **chat.keys),
        kiro.stop(assistant_response="The merger", **chat.keys),
        kiro.end(assistant_response="The merger", **chat.keys),
    ):
        chat.home.shim(payload, env={"HOOKD_PRIVATE": "1"})
    assert chat.turns() == [] and b"merger" not in chat.home.stored_bytes()


def test_a_deleted_worktrees_turn_stays_its_repositorys(chat):
    linked = Chat(chat.home, folder=chat.home.root / "linked")
    git(chat.folder, "worktree", "add", "-q", linked.folder)
    with linked.turn():
        with linked.running():
            linked.commit("In the worktree")
        git(chat.folder, "worktree", "remove", linked.folder)
    [turn] = linked.turns()
    assert (turn.repository, turn.commits) == (str(chat.folder), ("In the worktree",))
    assert all(Selection(project=each)(turn) for each in (chat.id, str(chat.folder), "linked"))
