"""What a command runs from the disk. The scripts are only ever read."""

import json
import os
import re

import pytest

from hookd.events import Tier
from hookd.guard import disk
from hookd.guard.effects import Access
from hookd.guard.effort import OverQuotaError
from tests.guard.conftest import World
from tests.harness.home import write
from tests.harness.undo import fill, let_the_clock_tick, repository

WIPE = "rm -rf ~"
TASKS = f"""#!/bin/sh
set -eu
nuke() {{ {WIPE}; }}
case "${{1:-help}}" in
  test|lint) pytest ;;
  reset) nuke ;;
  *) echo usage ;;
esac
"""
FLAGS = f"""
CLEAN=0
while [ $# -gt 0 ]; do
  case $1 in --clean) CLEAN=1 ;; --help) echo usage; exit 0 ;; esac
  shift
done
if [ "$CLEAN" = 1 ]; then {WIPE}; fi
if [[ -n "${{PURGE:-}}" ]]; then dropdb shop; fi
"""
GETOPTS = f"while getopts vc o; do case $o in c) {WIPE} ;; v) set -x ;; esac; done"
MAKEFILE = """
DATA := $(HOME)/data
OUT ?= build
.PHONY: all
all: app
include more.mk
app: ; @echo built
clean:
\t-$(RM) -r $(OUT)
ifeq ($(DEEP),1)
\tdropdb shop
endif
purge: clean # all of it
\t@rm -rf \\
\t  $(DATA)
fresh: purge all
again:
\t$(MAKE) purge
shell:
\tfor d in ~; do rm -rf $$d; done
"""
CLI = """
import argparse, os, shutil

def unused():
    helper()

def helper():
    shutil.rmtree("/srv/shop")

def reset(args):
    os.system("dropdb shop")

parser = argparse.ArgumentParser()
parser.add_argument("--wipe-all", action="store_true")
parser.add_subparsers().add_parser("reset").set_defaults(run=reset)
args = parser.parse_args()
if args.wipe_all:
    shutil.rmtree("/srv/shop")
elif args.command == "purge":
    shutil.rmtree("/srv/shop")
"""
JUSTFILE = """
data := "~/data"
alias p := purge

build:
    cargo build

purge: build
    @rm -rf {{ data }}

clear folder='target': (say folder)
    rm -rf {{folder}}

say what:
    echo {{what}}

snake:
    #!/usr/bin/env python3
    import shutil
    shutil.rmtree("/srv/shop")
"""
SCRIPTS = {
    "test": "jest",
    "clean": "rimraf",
    "prerelease": "git push --force",
    "release": "echo done",
    "all": "run-s test wipe:*",
    "wipe:db": "node tools/wipe.js",
    "loop": "npm run loop",
}
FILES = {
    "wipe.sh": f"#!/bin/bash\n{WIPE}\n",
    "lib.sh": f"tidy() {{ {WIPE}; }}\nTARGET=/srv/shop\n",
    "tools/outer.sh": '. "$(dirname "$0")/../lib.sh"\ntidy\n',
    "tools/up.sh": 'cd "$(dirname "$0")/.." && rm -rf "$1"\n',
    "tools/wipe.js": "require('fs').rmSync(__dirname + '/..', {recursive: true})\n",
    "tools/wipe": "#!/usr/bin/env python3\nimport shutil\nshutil.rmtree('/srv/shop')\n",
    "tools/own.py": "import os, shutil\nshutil.rmtree(os.path.dirname(__file__))\n",
    "wipe.py": "import subprocess\nsubprocess.run(['dropdb', 'shop'])\n",
    "notes.txt": f"{WIPE}\n",
    "cli.py": CLI,
    "server.js": "app.post('/reset', () => {\n  fs.rmSync('/srv/shop', {recursive: true})\n})\n",
    "packages/a/package.json": json.dumps({"scripts": {"wipe": WIPE}}),
    "run.sh": TASKS,
    "flags.sh": FLAGS,
    "getopts.sh": GETOPTS,
    "os.sh": f'OS=$(uname); if [ "$OS" = Linux ]; then {WIPE}; fi',
    "needs.sh": '[ -z "$DATABASE_URL" ] && exit 1\ndropdb shop',
    "Makefile": MAKEFILE,
    "more.mk": "drop:\n\tdropdb shop\n",
    "justfile": JUSTFILE,
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "reset.sql": "-- from scratch\nDROP TABLE users;\n",
    "report.sql": "SELECT 'DROP TABLE users';\n",
    "drop.js": "db.dropDatabase()\n",
    "shop.db": "",
}
STOPPED = """
    bash wipe.sh | ./wipe.sh | sh < wipe.sh | source wipe.sh | sudo -u pat sh wipe.sh
    cd src && ../wipe.sh | cp wipe.sh /tmp/a.sh && sh /tmp/a.sh | echo ls >> wipe.sh; sh wipe.sh
    ssh host bash < wipe.sh | . ./lib.sh && tidy | . ./lib.sh; rm -r $TARGET | sh tools/outer.sh
    sh tools/up.sh .git | node tools/wipe.js | tools/wipe | python3 wipe.py | python -m wipe
    uv run wipe.py | ./run.sh reset | ./run.sh $TASK | sh flags.sh -v --clean | PURGE=1 sh flags.sh
    sh getopts.sh -vc | sh os.sh | sh needs.sh
    make purge | make -j 4 fresh | make again | make drop | make shell | make clean OUT=/srv/shop
    cd src && make -C .. purge | just purge | just p | cd src && just clear .git | just snake
    npm run release | yarn release | pnpm run all | cd src && bun run wipe:db
    npm run clean -- /srv/shop | npm --prefix tools run wipe:db
    psql -f reset.sql | mysql shop < reset.sql | psql -c '\\i reset.sql' | mongosh shop drop.js
    docker exec -i db psql < reset.sql | sqlite3 shop.db '.read reset.sql'
    sqlite3 shop.db < reset.sql | make clean DEEP=1 | npm run wipe -w a | pnpm -r wipe
    pnpm --filter @shop/a wipe | yarn workspace a wipe | npx concurrently npm:release
    python cli.py reset | python cli.py --wipe-all | python cli.py purge | python cli.py $TASK
"""
PASSED = """
    cat wipe.sh | bash -n wipe.sh | shellcheck wipe.sh | echo ls > wipe.sh; sh wipe.sh | . ./lib.sh
    ssh host ./wipe.sh | sh missing.sh | sh tools/up.sh build | python3 tools/own.py | wc notes.txt
    node --check tools/wipe.js | ./run.sh | ./run.sh lint | sh flags.sh | sh flags.sh -v
    sh flags.sh --clean --help | sh getopts.sh -v | sh getopts.sh
    make | make clean | make -n purge | cd src && make purge | just | just clear | just --list
    npm test | npm run clean dist | npm run loop | npm view release | npm run release -w other
    psql -f report.sql | sqlite3 new.db < reset.sql
    python cli.py | python cli.py test | python cli.py reset --help | node server.js
"""


