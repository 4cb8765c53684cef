import json

import pytest

from tests.harness import kiro, plugins


@pytest.mark.parametrize("flags", [[], ["--python"]])
def test_a_new_plugin_works_and_is_never_overwritten(home, flags):
    assert home.ctl("plugins", "new", "mine", *flags).returncode == 0
    done = home.ctl("plugins", "test", "--command", "echo forbidden-example")
    assert done.returncode == 1
    assert '"tool_name": "Bash"' in done.stdout and "reason: This plugin forbids" in done.stdout
    assert "exists already" in home.ctl("plugins", "new", "mine").stderr
    assert home.daemons() == []


def test_an_agents_payload_can_be_tried(home):
    plugins.hook(home, "true", name="a", matcher="Write")
    plugins.hook(home, "true", name="b", matcher="Bash")
    payload = json.dumps(kiro.write("x", "v1")).encode()
    done = home.ctl("plugins", "test", "--payload", "-", "--json", input=payload)
    assert [hook["matched"] for hook in json.loads(done.stdout)["hooks"]] == [True, False]


def test_the_list_shows_failures_and_mistakes_with_or_without_a_daemon(home):
    plugins.hook(home, r"printf 'oh\033[2J' >&2; exit 1", name="a")
    plugins.hook(home, "true", name="b", match_pattern="(")
    done = home.ctl("plugins")
    assert done.returncode == 1 and "Problem: " in done.stdout
    home.start()
    home.shim(kiro.shell("ls"))
    assert r"exited with 1: oh\x1b[2J" in home.ctl("plugins").stdout
    (hook,) = home.ctl_json("plugins")["hooks"]
    assert (hook["runs"], hook["failures"]) == (1, 1) and hook["p50_ms"] > 0
