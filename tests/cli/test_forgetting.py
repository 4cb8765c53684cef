import json

import pytest

from tests.harness import kiro, undo
from tests.harness.agent import Agent
from tests.harness.commands import CONFIRMED
from tests.harness.home import write
from tests.harness.undo import git, repository


def titles(home):
    return {chat["session_id"]: chat["title"] for chat in home.rpc("sessions")}


@pytest.mark.parametrize("daemon_runs", [True, False])
def test_a_title_goes_with_its_prompt_and_what_stays_is_told(warm, ctl, daemon_runs):
    warm.shim(kiro.prompt("fix the swordfish bug", session="asked"))
    warm.shim(kiro.prompt("fix the swordfish bug", session="ended"))
    warm.shim(kiro.end(session="ended"))
    warm.shim(kiro.prompt("add a login page", session="other"))
    refusal = warm.shim(kiro.shell(f"{CONFIRMED} # the swordfish bug", session="asked"))
    assert "approve" in refusal.stderr
    if not daemon_runs:
        warm.kill()

    assert "audit log still has" in ctl("journal", "forget", "the swordfish", "--dry-run")
    said = ctl("journal", "forget", "the swordfish")

    assert "The audit log still has this in 1 encrypted record" in said
    assert "still in" not in said
    assert b"swordfish" not in warm.stored_bytes()
    if daemon_runs:
        assert titles(warm) == {"asked": "app", "other": "Adding login page"}
    else:
        assert b"Adding login page" in warm.stored_bytes()


def test_the_tab_is_retitled_whatever_selects_the_chat(warm, ctl):
    with Agent(warm) as agent:
        for selection in (("--project", "app"), ("--since", "1h"), ("--session", "chat")):
            agent.send(kiro.prompt("fix the swordfish bug"))
            assert agent.title() == "● Fixing swordfish bug"
            assert "audit" not in ctl("journal", "forget", *selection)
            assert agent.title() == "● app"
            assert b"swordfish" not in warm.stored_bytes()


def test_a_title_goes_even_if_the_journal_never_had_its_prompt(warm, ctl):
    warm.shim(kiro.prompt("fix the swordfish bug"), env={"HOOKD_PRIVATE": "1"})
    ctl("journal", "forget", "swordfish", code=1)
    assert titles(warm) == {"chat-1": "app"}


def test_a_spooled_turn_does_not_reach_markdown_after_it_is_forgotten(warm, ctl):
    warm.configure("hooks: {work_capture: {format: markdown, markdown_path: ~/vault}}")
    warm.rpc("reload")
    for id, kind, text in (("a", "prompt", "the swordfish bug"), ("b", "stop", "")):
        step = {"type": "step", "v": 1, "id": id, "timestamp": "2026-01-01T00:00:00.000Z"}
        step |= {"session_id": "s", "host": "kiro", "project": "/", "kind": kind, "text": text}
        write(warm.paths.journal / ".spool" / f"{id}.json", json.dumps(step))
    assert "Forgot 1 entry" in ctl("journal", "forget", "swordfish")
    warm.shim(kiro.prompt("later"))
    warm.shim(kiro.stop())
    notes = "".join(day.read_text() for day in (warm.root / "vault").iterdir())
    assert "later" in notes and "swordfish" not in notes


def test_a_file_that_forget_does_not_edit_is_named(home, ctl):
    notes = write(home.paths.plugin_data / "notes" / "seen.txt", 'the "Swordfish" bug\n')
    assert f"still in {notes}" in ctl("journal", "forget", '"swordfish"', code=1)
    assert notes.exists()


def test_a_repository_is_forgotten_with_its_deleted_work_trees(warm, ctl):
    repository(shop := warm.root / "shop", {"a": "1"})
    git(shop, "worktree", "add", "-q", tree := warm.root / "wip")
    agent = undo.Agent(warm, cwd=tree)
    with agent.turn("rename the invoices"):
        warm.shim(kiro.shell(f"{CONFIRMED}-invoices", **agent.keys))
    tree.rename(warm.root / "elsewhere")
    assert "Forgot" in ctl("journal", "forget", "--project", "shop", "--yes")
    assert b"invoices" not in warm.stored_bytes()
