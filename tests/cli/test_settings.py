import sys

import pytest

from hookd.cli.settings import in_force, settings_of
from hookd.dispatch.configuration import load_configuration
from tests.harness.home import write

SOUND = "idle_minutes: 5\n"
BAD_RULE = "idle_minutes: 7\nhooks: {security_validator: {patterns: {blocked: ['(']}}}\n"
INCLUDING = "hooks: {security_validator: {include: [team.yaml]}}\n"


@pytest.mark.parametrize("accepted", [None, SOUND, INCLUDING])
@pytest.mark.parametrize("saved", [None, "", SOUND, "idle_minutes: 9\n", BAD_RULE, INCLUDING, "["])
def test_they_are_those_in_force_with_the_same_warnings(home, capsys, accepted, saved):
    paths = home.paths
    write(paths.settings.with_name("team.yaml"), "protect: [notes]\nenabled: false\n")
    if accepted:
        home.configure(accepted)
        load_configuration(paths, remember=True)
        paths.settings.unlink()
    if saved is not None:
        home.configure(saved)
    assert (settings_of(paths), capsys.readouterr()) == (
        in_force(paths).settings,
        capsys.readouterr(),
    )


@pytest.mark.parametrize("command", ["changes", "journal", "telos log"])
def test_no_guard_is_loaded_for_settings_that_the_daemon_has_accepted(home, command):
    home.configure(SOUND)
    load_configuration(home.paths, remember=True)
    done = home.run([sys.executable, "-X", "importtime", home.bin / "hookctl", *command.split()])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "hookd.cli.settings" in loaded
    assert "hookd.guard" not in loaded
