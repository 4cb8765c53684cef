import pytest

from hookd.config import Settings
from hookd.dispatch.configuration import load_configuration
from tests.harness.home import REPOSITORY

SAMPLE = """\
# réglages
hooks:
  security_validator:
    strict_mode: true
  telos_auto_update:
    backup_retention: 10
"""


def load(home, content):
    home.configure(content)
    return load_configuration(home.paths)


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.encode("latin-1"),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace(" ", "\xa0"),
        SAMPLE.replace("true", "yes"),
        SAMPLE.replace("true", "On"),
        SAMPLE.replace("true", '"true"'),
        SAMPLE.replace("10", '"10"'),
        SAMPLE.replace("10", "010"),
        SAMPLE.replace("10", "10.0"),
        f"---\n{SAMPLE}  work_capture:\n---\n",
    ],
)
def test_files_as_people_save_them(home, saved):
    source = load(home, saved)
    hooks = source.current.settings.hooks
    assert source.error == ""
    assert (hooks.security_validator.strict_mode, hooks.telos_auto_update.backup_retention) == (
        True,
        10,
    )


def test_a_no_break_space_is_layout_before_a_value_and_text_within_it(home):
    source = load(home, "private_folders:\n  -\xa0~/my\xa0notes\n")
    assert source.current.settings.private_folders == ("~/my\xa0notes",)


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "hooks:\n", (REPOSITORY / "hookd/install/hooks.yaml").read_text()]
)
def test_files_that_mean_the_defaults(home, text):
    source = load(home, text)
    assert (source.error, source.current.settings) == ("", Settings())


@pytest.mark.parametrize("security", ["security:\n  enabled: no", "security.enabled: false"])
def test_the_old_flat_keys(home, security):
    flat = "telos_path: ~/t/\nbackup_path: ~/b\njournal_path: ~/j\nlog_path: ~/logs/\n"
    settings = load(home, f"{flat}{security}\n{SAMPLE}").current.settings
    paths = home.paths
    assert settings.telos_folder(paths) == home.root / "t"
    assert settings.backup_folder(paths) == home.root / "b"
    assert settings.journal_file(paths) == home.root / "j/work.jsonl"
    assert settings.log_file(paths) == home.root / "logs/hookd.log"
    guard = settings.hooks.security_validator
    assert (guard.enabled, guard.strict_mode) == (False, True)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("hoks: {}", ":1: hoks: unknown key; did you mean `hooks`?"),
        (
            SAMPLE.replace("true", "maybe"),
            ":4: hooks.security_validator.strict_mode: expected true",
        ),
        (SAMPLE.replace("10", "-1"), ":6: hooks.telos_auto_update.backup_retention: must be at"),
        (SAMPLE.replace("10", "2026-13-45"), "expected a whole number"),
        (SAMPLE + "  security_validator: {}", ":7: hooks.security_validator: also set on line 3"),
        ("hooks:\n\tload_context: {}", ":2: not valid YAML"),
        ("hooks:\n\tload_context: {}", "indent with spaces"),
        (f"```yaml\n{SAMPLE}```\n", "remove the ``` lines"),
        ("hooks: [a]", ":1: hooks: expected `key: value`"),
        ('private_folders: ["\\bsudo"]', "private_folders[0]: holds a control character"),
        ('private_folders: ["\\d"]', "'single quotes'"),
        ("hooks:\n security_validator:\n  patterns:\n   alert:\n   - a\n   - '('", ":6: "),
        ("telos_path: a\nhooks: {load_context: {telos_path: b}}", "telos_path: also set on line 2"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: " + "[" * 40 + "]" * 40, "nested over 32 levels"),
        (b"\0\1\2\3\xff" * 9, "not a text file"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_mistake_is_named_and_the_defaults_stay(home, text, complaint):
    source = load(home, text)
    assert source.error.startswith(str(home.paths.settings))
    assert complaint in source.error
    assert source.current.settings == Settings()
