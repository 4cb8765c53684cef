"""The table, the report and the choice of days, on a journal that is written out here."""

import itertools
import json
import re

import msgspec
import pytest

from hookd.cli.pleasantry import is_go_on, is_pleasantry
from hookd.service import control
from hookd.service.lock import DaemonLock
from hookd.store.journal.entries import ChatEnd, CommandRun, Turn
from hookd.support import timestamps
from hookd.worktree.git import repository as repository_of
from tests.harness.home import write
from tests.harness.undo import git, repository

numbers = itertools.count(1)
MADE = (CommandRun("make", 0),)


def entry(kind, when="", project="/work/shop", **fields):
    when = when or timestamps.now()
    common = {"timestamp": when, "started": when, "session_id": "chat", "host": "kiro"}
    return kind(id=str(next(numbers)), project=str(project), summary="", **common, **fields)


def turn(prompt, **fields):
    return entry(Turn, prompt=prompt, turn=next(numbers), **fields)


def store(home, *entries):
    lines = (msgspec.json.encode(each).decode() + "\n" for each in entries)
    write(home.paths.journal / "work.jsonl", "".join(lines))


def test_the_table_hides_what_says_nothing_and_the_limit_counts_the_rest(home, ctl):
    store(
        home,
        turn("", commands=MADE),
        turn("", commands=MADE, continued=True),
        turn("yes", commands=MADE),
        turn("why?", reply="Because of the cache."),
        turn("Thanks!"),
        entry(ChatEnd, turn_count=5),
    )
    rows = ctl("journal", "--limit", "4").splitlines()[1:]
    assert [re.split("  +", row)[3] for row in rows] == [
        "(no prompt)",
        "(continued)",
        "yes",
        "why?",
    ]
    assert '"Because of the cache."' in rows[-1]
    assert len(json.loads(ctl("journal", "--json"))) == 6
    assert "(chat ended)" in ctl("journal", "--all") and "Thanks!" in ctl("journal", "thanks")


def test_pleasantries():
    said = "thanks", "Thank you so much!", "ok, that works", "LGTM", "👍", "danke schön", "got it"
    asked = "why?", "fix it", "help me", "/help", "thanks, now the tests", "2", "is it done", ""
    assert [each for each in said + asked if is_pleasantry(each)] == list(said)


def test_prompts_that_only_let_the_work_go_on():
    go_on = "yes", "do it", "try again", "keep going", "the second", "2", "approve K7M2X9", "继续"
    asked = "revert that", "/deploy", "!make", "make it red", "fix the cart", "修复登录错误"
    assert [each for each in go_on + asked if is_go_on(each)] == list(go_on)


def test_the_report_lists_a_request_that_gives_no_title(home, ctl):
    store(
        home,
        turn("/deploy", commands=MADE),
        turn("fix the cart total", reply="That failed."),
        turn("try again", commands=MADE, reply="Fixed."),
        turn("revert that", commands=MADE, reply="Reverted."),
    )
    assert ctl("journal", "report").splitlines()[4:-1] == [
        "- /deploy",
        "- fix the cart total",
        "  - Fixed.",
        "- revert that",
        "  - Reverted.",
    ]


def test_the_report_leads_with_outcomes_under_each_repository(home, ctl):
    shop, old = home.root / "shop", home.root / "shop-old"
    repository(shop, {"a": ""})
    git(shop, "worktree", "add", "-q", old)
    store(
        home,
        turn("fix the cart total", project=old, files_changed=("old.py",), reply="Shall I?"),
        turn("yes", project="/gone", repository=str(shop), commits=("Round *once*",),
             pull_requests=("https://github.com/acme/my_shop/pull/12",), commands=MADE,
             files_changed=("cart.py",), lines_added=10, lines_removed=2,
             reply="## Summary\n\n**Fixed.**\n- one\n- two"),
        turn("ok", project=shop, reply="Anything else?"),
        turn("thanks", project=shop, reply="You are welcome."),
    )  # fmt: skip
    assert ctl("journal", "report", "--project", "shop").splitlines()[2:] == [
        "### shop",
        "",
        "- Committed: Round \\*once\\*",
        "- Opened <https://github.com/acme/my_shop/pull/12>",
        "- Changed `old.py`, `cart.py` (at least +10 -2 lines)",
        "- fix the cart total",
        "  - Fixed.",
        "- 2 turns in 2 work trees, 1 command",
    ]


def test_submodules_and_bare_repositories_are_repositories_of_their_own(home):
    root = home.root
    for name in ("shop", "lib"):
        repository(root / name, {"a": ""})
    git(root / "shop", "-c", "protocol.file.allow=always", "submodule", "add", root / "lib")
    git(root, "clone", "--bare", "shop", "shop.git")
    git(root, "clone", "--bare", "shop", "tidy/.bare")
    for number, (source, expected) in enumerate(
        [("shop/lib", "shop/lib"), ("shop.git", "shop.git"), ("tidy/.bare", "tidy")]
    ):
        git(root / source, "worktree", "add", root / f"tree-{number}")
        assert repository_of(str(root / f"tree-{number}")) == str(root / expected)
    assert repository_of(str(root / "shop/lib")) == str(root / "shop/lib")
    assert repository_of(str(root)) == ""


@pytest.mark.parametrize(
    ("period", "listed", "forgotten"),
    [
        ("--on 2026-03-26", 1, 1),
        ("--since 2026-03-26 --until 2026-03-26", 1, 1),
        ("--until 2026-03-26", 2, 1),
        ("--since 2026-03-25 --until 2026-03-27", 3, 2),
    ],
)
def test_until_takes_in_its_day_except_to_erase_it(home, ctl, period, listed, forgotten):
    store(home, *(turn("work", when=f"2026-03-{day}T12:00:00.000Z") for day in (25, 26, 27)))
    assert len(json.loads(ctl("journal", *period.split(), "--json"))) == listed
    said = ctl("journal", "forget", *period.split(), "--yes")
    assert f"Forgot {forgotten} " in said and ("use --on 2026-03-2" in said) == (listed > forgotten)


def test_forget_refuses_a_limit_that_it_would_not_keep_to(home, ctl):
    store(home, turn("fix the cart"), turn("empty the cart"))
    assert "--limit" in ctl("journal", "--limit", "1", "forget", "cart", "--yes", code=2)
    assert len(json.loads(ctl("journal", "--json"))) == 2


def test_forget_warns_of_broken_settings_once(home, ctl):
    store(home, turn("fix the cart"))
    home.configure("idle_minuts: 5\n")
    assert ctl("journal", "forget", "cart", "--project", "shop").count("idle_minuts") == 1


def test_forget_works_with_stdin_closed(home):
    store(home, turn("fix the cart"))
    done = home.run(["/bin/sh", "-c", '"$0" journal forget cart <&-', home.bin / "hookctl"])
    assert (done.stdout, done.stderr) == ("Forgot 1 entry.\n", "")


def test_forget_waits_for_a_daemon_that_has_the_lock_but_no_longer_listens(home, ctl, monkeypatch):
    store(home, turn("fix the cart"))
    lock, call = DaemonLock(home.paths), control.call
    assert lock.try_to_take()
    monkeypatch.setattr(control, "call", lambda *a, **k: lock.release() or call(*a, **k))
    assert "Forgot 1 entry" in ctl("journal", "forget", "cart")


def test_a_huge_limit_and_an_id_that_is_not_utf8_are_no_bugs(home, ctl):
    store(home, turn("fix the cart"))
    assert "fix the cart" in ctl("journal", "--limit", "9" * 30)
    assert "Nothing matched" in ctl("journal", "forget", "--session", "\udcff", code=1)
