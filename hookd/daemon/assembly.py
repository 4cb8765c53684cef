"""Which hooks there are, and the order in which they see an event."""

from hookd.daemon.dispatcher import Dispatcher
from hookd.hooks.base import Hook
from hookd.hooks.configuration import load_configuration
from hookd.hooks.load_context import LoadContext
from hookd.hooks.notices import Notices
from hookd.hooks.security_validator import SecurityValidator
from hookd.paths import Paths
from hookd.problems import Problems
from hookd.sessions import Sessions


def assemble(paths: Paths, *, resident: bool) -> Dispatcher:
    """A dispatcher for the daemon, which is `resident`, or for the shim's one-event fallback."""
    problems = Problems(paths)
    sessions = Sessions(paths, persistent=resident)
    hooks: list[Hook] = [
        SecurityValidator(),
        Notices(problems),
        LoadContext(paths),
    ]
    return Dispatcher(paths, load_configuration(paths, remember=True), sessions, problems, hooks)
