import contextlib

import pytest
import yaml
from msgspec import convert

from hookd.config import Settings
from hookd.errors import HookdError
from tests.harness.undo import Agent, Worker, without_inotify


@pytest.fixture(params=["inotify", "macos", "no daemon"])
def agent(request, home):
    """A chat on each of the paths that an event can take."""
    with contextlib.ExitStack() as stack:
        if request.param == "no daemon":
            stack.enter_context(home.without_daemon())
        else:
            if request.param == "macos":
                without_inotify(home)
            home.start()
        yield Agent(home)


@pytest.fixture
def worker_with(home):
    """Takes undo's settings."""
    with contextlib.ExitStack() as stack:

        def make(inotify=True, **settings):
            document = {"hooks": {"undo": settings}}
            home.configure(yaml.safe_dump(document))
            worker = Worker(home, inotify=inotify, settings=convert(document, Settings))
            return stack.enter_context(contextlib.closing(worker))

        yield make


@pytest.fixture
def worker(worker_with):
    return worker_with()


@pytest.fixture
def refusal(ctl):
    """The error that a command ends with."""

    def run(*arguments):
        with pytest.raises(HookdError) as raised:
            ctl(*arguments)
        return str(raised.value)

    return run
