"""Puts each tool call before the guard."""

from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Call, Hook, Severity
from hookd.events import Decision, EventKind, Outcome, Tier, Tool
from hookd.guard import Access, Verdict
from hookd.guard.rules import packs
from hookd.hosts.tools import SHELL
from hookd.support.log import log
from hookd.support.threads import ThreadPool

# Up to here judging is nearly always quicker than waking a thread.
_INLINE_CHARACTERS = 4096
_INLINE_FILES = 16
_CHANGE_FILES = frozenset({"Write", "Edit", "Delete"})
_DECISIONS = {Tier.CONFIRM: Decision.ASK, Tier.BLOCK: Decision.BLOCK}


class SecurityValidator(Hook):
    name = "security_validator"
    severity = Severity.FATAL
    sees_probes = True

    def __init__(self) -> None:
        self._pool = ThreadPool("the guard", timeout=15, threads=2)
        self._is_warm = False

    def configure(self, configuration: Configuration) -> None:
        enabled = configuration.settings.hooks.security_validator.enabled
        self.events = frozenset({EventKind.PRE_TOOL_USE} if enabled else ())
        self._guard = configuration.guard

    async def handle(self, call: Call) -> None:
        tool = call.event.tool
        if tool is None:
            return
        if tool.name == SHELL and tool.command is None:
            call.uninspected = "the shell tool's input holds no command"
            return
        files = len(tool.reads) + len(tool.writes) + len(tool.deletes)
        if tool.name in _CHANGE_FILES and not files:
            call.uninspected = "the tool's input names no file"
            return
        if len(tool.command or "") > _INLINE_CHARACTERS or files > _INLINE_FILES:
            verdict = await self._pool.run(self._judge, call, tool)
        else:
            verdict = self._judge(call, tool)
        if verdict is None:
            return
        call.tier, call.uninspected = verdict.tier, verdict.uninspected
        if verdict.tier is not Tier.PASS:
            log.info("guard", tier=str(verdict.tier), rule=verdict.rule, chat=call.chat.id)
            decision = _DECISIONS.get(verdict.tier, Decision.ALLOW)
            call.outcome = Outcome(decision, verdict.message, rule=verdict.rule)

    async def refresh(self) -> None:
        if not self._is_warm:  # rules load on first use, which had better not be an agent's
            self._is_warm = True
            await self._pool.run(lambda: [packs.pack_index(name) for name in packs.PROGRAMS])

    def _judge(self, call: Call, tool: Tool) -> Verdict | None:
        cwd = call.event.cwd
        verdicts = []
        if tool.command is not None:
            env = call.caller.env
            verdicts.append(
                self._guard.judge_command(tool.command, cwd, tool_cwd=tool.cwd, env=env)
            )
        touched = {Access.READ: tool.reads, Access.WRITE: tool.writes, Access.DELETE: tool.deletes}
        for access, paths in touched.items():
            verdicts += (self._guard.judge_file(access, path, cwd) for path in paths)
        return max(verdicts, key=lambda verdict: verdict.tier, default=None)
