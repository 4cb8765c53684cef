"""In the shim's fallback, which runs no plugins: notices those that were meant to have a say."""

from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook, Severity
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.plugins.loading.catalog import discover
from hookd.plugins.selection import Selector


class AbsentPlugins(Hook):
    name = "plugins"
    severity = Severity.FATAL
    events = frozenset({EventKind.PRE_TOOL_USE})

    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        required = [
            hook
            for plugin in discover(self._paths, call.configuration.settings).plugins
            for hook in plugin.hooks
            if (hook.declared.on_failure == "block" or hook.any_exit_blocks)
            and not hook.declared.background
        ]
        if call.event.tool and (skipped := await Selector(required).select(call.event)):
            why = f"the plugin {skipped[0].plugin} cannot run while the daemon is down"
            return replace(ruling, uninspected=why)
        return ruling
