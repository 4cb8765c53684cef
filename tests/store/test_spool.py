import time

from hookd.store.spool import Spool


def test_records_keep_their_order_when_the_clock_is_set_back(tmp_path, monkeypatch):
    spool = Spool(tmp_path / "spool")
    for now, record in ((2000, b"first"), (1000, b"second"), (1000, b"third")):
        monkeypatch.setattr(time, "time_ns", lambda now=now: now)
        spool.put(record)
    assert [record for _, record in spool] == [b"first", b"second", b"third"]
