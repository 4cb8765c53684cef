import subprocess
import sys
from functools import partial

import pytest

from hookd.errors import SettingError
from hookd.guard.effects import Access
from hookd.guard.effort import OverQuotaError
from hookd.guard.losses import weigh
from hookd.guard.paths import protected
from hookd.guard.tools.calls import written_call
from tests.guard.conftest import World
from tests.harness.guard import judge, judge_file
from tests.harness.home import write

PROTECT = "protect: [migrations/, '*.lock', /LICENSE, dist/keep.txt, ~/notes, '!migrations/README']"
FILES = """
    db/migrations/001.sql db/seed.sql migrations/README src/app.py src/old.orig web/yarn.lock
    LICENSE src/LICENSE dist/keep.txt node_modules/orm/migrations/1.js .venv/pyvenv.cfg
    .venv/x/migrations/1 db/migrations/__pycache__/a.pyc
"""
DIFF = "--- a/db/migrations/001.sql\n+++ b/db/migrations/001.sql\n@@ -1 +1 @@\n-a\n+b\n"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("protected") / "a [b]")
    for name in FILES.split():
        write(world.project / name, "text")
    write(world.home / "notes/todo.md", "text")
    write(world.home / "code/other/.git/HEAD", "text")
    write(world.project / "tidy.sh", "rm db/migrations/001.sql\n")
    write(world.project / "fix.diff", DIFF)
    (world.project / "link").symlink_to("db/migrations")
    world.configure(PROTECT)
    return world


@pytest.mark.parametrize(
    "command",
    [
        "echo x > db/migrations/001.sql",
        "echo x >> db/migrations/002-new.sql",
        "sed -i s/a/b/ db/migrations/*.sql",
        "cd db && mv migrations/001.sql /tmp/",
        "cp src/app.py db/migrations",
        "rm link/001.sql",
        "rm DB/Migrations/001.sql",
        'rm "db/migrations/$name"',
        "rm -r db",
        "rm -r d*",
        "rm web/*",
        "mv db database",
        "rm -r dist",
        "rm LICENSE",
        "echo x > ~/notes/todo.md",
        "touch ../other/migrations/1.sql",
        "find . -name '*.sql' -delete",
        "grep -rl old . | xargs sed -i s/old/new/",
        "sh tidy.sh",
        "python3 -c \"open('db/migrations/001.sql', 'w')\"",
        "git rm db/migrations/001.sql",
        "git rm -r db",
        "git rm '*.sql'",
        "git -C db mv migrations old",
        "git mv src/app.py db/migrations",
        "git stash push -- web/yarn.lock",
        f"patch -p1 <<E\n{DIFF}E",
        f"git apply <<E\n{DIFF}E",
        "git apply <<E\n--- a/LICENSE\t2020\n+++ /dev/null\nE",
        "git apply <<E\nrename from a b\nrename to migrations/a b\nE",
        "patch -d db -p2 <<E\n--- /dev/null\n+++ b/x/migrations/2.sql\nE",
        "patch -p1 < fix.diff",
        "patch -p1 -i fix.diff",
        "patch LICENSE fix.diff",
        "cat fix.diff | git apply -",
        "git apply -R fix.diff",
    ],
)
def test_a_change_asks(shop, command):
    verdict = shop.judge(command)
    assert (str(verdict.tier), verdict.rule) == ("confirm", "files.protected")


@pytest.mark.parametrize(
    "command",
    ["git restore db/migrations/001.sql", "git checkout v1 -- db", "git checkout LICENSE"],
)
def test_no_weighing_lowers_it(shop, command):
    assert shop.judge(command).firm.rule.id == "files.protected"


@pytest.mark.parametrize(
    "command",
    [
        "cat db/migrations/001.sql",
        "cp db/migrations/001.sql /tmp/",
        "echo x > db/seed.sql",
        "echo x > migrations/README",
        "rm src/LICENSE",
        "rm -r src node_modules .venv db/migrations/__pycache__",
        "rm link",
        "rm db/*.sql",
        "find . -name '*.orig' -delete",
        "find . -name '*.pyc' -delete",
        "find . -name __pycache__ -exec rm -r {} +",
        "tar xf vendor.tar",
        "cp /tmp/a.txt .",
        "git add -A && git commit -m migrations && git pull",
        "git checkout main",
        "git checkout -b migrations",
        "git rm --cached web/yarn.lock",
        "git restore --staged db/migrations",
        "git stash push -m yarn.lock",
        "ssh box rm migrations/1.sql",
        "git apply --check fix.diff",
        "patch --dry-run -p1 < fix.diff",
        "patch src/app.py fix.diff",
        "git apply <<E\n--- a/src/app.py\n+++ b/src/app.py\n+++ b/migrations/1.sql\nE",
        "rm -f .git/index.lock",
    ],
)
def test_the_rest_passes(shop, command):
    assert shop.tier(command) == "pass"


