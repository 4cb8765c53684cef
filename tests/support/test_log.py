import json
import shutil
import stat

from hookd.support import log


def test_the_log_rotates_stays_private_and_outlives_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_LOG_BYTES", 1000)
    path, own = tmp_path / "state" / "hookd.log", log._Log()
    own.write_to(path)
    for number in range(100):
        own.info("counted", number=number)
    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in path.parent.iterdir()}
    assert modes == dict.fromkeys(("hookd.log", "hookd.log.1", "hookd.log.2"), 0o600)
    assert json.loads(path.read_text().splitlines()[-1])["number"] == 99

    shutil.rmtree(path.parent)
    own.warning("again", reason="password=hunter2x")
    assert json.loads(path.read_text())["reason"] == "password=[REDACTED]"


def test_a_log_that_cannot_be_written_says_nothing(capsys):
    own = log._Log()
    own.write_to(log.Path("/dev/null/hookd.log"))
    own.error("lost")
    assert capsys.readouterr() == ("", "")