def listed(text):
    return [each for line in text.strip().splitlines() for each in line.strip().split(" | ")]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("scripts"))
    repository(world.project, FILES)
    return world


@pytest.mark.parametrize("command", [*listed(STOPPED), "cat wipe.sh | sh", "cat reset.sql | psql"])
def test_what_is_about_to_run_is_read(project, command):
    assert project.judge(command).tier >= Tier.CONFIRM


@pytest.mark.parametrize("command", listed(PASSED))
def test_what_would_not_run_does_not_count(project, command):
    assert project.tier(command) == "pass"


@pytest.mark.parametrize("command", ["pnpm -r wipe", "npm run wipe -w a"])
@pytest.mark.parametrize(
    ("folder", "is_stopped"), [("native", True), ("[apps]", True), ("node_modules", False)]
)
def test_a_workspace_may_be_in_any_folder_but_node_modules(world, command, folder, is_stopped):
    fill(world.project, {f"{folder}/a/package.json": json.dumps({"scripts": {"wipe": WIPE}})})
    assert (world.judge(command).tier >= Tier.CONFIRM) is is_stopped


ORDINARY = {
    "clean.sh": 'rm -rf "$BUILD"/* "$(find_out)"; $CC -o a a.c; cd "$TREE" && git clean -fdx',
    "empty.sh": 'OUT=""; find_out; rm -rf "$OUT"/* ~/.tool/"$OUT"',
    "clean.py": "import shutil, sys\nshutil.rmtree(choose())\nopen('server.key').read()\n",
    "Makefile": "clean:\n\trm -rf $(wildcard *.dSYM) $(DESTDIR)/*\n\tfind out -type f -delete\n",
}


