import contextlib
import gc
import os
import shutil
import signal
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from hookd.cli.main import build_app
from tests.harness.forks import Forks
from tests.harness.home import BIN, REPOSITORY, Home, write

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_LONGEST = "tests/stress/", "tests/undo/test_model.py"


def pytest_xdist_auto_num_workers():
    """A test that waits for a timeout or for the disk leaves its core idle."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return cores + 2


def pytest_sessionstart():
    gc.set_threshold(50_000)  # most of the heap is the tests and their cases, which stay


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(_LONGEST))  # none runs alone at the end


@pytest.fixture(autouse=True)
def no_test_hangs():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("still running after five minutes"))
    signal.alarm(300)
    yield
    signal.alarm(0)


@pytest.fixture(scope="session", autouse=True)
def quick_hookctl():
    with Forks() as Home.forks:
        yield
    Home.forks = None


@pytest.fixture
def home():
    with Home() as home:
        yield home


@pytest.fixture
def warm(home):
    """A home with a running daemon."""
    home.start()
    return home


@pytest.fixture(scope="module")
def shared():
    """One daemon for a module's tests that change nothing."""
    with Home() as home:
        home.start()
        yield home


@pytest.fixture(scope="session")
def sanitized_shim(tmp_path_factory):
    """Built on the real C library, under AddressSanitizer and UndefinedBehaviorSanitizer."""
    shim = tmp_path_factory.mktemp("shim") / "hookd-shim"
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    command = ["cc", "-std=c11", "-g", *checks, "-o", shim, REPOSITORY / "shims/shim.c"]
    if not shutil.which("cc") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("no C compiler with sanitizers")
    return shim


@pytest.fixture(params=["native", "sanitized", "python"])
def either_shim(request, home):
    """A home with its own copy of the executables, which a test may break."""
    home.bin = home.scratch / "bin"
    home.bin.mkdir()
    for name in ("hookd", "hookctl", "hookd-shim"):
        shutil.copy(BIN / name, home.bin)
    if request.param == "python":
        write(
            home.bin / "hookd-shim", f"#!{sys.executable}\nfrom hookd.relay import main\nmain()\n"
        )
    elif request.param == "sanitized":
        shutil.copy(request.getfixturevalue("sanitized_shim"), home.bin)
    elif (BIN / "hookd-shim").read_bytes().startswith(b"#!"):
        pytest.skip("installed without a C compiler")
    return home


@pytest.fixture
def ctl(home):
    """hookctl within this process, which is many times cheaper, in the scratch home alone."""

    def run(*arguments, code=0, env=None):
        with (
            mock.patch.dict(os.environ, home.env | (env or {}), clear=True),
            contextlib.chdir(home.project),
        ):
            done = CliRunner().invoke(build_app(arguments), arguments, catch_exceptions=False)
        assert code in (None, done.exit_code), done.output
        return done.output

    return run


@pytest.fixture
def install(ctl):
    return lambda *arguments, **options: ctl("install", "--no-service", *arguments, **options)
