"""Which hooks there are, and the order in which they see an event."""

from collections.abc import Callable, Sequence

from hookd.dispatch.activity import Activity
from hookd.dispatch.configuration import load_configuration
from hookd.dispatch.dispatcher import Dispatcher
from hookd.dispatch.hook import Hook
from hookd.dispatch.phases import Phases
from hookd.dispatch.tool_calls import ToolCalls
from hookd.hooks.announcer import Announcer
from hookd.hooks.audit_trail import AuditSpool, AuditTrail
from hookd.hooks.confirmation import Confirmation
from hookd.hooks.feedback import Feedback
from hookd.hooks.folder_access import FolderAccess
from hookd.hooks.load_context import LoadContext
from hookd.hooks.notices import Notices
from hookd.hooks.pasted_secrets import PastedSecrets
from hookd.hooks.progress import Progress
from hookd.hooks.recap import Recap
from hookd.hooks.security_validator import RewriteValidator, SecurityValidator, StrictMode
from hookd.hooks.silence import Silence
from hookd.hooks.telos_auto_update import TelosAutoUpdate
from hookd.hooks.timekeeping import Timekeeping
from hookd.hooks.undo import Undo, UndoAlone
from hookd.hooks.update_tab_title import UpdateTabTitle
from hookd.hooks.work_capture import JournalSpool, WorkCapture
from hookd.paths import Paths
from hookd.plugins.handler import Plugins
from hookd.store.chats import Chats
from hookd.store.problems import Problems


def for_daemon(paths: Paths, is_upgrading: Callable[[], bool]) -> Dispatcher:
    problems, activity, chats = Problems(paths), Activity(paths), Chats(paths, persistent=True)
    undo = Undo(paths, problems)
    plugins = Plugins(paths, problems, undo.watching, is_upgrading)
    sink = [
        AuditTrail(paths),
        WorkCapture(paths, chats, activity, plugins.journal_entry),
        Timekeeping(paths),
        Progress(chats),
        Silence(paths, chats),
        UpdateTabTitle(paths, chats, plugins.title),
        Announcer(chats, plugins.state_change),
    ]
    return _assemble(paths, problems, activity, chats, plugins, undo, sink, is_upgrading)


def for_fallback(paths: Paths, is_upgrading: Callable[[], bool]) -> Dispatcher:
    """For one event, in a process that leaves its records for the daemon to take in."""
    sink = [AuditSpool(paths), JournalSpool(paths), Timekeeping(paths)]
    problems, chats = Problems(paths), Chats(paths, persistent=False)
    undo = UndoAlone(paths, problems)
    plugins = Plugins(paths, problems, undo.watching, is_upgrading, stays=False)
    return _assemble(paths, problems, Activity(paths), chats, plugins, undo, sink, is_upgrading)


def _assemble(
    paths: Paths,
    problems: Problems,
    activity: Activity,
    chats: Chats,
    plugins: Plugins,
    undo: UndoAlone,
    sink: Sequence[Hook],
    is_upgrading: Callable[[], bool],
) -> Dispatcher:
    tool_calls, validator = ToolCalls(), SecurityValidator(paths, undo)
    decide = (
        validator,
        plugins,
        RewriteValidator(validator),
        StrictMode(),
        Confirmation(paths),
        PastedSecrets(paths),
        Feedback(plugins.inbox, chats, problems),
    )
    prepare = (
        TelosAutoUpdate(paths, tool_calls, problems),
        FolderAccess(paths, problems),
        Notices(problems),
        undo,
        Recap(paths),
        LoadContext(paths),
    )
    phases = Phases(paths, problems, activity, tool_calls, decide, prepare, sink, is_upgrading)
    return Dispatcher(load_configuration(paths, remember=True), chats, phases)
