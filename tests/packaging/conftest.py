import os
import re
import shutil
import sys

import pytest

from tests.harness.home import REPOSITORY
from tests.packaging.programs import run

_FOR_THE_INDEX = re.compile(r"^(PIP|UV|SSL)_|_CA_|_proxy$", re.IGNORECASE)


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return tmp_path_factory.mktemp("packaging")


@pytest.fixture(scope="session")
def repository(workshop):
    """The working tree, committed to a repository of its own."""
    folder = workshop / "hookd"
    listed = run("git", "ls-files", "-coz", "--exclude-standard", cwd=REPOSITORY)
    for name in filter(lambda name: (REPOSITORY / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name)
    env = {"PATH": os.environ["PATH"], "HOME": str(workshop)}
    author = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        run("git", *words, cwd=folder, env=env)
    return folder


@pytest.fixture(scope="session")
def tools(workshop):
    run(sys.executable, "-m", "venv", workshop / "tools")
    run(workshop / "tools/bin/pip", "install", "pipx", "uv")
    return workshop / "tools/bin"


@pytest.fixture
def env(home, workshop):
    """The scratch home, with what it takes to reach the index."""
    home.bin = home.root / ".local/bin"
    index = {name: value for name, value in os.environ.items() if _FOR_THE_INDEX.search(name)}
    elsewhere = {
        "PIP_CACHE_DIR": str(workshop / "pip-cache"),
        "UV_CACHE_DIR": str(workshop / "uv-cache"),
        "UV_TOOL_DIR": str(home.root / ".local/share/uv/tools"),
        "UV_TOOL_BIN_DIR": str(home.bin),
    }
    return home.env | index | elsewhere
