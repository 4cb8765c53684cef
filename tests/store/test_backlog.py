import pytest

from hookd.store.backlog import MAX_BYTES, Backlog, Lost


def test_it_is_bounded_by_bytes_and_counts_what_it_drops(home):
    backlog, lost, written = Backlog(home.paths, "audit", str), Lost(home.paths, "audit"), []
    for letter in "abcde":
        backlog.add(letter * (MAX_BYTES // 3 - 10))
    with pytest.raises(FileNotFoundError):
        backlog.drain((home.root / "missing/file").write_text)
    assert lost.count() == 5
    backlog.drain(written.append)
    assert ([each[0] for each in written], lost.count()) == (["a", "b", "c"], 2)