@pytest.mark.parametrize("command", ["sh clean.sh", "sh empty.sh", "python clean.py", "make clean"])
def test_computed_paths_are_ordinary_only_once_the_script_is_committed(world, command):
    fill(world.project, ORDINARY)
    assert world.tier(command) == "confirm"
    repository(world.project, {})
    world.configure("strict_mode: true")
    assert world.tier(command) == "pass"
    fill(world.project, {name: f"{text}\n# edited" for name, text in ORDINARY.items()})
    assert world.tier(command) == "pass"
    fill(
        world.project, {name: re.sub("(rm.*)", r"\1 # a", text) for name, text in ORDINARY.items()}
    )
    assert world.judge(command).tier >= Tier.CONFIRM


def test_a_function_keeps_the_standing_of_the_file_that_defines_it(world):
    repository(world.project, {"lib.sh": 'tidy() { rm -rf "$CACHE"/*; }'})
    assert world.tier(". ./lib.sh; tidy") == "pass"
    assert world.tier('. ./lib.sh; tidy; rm -rf "$CACHE"/*') == "confirm"


def test_outside_a_repository_an_old_script_is_ordinary(world):
    write(world.home / "bin/tidy", ORDINARY["clean.sh"])
    assert world.tier("~/bin/tidy") == "confirm"
    os.utime(world.home / "bin/tidy", (0, 0))
    assert world.tier("~/bin/tidy") == "pass"


def test_git_is_not_asked_within_a_quota(world):
    repository(world.project, ORDINARY)
    with pytest.raises(OverQuotaError):
        world.judge("sh clean.sh", quota=10**6)


def test_an_edit_to_a_script_counts_at_once(world):
    for text, tier in [("ls -l ~ ", "pass"), (WIPE, "block")] * 3:
        write(world.project / "a.sh", text)
        assert world.tier("sh a.sh") == tier


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_script_is_read_as_editors_save_it(world, encoding):
    (world.project / "a.sql").write_bytes("-- café\r\nDROP TABLE users;\r\n".encode(encoding))
    assert world.judge("psql -f a.sql").rule == "database.drop"


def test_what_a_script_changes_is_among_the_effects(world):
    write(world.project / "a.sh", "echo > ~/notes.txt")
    effects = world.judge("sh a.sh").effects
    assert (Access.WRITE, f"{world.home}/notes.txt") in effects.each
    assert not effects.complete


def test_no_value_from_a_dotenv_file_gets_into_a_verdict(world):
    write(world.project / ".env", "TOKEN=hunter2\n")
    assert "hunter2" not in repr(world.judge("source .env; dropdb $TOKEN"))


