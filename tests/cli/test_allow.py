"""`hookctl allow` and `pause`, between a real shim and daemon. No command is run."""

import json
import time

import pytest

from hookd.cli.allow import propose
from hookd.errors import HookdError
from hookd.store import audit, pause
from hookd.store.approvals import Approvals
from hookd.store.audit.stops import last_stop
from hookd.support import timestamps
from tests.harness import kiro
from tests.harness.home import wait_for, write

DOWN = "docker compose down -v"
LAST = "allow", "--last", "--yes"


def decide(home, command, **keys):
    return kiro.decision(home.shim(kiro.shell(command, **keys)))


def stop(home, command, rule, minutes_ago=0, **keys):
    """A record as the last release wrote it, with no remedies."""
    keys = {"cwd": str(home.project), "tier": "confirm", "decision": "ask", "tool": "shell"} | keys
    when = timestamps.iso(time.time() - 60 * minutes_ago)
    return audit.Record(
        id=command, timestamp=when, session_id="a", command=command, rule=rule, **keys
    )


def test_a_false_alarm_ends_with_one_command_and_comes_back_with_another(warm, ctl):
    original = "# mine\nhooks:\n  undo:\n    enabled: false  # for now\n"
    dotfile = write(warm.root / "dotfiles/hooks.yaml", original)
    dotfile.chmod(0o640)
    warm.paths.settings.parent.mkdir(exist_ok=True)
    warm.paths.settings.symlink_to(dotfile)
    (other := warm.root / "other").joinpath(".git").mkdir(parents=True)

    assert "`hookctl allow --last`" in warm.shim(kiro.shell(DOWN)).stderr
    assert decide(warm, "git stash drop; git push -f", cwd=str(other), session="b") == "ask"
    refusal = warm.shim(kiro.shell("hookctl allow --last --yes")).stderr
    assert "self.allow" in refusal
    assert "false alarm" not in refusal
    assert "needs --yes" in ctl("allow", "--last", code=2)
    assert dotfile.read_text() == original

    assert f"in {warm.project}:\n  {DOWN}" in ctl(*LAST)
    assert decide(warm, "docker compose down --volumes") == "allow"
    assert decide(warm, DOWN, cwd=str(other), session="b") == "ask"
    assert "allowed already" in ctl(*LAST)
    entry = {"rule": "container.down-volumes", "command": DOWN, "project": "~/app"}
    assert json.loads(ctl("allow", "--json")) == [{"number": 1, "kind": "rules"} | entry]
    assert [each.read_text() for each in warm.paths.install_backups.iterdir()] == [original]

    ctl(*LAST, "--everywhere")
    assert decide(warm, DOWN, cwd=str(other), session="b") == "allow"
    ctl("allow", "--remove", "2")
    ctl("allow", "--remove", "1")
    assert decide(warm, DOWN) == "ask"
    assert (dotfile.read_text(), dotfile.stat().st_mode & 0o777) == (original, 0o640)
    assert warm.paths.settings.is_symlink()


def test_calls_that_the_log_does_not_hold_whole(warm, ctl):
    secret = "Hunter2x9Qz"
    calls = [
        kiro.shell(f"mysql -p{secret} -e 'DROP TABLE a'"),
        kiro.shell(f"echo {'a ' * 3000}; {DOWN}"),
        kiro.tool("execute_bash", {"command": "terraform destroy", "cwd": "dev"}),
        kiro.write(warm.root / ".zshrc"),
        kiro.tool("@github/delete_repository", {"repo": "old", "password": secret}),
        kiro.shell(DOWN, cwd=str(warm.root), session="in no project"),
    ]
    for call in calls:
        assert kiro.decision(warm.shim(call)) == "ask"
        propose(warm.paths, list(audit.read(warm.paths))[-1]).save()
        assert kiro.decision(warm.shim(call)) == "allow"
    assert decide(warm, "terraform destroy") == "ask"
    assert secret not in warm.paths.settings.read_text() + ctl("audit", "--json")


def test_losses_behind_another_question_are_allowed_with_it(home, ctl):
    home.configure("hooks: {undo: {exclude: ['*.bin']}}")
    for name in ("a.bin", "b.bin", "c.bin"):
        write(home.project / name, name)
    (home.project / ".git").rmdir()
    home.run(["git", "init"])
    home.start()
    home.shim(kiro.prompt("tidy up"))
    wait_for(lambda: decide(home, "rm c.bin") == "ask")
    assert decide(home, f"{DOWN} && rm a.bin b.bin") == "ask"
    ctl(*LAST)
    assert decide(home, f"{DOWN} && rm a.bin b.bin") == "allow"
    assert decide(home, "rm c.bin") == "ask"


@pytest.mark.parametrize(
    ("command", "rule", "tier", "reason"),
    [
        ("ls", "plugin:house", "confirm", "the plugin house"),
        ("hookctl undo -y", "self.undo", "confirm", "protects hookd"),
        (f"{DOWN}; hookctl undo -y", "container.down-volumes", "confirm", "protects hookd"),
        ("rm -rf ~", "files.wipe", "block", "lifts only what asks"),
        ("git push -f …", "git.push-force", "confirm", "does not tell"),
    ],
)
def test_what_cannot_be_allowed_is_said_plainly(home, command, rule, tier, reason):
    with pytest.raises(HookdError, match=reason):
        propose(home.paths, stop(home, command, rule, tier=tier))
    assert not home.paths.settings.exists()


