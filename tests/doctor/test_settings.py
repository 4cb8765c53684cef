from hookd.dispatch.configuration import load_configuration
from hookd.doctor import settings
from hookd.doctor.setup import Setup
from hookd.store.problems import Problems
from tests.harness.home import write


def findings(home):
    setup = Setup(home.paths, load_configuration(home.paths), [], str(home.project))
    return [each for each in settings.files(setup) if each.level != "ok"]


def test_a_project_file_with_an_ignored_key_is_said_to_apply(home):
    path = home.project / ".kiro/config/hooks.yaml"
    write(path, "hooks: {security_validator: {enabled: no, include: a.yaml}}")
    [found] = findings(home)
    assert "ignored: enabled; `include` is ignored" in found.message
    assert "other rules apply" in found.fix
    write(path, "hooks: [")
    [found] = findings(home)
    assert "keeps those rules" in found.fix


def test_includes_are_checked(home):
    write(home.root / "team.yaml", "enabled: no")
    home.configure("hooks: {security_validator: {include: [~/team.yaml, ~/gone.yaml]}}")
    missing, ignored = findings(home)
    assert (missing.level, ignored.level) == ("problem", "note")
    assert "gone.yaml" in missing.message and "the rest of your settings apply" in missing.fix
    assert ignored.message.endswith("ignored: enabled")


def test_unguarded_calls_get_a_fix_that_clears_them(home):
    Problems(home.paths).note_unguarded("no answer")
    setup = Setup(home.paths, load_configuration(home.paths), [], str(home.project))
    [found] = settings.recorded_failures(setup, None)
    assert found.fix == f"read the causes in {home.paths.unguarded}, then delete it"
    home.paths.unguarded.unlink()
    assert not list(settings.recorded_failures(setup, None))