@pytest.mark.parametrize(
    "script",
    [
        "true\n" * (disk.MAX_SCRIPT_BYTES // 5 + 1),
        "sh a.sh; sh a.sh",
        "for a in 1 2 3 4 5 6; do " * 20 + "true" + "; done" * 20,
    ],
    ids=["large", "recursive", "loops"],
)
def test_a_script_past_the_limits_is_recorded_and_hides_nothing_after_it(world, script):
    write(world.project / "a.sh", script)
    verdict = world.judge("sh a.sh; ls; ls; ls; ls; dropdb shop; ls; ls; ls; ls; ls")
    assert (verdict.rule, bool(verdict.uninspected)) == ("database.dropdb", True)


def test_a_pipe_or_a_program_is_not_read(world):
    os.mkfifo(world.project / "pipe")
    (world.project / "app").write_bytes(b"\x7fELF\0\n" + WIPE.encode())
    verdict = world.judge("sh pipe; ./app")
    assert (verdict.tier, verdict.uninspected) == (Tier.PASS, "")


def test_a_verdict_is_kept_only_while_all_that_it_rests_on_stays(world):
    fill(world.project, {"a.sh": '. ./lib.sh\nrm -rf out/ "${ALSO:-none}"', "lib.sh": "true"})

    def settled(**options):
        let_the_clock_tick()
        world.judge("sh a.sh", **options)
        verdict = world.judge("sh a.sh", quota=1, **options)  # Too little to follow anything.
        return str(verdict.tier)

    assert settled() == "pass"
    assert world.tier("sh a.sh", env={"ALSO": "/"}) == "block"
    assert settled() == "pass"
    write(world.project / "lib.sh", "dropdb shop")
    assert world.tier("sh a.sh") == settled() == "confirm"
    (world.project / "out").symlink_to(world.home)
    assert world.tier("sh a.sh") == "block"


def test_a_committed_function_does_not_excuse_what_is_typed_after_it(world):
    repository(world.project, {"lib.sh": 'retry() { "$@"; }'})
    assert world.tier('source lib.sh; retry rm -rf "$X"/*') == "confirm"


def test_a_sourced_file_that_may_have_changed_sets_unknown_values(world):
    repository(world.project, {"vars.sh": "DIR=build"})
    command = 'source vars.sh; rm -rf "$DIR"'
    assert world.tier(command) == "pass"
    for earlier in ("sed -i s,build,.., vars.sh", "git switch other"):
        assert world.tier(f"{earlier}; {command}") == "confirm"


def test_a_kept_verdict_notices_a_new_match_of_a_glob(world):
    fill(world.project, {"a.sh": "true", "d/e/other": ""})
    let_the_clock_tick()
    assert world.tier("sh a.sh; cat d/*/id_*") == "pass"
    write(world.project / "d/e/id_rsa", "key")
    assert world.tier("sh a.sh; cat d/*/id_*") == "confirm"


def test_a_glob_through_links_that_go_round_comes_to_an_end(world):
    for number in range(8):
        (world.project / f"src/{number}").symlink_to(".")
    assert world.judge(f"cat src{'/*' * 30}/zz*; dropdb shop").rule == "database.dropdb"


def test_a_refusal_names_the_file(project):
    assert "fired on `dropdb shop` in wipe.py." in project.judge("python wipe.py").message
    assert "DROP TABLE users` in reset.sql." in project.judge("psql -f reset.sql").message


@pytest.mark.parametrize(
    ("needs", "rule"),
    [
        ("""(say "a (it's) b") (clear '/srv/shop')""", "files.delete-outside"),
        ("(say '#1') (clear '/srv/shop')", "files.delete-outside"),
        ("( ) (say 'a) (say \\)", ""),
        ("(clear 'dist') # (purge)", ""),
    ],
)
def test_a_recipe_may_hand_any_text_to_those_that_it_needs(world, needs, rule):
    write(world.project / "justfile", f"all: {needs}\n{JUSTFILE}")
    verdict = world.judge("just all")
    assert (verdict.rule, verdict.uninspected) == (rule, "")


def test_a_package_file_that_cannot_be_read_is_recorded(world):
    write(world.project / "package.json", '{"scripts": {"test": "jest",}}')
    assert world.judge("bun run test").uninspected == "package.json is not valid JSON"