def test_an_older_record_is_judged_again_and_a_broken_file_is_left_alone(home, ctl):
    with pytest.raises(HookdError, match="no call has been stopped"):
        ctl(*LAST)
    audit.spool_record(home.paths, stop(home, DOWN, "container.down-volumes"))
    proposal = propose(home.paths, last_stop(home.paths, lambda _: True))
    home.configure("hooks: [")
    with pytest.raises(HookdError, match=r"mend the settings first: .*hooks\.yaml:"):
        proposal.save()
    assert home.paths.settings.read_text() == "hooks: ["
    home.paths.settings.unlink()
    ctl(*LAST)
    assert ctl("check", DOWN).startswith("pass")


@pytest.mark.parametrize(("minutes_ago", "found"), [(30, "here"), (90, "there")])
def test_the_last_stop_is_this_projects_only_while_it_is_recent(home, minutes_ago, found):
    log, first = audit.AuditLog(home.paths), stop(home, "old", "a", 100, answer="declined")
    for record in (stop(home, "here", "a", minutes_ago), stop(home, "there", "a", cwd="/"), first):
        log.append(record)
    assert last_stop(home.paths, lambda each: each.cwd != "/").command == found


@pytest.mark.parametrize(("minutes_ago", "is_offered"), [(30, True), (90, False)])
def test_a_stop_that_nothing_lifts_does_not_hide_a_recent_one(home, ctl, minutes_ago, is_offered):
    log = audit.AuditLog(home.paths)
    log.append(stop(home, DOWN, "container.down-volumes", minutes_ago))
    log.append(stop(home, "git stash drop", "git.stash-drop", 3, cwd="/"))
    log.append(stop(home, "hookctl undo -y", "self.undo", 2))
    log.append(stop(home, "hookctl stop", "self.control", 1, tier="block", decision="block"))
    if is_offered:
        assert "Nothing can allow the last stop, by self.control" in ctl(*LAST)
        assert DOWN in home.paths.settings.read_text()
    else:
        with pytest.raises(HookdError, match="protects hookd"):
            ctl(*LAST)


def test_an_allowance_holds_in_every_worktree(home, ctl):
    (home.project / ".git").rmdir()
    home.run(["git", "init"])
    home.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-ma"])
    first, second = home.root / "first", home.project / "trees/second"
    for tree in (first, second):
        home.run(["git", "worktree", "add", str(tree)])
    home.start()
    assert decide(home, "terraform -chdir=dev destroy", cwd=str(first)) == "ask"
    assert "other worktrees" in ctl(*LAST)
    assert json.loads(ctl("allow", "--json"))[0]["project"] == "~/app"
    for tree in map(str, (first, second, home.project)):
        assert decide(home, "terraform -chdir=dev destroy", cwd=tree, session=tree) == "allow"
        assert decide(home, "terraform destroy", cwd=tree, session=tree) == "ask"


def test_allowing_a_call_withdraws_its_code_and_no_other(warm, ctl):
    mcp = "@github/delete_repository"
    for call in (kiro.shell("git stash drop"), kiro.tool(mcp, {"repo": "kept"})):
        warm.shim(call)
    for call in (kiro.shell(DOWN), kiro.tool(mcp, {"repo": "a"}), kiro.write(warm.root / ".zshrc")):
        warm.shim(call)
        warm.shim(call)
        assert len(Approvals(warm.paths).waiting()) == 3
        ctl(*LAST)
        assert len(Approvals(warm.paths).waiting()) == 2


def test_a_chat_no_longer_waits_once_its_call_is_allowed(warm, ctl):
    def state():
        return json.loads(ctl("sessions", "--json"))[0]["state"]

    warm.shim(kiro.shell(DOWN))
    wait_for(lambda: state() == "waiting")
    ctl(*LAST)
    wait_for(lambda: state() != "waiting")


def test_a_pause_lifts_only_the_guards_questions(home, ctl):
    asks = json.dumps({"hookSpecificOutput": {"permissionDecision": "ask"}})
    script = write(home.root / "ask.sh", f"grep -q podman && echo '{asks}'; true")
    home.configure(f"plugins: {{hooks: [{{event: PreToolUse, command: sh {script}}}]}}")
    assert "1h30m" in ctl("pause", "1h30m")
    assert 5000 < home.ctl_json("status")["pause_seconds_left"] <= 5400
    with home.without_daemon():
        assert decide(home, DOWN) == "allow"
    home.start()
    stopped = "rm -rf ~", f"{DOWN}; hookctl undo -y", "podman compose down -v"
    assert [decide(home, each) for each in (DOWN, *stopped)] == ["allow", "block", "ask", "ask"]
    records = sorted(audit.read(home.paths), key=lambda each: each.timestamp)
    assert [each.paused for each in records] == [True, True, False, False, False]
    assert (records[1].tier, records[1].rule) == ("confirm", "container.down-volumes")
    assert records[3].rule == "self.undo"
    assert "paused: " in ctl("status")
    assert "paused" in ctl("check", DOWN, code=1)
    ctl("resume")
    assert decide(home, DOWN) == "ask"


@pytest.mark.parametrize(
    ("clock", "uptime", "left"),
    [(100, 100, 500), (601, 601, 0), (-9000, 100, 500), (-9000, 601, 0), (601, 1, 0), (9, -9, 0)],
)
def test_a_pause_never_outlasts_either_clock(home, monkeypatch, clock, uptime, left):
    for wall, up in ((0, 0), (clock, uptime)):
        monkeypatch.setattr(time, "time", lambda wall=wall: 1e9 + wall)
        monkeypatch.setattr(pause, "uptime", lambda up=up: 5000 + up)
        if not home.paths.pause.exists():
            pause.begin(home.paths, 600)
    assert pause.seconds_left(home.paths) == left


@pytest.mark.parametrize("duration", ["10", "0m", "9h", "soon", "1h30"])
def test_a_bad_duration_pauses_nothing(home, ctl, duration):
    ctl("pause", duration, code=2)
    assert pause.seconds_left(home.paths) == 0
