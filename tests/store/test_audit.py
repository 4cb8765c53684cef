import os
import time

import pytest

from hookd.store import audit
from hookd.store.audit import format, writer
from hookd.support import timestamps
from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import wait_for


def record(number):
    return audit.Record(
        id=str(number), timestamp=timestamps.now(), session_id="s", decision="allow"
    )


def append(paths, *numbers):
    """As a daemon would that starts, writes and stops."""
    log = audit.AuditLog(paths)
    for number in numbers:
        log.append(record(number))
    log.close()


def ids(paths):
    return [int(each.id) for each in audit.read(paths)]


@pytest.fixture
def paths(home):
    append(home.paths, 1, 2, 3, 4)
    return home.paths


def rewrite(paths, change):
    [segment] = format.segments(paths)
    segment.write_bytes(b"".join(change(segment.read_bytes().splitlines(keepends=True))))


def flipped(line):
    return line[:60] + (b"A" if line[60:61] != b"A" else b"B") + line[61:]


TAMPERING = {
    "edit": lambda lines: [lines[0], flipped(lines[1]), *lines[2:]],
    "edit last": lambda lines: [*lines[:3], flipped(lines[3])],
    "remove first": lambda lines: lines[1:],
    "remove middle": lambda lines: [lines[0], *lines[2:]],
    "remove last": lambda lines: lines[:3],
    "remove all": lambda lines: [],
    "swap": lambda lines: [lines[0], lines[2], lines[1], lines[3]],
    "repeat": lambda lines: [*lines, lines[3]],
    "insert": lambda lines: [lines[0], b"rubbish\n", *lines[1:]],
    "garble last": lambda lines: [*lines[:3], b"rubbish\n"],
    "pose as a tear": lambda lines: [*lines[:2], lines[2][:30]],
}


@pytest.mark.parametrize("change", TAMPERING.values(), ids=TAMPERING)
def test_tampering_shows_and_later_records_do_not_hide_it(paths, change):
    assert audit.verify(paths).problems == []
    rewrite(paths, change)
    assert audit.verify(paths).problems
    append(paths, 5)
    assert audit.verify(paths).problems


def test_removing_the_head_with_the_last_records_shows(paths):
    rewrite(paths, lambda lines: lines[:2])
    paths.audit_head.unlink()
    assert audit.verify(paths).problems
    append(paths, 5)
    assert audit.verify(paths).problems


@pytest.mark.parametrize(
    ("tear", "left"),
    [
        (lambda lines: [*lines, lines[0][:40]], [1, 2, 3, 4]),
        (lambda lines: [*lines[:3], lines[3][:40]], [1, 2, 3]),
    ],
)
def test_a_torn_last_record_costs_only_itself(paths, tear, left):
    rewrite(paths, tear)
    assert audit.verify(paths).problems == []
    append(paths, 5)
    result = audit.verify(paths)
    assert (result.problems, len(result.notes), ids(paths)) == ([], 1, [*left, 5])


def test_a_missing_key_destroys_nothing(paths):
    key = paths.audit_key.read_bytes()
    paths.audit_key.unlink()
    append(paths, 5)
    assert ids(paths) == [5]
    assert "4 records need the key" in audit.verify(paths).problems[0]
    paths.audit_key.with_suffix(".key.old").write_bytes(key)
    assert (ids(paths), audit.verify(paths).problems) == ([1, 2, 3, 4, 5], [])


def test_a_running_daemon_puts_a_deleted_key_back(paths):
    log = audit.AuditLog(paths)
    log.append(record(5))
    paths.audit_key.unlink()
    log.check()
    log.close()
    assert ids(paths) == [1, 2, 3, 4, 5]


def test_rotation_and_retention_keep_the_chain_verifiable(home, monkeypatch):
    monkeypatch.setattr(writer, "SEGMENT_BYTES", 700)
    paths = home.paths
    append(paths, *range(1, 9))
    segments = format.segments(paths)
    assert len(segments) == 4
    for segment, days in zip(segments, (400, -91), strict=False):  # the first under a wrong clock
        os.utime(segment, (time.time() + days * timestamps.DAY,) * 2)
    log = audit.AuditLog(paths)
    log.prune(time.time() - 90 * timestamps.DAY)
    log.close()
    assert (ids(paths), audit.verify(paths).problems) == ([5, 6, 7, 8], [])
    segments[2].unlink()
    assert audit.verify(paths).problems


def test_a_decision_that_both_the_daemon_and_the_fallback_recorded_counts_once(home, paths):
    for number in (4, 5):
        audit.spool_record(paths, record(number))
    assert ids(paths) == [1, 2, 3, 4, 5]
    home.start()
    wait_for(lambda: not list(format.spool(paths)))
    assert (ids(paths), audit.verify(paths).records) == ([1, 2, 3, 4, 5], 5)


def test_every_decision_is_recorded_and_can_be_filtered(home):
    home.configure("hooks: {work_capture: {enabled: false}}")  # the journal is plain text
    with home.without_daemon():
        home.shim(kiro.shell(BLOCKED, session="down"))
    assert BLOCKED.encode() not in home.stored_bytes()
    home.start()
    home.rpc("reload")
    for command in (f"{HARMLESS} --password hunter2", ALERTED, CONFIRMED):
        home.shim(kiro.shell(command))
    home.shim(b"rubbish")

    def tiers(*options):
        return [each["tier"] for each in home.ctl_json("audit", *options)]

    records = home.ctl_json("audit")
    assert tiers() == ["block", "pass", "alert", "confirm", "pass"]
    assert [each["fallback"] for each in records] == [True, False, False, False, False]
    assert records[1]["command"] == f"{HARMLESS} --password [REDACTED]"
    assert tiers("--tier", "alert") == ["alert"]
    assert tiers("--tier", "not-inspected") == ["pass"]
    assert tiers("--rule", records[3]["rule"]) == ["confirm"]
    assert tiers("--session", "down", "--since", "1h") == ["block"]
    assert tiers("--until", "yesterday") == []
    assert "not inspected" in home.ctl("audit").stdout
    assert home.ctl("audit", "--since", "soon").returncode == 2
    assert b"apt-get" not in home.stored_bytes()

    assert home.ctl("audit", "--verify").returncode == 0
    rewrite(home.paths, lambda lines: lines[:-1])
    assert home.ctl("audit", "--verify").returncode == 1


def test_an_unwritable_log_does_not_stop_the_guard_and_catches_up_later(warm):
    warm.paths.audit.write_text("in the way")
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    assert "audit log" in warm.rpc("status")["problems"][0]
    warm.paths.audit.unlink()
    warm.rpc("reload")
    assert [each.tier for each in audit.read(warm.paths)] == ["block"]
    assert warm.rpc("status")["problems"] == []