@pytest.mark.parametrize(
    ("command", "name", "rule"),
    [
        ("patch -d ~ -p1 < a.diff", ".kiro/config/hooks.yaml", "self.settings"),
        ("git apply a.diff", ".kiro/config/hooks.yaml", "self.project-settings"),
        ("cd ~ && cat code/shop/a.diff | patch -p1", ".ssh/id_rsa", "secrets.destroy"),
        ("git apply --unsafe-paths --directory ~ a.diff", ".zshrc", "files.startup"),
        ("patch -p1 -i a.diff", "link/.aws/credentials", "secrets.destroy"),
        ("git am a.diff", "src/app.py", ""),
        ("git apply --check a.diff", ".kiro/config/hooks.yaml", ""),
    ],
)
def test_the_files_of_a_diff_meet_every_rule_on_paths(world, command, name, rule):
    write(world.project / "a.diff", f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-a\n+b\n")
    (world.project / "link").symlink_to(world.home)
    assert world.judge(command).rule == rule


def test_a_name_that_is_not_unicode_hides_nothing(shop):
    assert shop.judge(r"rm -rf $'\ud800' ~").rule == "files.wipe"
    assert shop.judge(r"git checkout -- $'\ud800' src").rule == "git.checkout-files"
    assert shop.judge(r"touch db/migrations/$'\udcff'").rule == "files.protected"


def test_a_git_folder_is_protected_by_name_or_with_its_folder(world):
    world.configure("protect: [.git/hooks/, ~/notes]")
    assert world.tier("touch .git/hooks/a") == world.tier("touch ~/notes/.git/a") == "confirm"


def test_file_tools(shop):
    def tier(access, path):
        verdict = judge_file(shop.guard, access, path, str(shop.project))
        return str(weigh(verdict, str(shop.home), 3, None).tier)

    assert tier(Access.WRITE, "db/migrations/001.sql") == tier(Access.DELETE, "db") == "confirm"
    assert tier(Access.READ, "db/migrations/001.sql") == "pass"


def test_the_tier_can_be_changed_and_a_path_allowed(world):
    world.configure("protect: migrations/\ntiers: {files.protected: block}")
    assert world.tier("touch migrations/1") == "block"
    for name in "ab":
        write(world.project / f"src/{name}.lock", "")
    world.configure(f"protect: '*.lock'\nallow: {{paths: {world.project}/src/a.lock}}")
    assert (world.tier("rm src/a.lock"), world.tier("rm -r src")) == ("pass", "confirm")


def test_a_projects_patterns_start_at_its_folder_and_cannot_lift_the_users(world):
    world.configure("protect: [mine]")
    text = "hooks: {security_validator: {protect: [db/schema.sql, '!mine']}}"
    write(world.project / "src/.kiro/config/hooks.yaml", text)
    assert world.tier("touch src/db/schema.sql") == world.tier("touch src/mine") == "confirm"
    assert world.tier("touch db/schema.sql") == "pass"
    from_afar = judge(world.guard, "touch code/shop/src/db/schema.sql", str(world.home))
    assert from_afar.rule == "files.protected"


def test_an_absolute_path_is_protected_also_where_its_link_leads(world):
    (world.home / "disk").mkdir()
    (world.home / "data").symlink_to("disk")
    world.configure(f"protect: {world.home}/data/")
    assert world.tier("touch ~/data/a") == world.tier("touch ~/disk/a") == "confirm"


def test_a_folder_too_large_to_search_asks(shop, monkeypatch):
    monkeypatch.setattr(protected, "_MAX_ENTRIES", 1)
    assert shop.tier("rm -r src") == "confirm"


@pytest.mark.parametrize("pattern", ["''", "'!'", "../other", r"'db\migrations'"])
def test_a_pattern_that_cannot_match_is_refused(world, pattern):
    with pytest.raises(SettingError, match="can never match"):
        world.configure(f"protect: [{pattern}]")


@pytest.mark.parametrize("pattern", ["*a*a*a*b", "*a*/*a*/b", "a/**/a/**/a/**/a/**/b"])
def test_a_pattern_that_could_be_slow_is_refused(world, pattern):
    world.configure("protect: ['**/packages/*/src/**/*.gen.*']")
    with pytest.raises(SettingError, match="too many stars"):
        world.configure(f"protect: ['{pattern}']")


@pytest.mark.parametrize("command", ["ls", "touch db/a"])
def test_reading_and_compiling_fit_in_no_quota(world, command):
    text = "hooks: {security_validator: {protect: [db/]}}"
    write(world.project / ".kiro/config/hooks.yaml", text)
    inspect = partial(world.guard.inspect, written_call(command), str(world.project), {})
    if command != "ls":
        world.judge("ls")
    with pytest.raises(OverQuotaError):
        inspect(250)
    assert inspect(None).tier == inspect(250).tier


def test_pathspec_is_not_loaded_without_need(home):
    code = (
        "import sys; from hookd.dispatch.configuration import *; from tests.harness.guard import *;"
        "judge(load_configuration(Paths()).current.guard, 'touch a', '/tmp');"
        "sys.exit('pathspec' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], env=home.env).returncode == 0
