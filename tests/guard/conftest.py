from pathlib import Path

import pytest

from hookd.config.document import Document
from hookd.config.security import SecuritySettings
from hookd.guard import Guard
from hookd.paths import Paths
from tests.harness.guard import judge


def installed_in_opt(home):
    """The guard protects its own installation, so where this checkout lies must not count."""
    paths = Paths({"HOME": str(home)})
    paths.package, paths.executables = Path("/opt/hookd/lib/hookd"), Path("/opt/hookd/bin")
    return paths


class World:
    """A scratch home with a project in it. Commands are only judged, never run."""

    def __init__(self, root):
        self.home = root / "home"
        self.project = self.home / "code" / "shop"
        (self.project / ".git").mkdir(parents=True)
        (self.project / "src").mkdir()
        self.paths = installed_in_opt(self.home)
        self.configure("")

    def configure(self, text):
        self.guard = Guard(Document(text, "hooks.yaml").read(SecuritySettings), self.paths)

    def judge(self, command, **options):
        return judge(self.guard, command, str(self.project), **options)

    def tier(self, command, **options):
        return str(self.judge(command, **options).tier)


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture(scope="session")
def shared_world(tmp_path_factory):
    """For tests that change neither the settings nor the disk."""
    return World(tmp_path_factory.mktemp("guard"))
