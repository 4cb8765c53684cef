"""Which hooks there are, and the order in which they see an event."""

from hookd.dispatch.configuration import load_configuration
from hookd.dispatch.dispatcher import Dispatcher
from hookd.dispatch.hook import Extensions, Hook
from hookd.hooks.audit_trail import AuditTrail
from hookd.hooks.confirmation import Confirmation
from hookd.hooks.load_context import LoadContext
from hookd.hooks.notices import Notices
from hookd.hooks.progress import Progress
from hookd.hooks.security_validator import SecurityValidator
from hookd.hooks.telos_auto_update import TelosAutoUpdate
from hookd.hooks.update_tab_title import UpdateTabTitle
from hookd.hooks.work_capture import WorkCapture
from hookd.paths import Paths
from hookd.plugins.absent import AbsentPlugins
from hookd.plugins.handler import Plugins
from hookd.store.chats import Chats
from hookd.store.problems import Problems


def assemble(paths: Paths, *, resident: bool) -> Dispatcher:
    """A dispatcher for the daemon, which is `resident`, or for the shim's one-event fallback."""
    problems = Problems(paths)
    chats = Chats(paths, persistent=resident)
    plugins = Plugins(paths, problems) if resident else None
    extensions = plugins or Extensions()
    hooks: list[Hook] = [
        SecurityValidator(),
        TelosAutoUpdate(paths),
        Notices(problems),
        plugins or AbsentPlugins(paths),
        Confirmation(paths),
        AuditTrail(paths, resident=resident),
        WorkCapture(paths, chats, extensions, resident=resident),
        LoadContext(paths),
    ]
    if resident:
        hooks += [Progress(chats), UpdateTabTitle(paths, chats, extensions)]
    return Dispatcher(paths, load_configuration(paths, remember=True), chats, problems, hooks)
