import os
import signal

from tests.harness import kiro
from tests.harness.home import wait_for, write


def blocking(word):
    return f"hooks:\n  security_validator:\n    patterns:\n      blocked: ['^{word}']\n"


def blocks(home, word):
    return home.shim(kiro.shell(word)).returncode == 2


def test_every_way_of_saving_takes_effect(warm):
    path = warm.paths.settings
    warm.configure(blocking("one"))
    assert blocks(warm, "one")

    write(path.with_suffix(".new"), blocking("two")).rename(path)
    assert (blocks(warm, "one"), blocks(warm, "two")) == (False, True)

    target = write(warm.root / "dotfiles" / "hooks.yaml", blocking("three"))
    path.unlink()
    path.symlink_to(target)
    assert blocks(warm, "three")
    write(target.with_suffix(".new"), blocking("four")).rename(target)
    assert blocks(warm, "four")

    path.unlink()
    assert not blocks(warm, "four")


def test_a_save_is_noticed_with_no_event_to_prompt_it(warm):
    warm.configure(blocking("one"))
    assert wait_for(warm.paths.last_good_settings.exists)


def test_a_broken_file_leaves_the_last_good_settings_everywhere(warm):
    warm.configure(blocking("one"))
    assert warm.ctl("reload").returncode == 0
    warm.configure("hooks:\n  security_validator:\n    strict_mod: true\n")

    refused = warm.ctl("reload")
    assert refused.returncode == 1
    assert f"{warm.paths.settings}:3: hooks.security_validator.strict_mod" in refused.stderr
    assert "did you mean `strict_mode`?" in refused.stderr
    assert blocks(warm, "one")
    assert "strict_mod" in warm.ctl("status").stdout
    assert "strict_mod" in warm.shim(kiro.start()).stdout
    assert warm.ctl("config").returncode == 1

    warm.kill()
    with warm.without_daemon():
        assert blocks(warm, "one")
    warm.start()
    assert blocks(warm, "one")

    warm.configure(blocking("two"))
    os.kill(warm.answers(), signal.SIGHUP)
    assert warm.rpc("status")["problems"] == []
    assert warm.shim(kiro.start()).stdout == ""


def test_the_guard_can_be_switched_off(warm):
    warm.configure(blocking("one") + "    enabled: off\n")
    assert not blocks(warm, "one")
