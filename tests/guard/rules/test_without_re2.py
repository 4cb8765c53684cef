"""Where RE2 has no wheel, hookd is installed without it."""

from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import write


def test_the_shipped_rules_hold_and_the_user_hears_that_their_patterns_do_not(home, ctl):
    write(home.scratch / "musl" / "re2.py", "raise ImportError\n")
    home.env["PYTHONPATH"] = str(home.scratch / "musl")
    home.configure("hooks: {security_validator: {patterns: {blocked: ['^make deploy']}}}")
    home.start()
    assert kiro.decision(home.shim(kiro.shell(BLOCKED))) == "block"
    for said in (home.shim(kiro.start()).stdout, ctl("status")):
        assert "not usable without RE2; add the package google-re2" in said
