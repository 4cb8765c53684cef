import subprocess
import sys

import pytest

from tests.harness.home import REPOSITORY


@pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with Linux's tools")
def test_each_fault_once_and_some_pairs():
    options = ["--seed=1", "--events=300", "--kills=3", "--pairs=3", "--repeats=1"]
    command = [sys.executable, "-m", "tests.stress", *options]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "steps undone exactly" in done.stdout
