import contextlib
import os
from unittest import mock

import pytest
from typer.testing import CliRunner

from hookd.cli.main import build_app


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
