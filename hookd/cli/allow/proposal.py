"""From the record of a stopped call to the entries that would let it pass."""

import contextlib
import os
from collections.abc import Sequence

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from hookd.cli.allow.saving import rewrite, settings_file
from hookd.config.allow import Allowed
from hookd.config.editing import item_lines
from hookd.config.security import Rule
from hookd.config.settings_file import SettingsFile
from hookd.dispatch.configuration import guard_for
from hookd.errors import HookdError, SettingError
from hookd.events import Tier
from hookd.guard import Guard, Verdict
from hookd.guard.rules.allowance import may_be_lifted
from hookd.guard.tools.calls import written_call
from hookd.hosts import tools
from hookd.paths import Paths, from_home
from hookd.store.approvals import Approvals
from hookd.store.audit import Record
from hookd.store.audit.stops import tries_among
from hookd.support import redact
from hookd.worktree import git

_ONCE = "approve it once, or use `hookctl pause`"
# To give up one work tree is not to give up the repository.
_ON_ONE_WORK_TREE = "files.delete-project", "files.git-folder"


class AlreadyAllowedError(HookdError):
    """There is nothing to save."""


class Proposal(Struct, frozen=True):
    paths: Paths
    entries: list[Allowed]
    lines: list[str]
    """What will be saved, and what it covers."""
    stopped: Record

    def save(self) -> None:
        """Raises HookdError, and then the file is as it was."""

        def change(file: SettingsFile) -> bytes:
            new = [each for each in self.entries if each not in file.allow.rules]
            return file.adding(new) if new else file.data

        rewrite(self.paths, change)
        with contextlib.suppress(OSError):  # A code that stays expires by itself.
            self._withdraw_codes()

    def _withdraw_codes(self) -> None:
        """A code bears the id of the first try, and the record may be of a later one."""
        approvals = Approvals(self.paths)
        questions = (each.question for each in approvals.waiting())
        waiting = [it.call_id for it in questions if it.session_id == self.stopped.session_id]
        tries = tries_among(self.paths, waiting, self.stopped)
        approvals.withdraw(lambda question, _: question.call_id in tries)


def is_liftable(record: Record) -> bool:
    """Whether its rule and tier are such that an allowance could let it pass."""
    is_the_guards = not record.rule.startswith("plugin:")
    return is_the_guards and may_be_lifted(record.rule) and record.tier == str(Tier.CONFIRM)


def propose(paths: Paths, record: Record, *, everywhere: bool = False) -> Proposal:
    """Raises HookdError, with the reason, if no allowance can let the call pass."""
    _refuse_what_stands(record)
    file = settings_file(paths)
    guard = guard_for(paths, file.settings)
    again = _judged_again(guard, record)
    asked = record.remedies or (again.remedies() if again else ())
    if not asked:
        raise _why_not(record, again)
    wanted = [
        replace(each, project="") if everywhere else _for_repository(each, paths) for each in asked
    ]
    # To see whether it is allowed everywhere, ask about a project that no entry names.
    tried = [replace(each, project="/?") if everywhere else each for each in asked]
    entries = [
        entry for entry, each in zip(wanted, tried, strict=True) if not _covers(guard, each, record)
    ]
    if not entries:
        raise AlreadyAllowedError("this is allowed already; `hookctl allow` lists the allowances")
    _verify(guard_for(paths, file.read(file.adding(entries))), record, asked, again)
    return Proposal(paths, entries, _lines(paths, entries, guard, record), record)


def _for_repository(entry: Allowed, paths: Paths) -> Allowed:
    """An entry for the main work tree holds in the others too."""
    top, home = paths.resolve(entry.project, ""), os.path.realpath(paths.home)
    main = git.repository(top)
    if main in ("", os.path.realpath(top)) or entry.rule in _ON_ONE_WORK_TREE:
        return entry
    return replace(entry, project=from_home(main, home))


def _verify(after: Guard, record: Record, asked: Sequence[Allowed], before: Verdict | None) -> None:
    """Puts the questions, and the call itself, to a guard with the settings as they would be."""
    left = [each.rule for each in asked if not _covers(after, each, record)]
    # The log has neither the agent's variables nor its tool's folder, which may be what counted.
    is_alike = before and (before.tier is Tier.BLOCK or set(asked) & set(before.remedies()))
    if is_alike and "$" not in record.command and (verdict := _judged_again(after, record)):
        # What is left to weigh would be among the remedies if it had not passed.
        left += [verdict.firm.rule.id] * (verdict.firm.tier >= Tier.CONFIRM)
    if left:
        raise HookdError(f"{left[0]} would still stop it; have the agent try again, to see why")


def _refuse_what_stands(record: Record) -> None:
    rule = record.rule
    if not (record.was_stopped or record.approved or record.paused):
        raise HookdError("this call was not stopped, so there is nothing to allow")
    if rule.startswith("plugin:"):
        name = rule.removeprefix("plugin:")
        raise HookdError(
            f"the plugin {name} stopped this, and an allowance lifts only the guard's rules;"
            " change the plugin, or switch it off"
        )
    if not may_be_lifted(rule):
        raise HookdError(f"{rule} protects hookd itself and cannot be allowed; do it yourself")
    if record.tier != str(Tier.CONFIRM):
        raise HookdError(
            f"{rule} blocks this, and `hookctl allow` lifts only what asks."
            " If you mean it, run it in your own terminal"
        )


def _judged_again(guard: Guard, record: Record) -> Verdict | None:
    """By today's rules and disk, if the record holds the whole call."""
    if record.command.endswith("…") or redact.MARK in record.command:
        return None
    if record.tool.startswith(("mcp_", "@")):
        is_whole = record.command.startswith("{") and "…" not in record.command
        tool = written_call(f"{record.tool} {record.command}") if is_whole else None
    else:
        tool = tools.other(record.tool, {"command": record.command})
        tool = tool if tool.command else None
    return guard.inspect(tool, record.cwd, {}) if tool else None


def _why_not(record: Record, again: Verdict | None) -> HookdError:
    if again and again.tier < Tier.CONFIRM and record.rule != "files.unsaved":
        return AlreadyAllowedError("the guard no longer stops this, so there is nothing to allow")
    if own := again and [hit.rule.id for hit in again.asks if hit.stands]:
        return HookdError(f"{own[0]} stops it, and here that protects hookd itself; do it yourself")
    if again and again.tier is Tier.CONFIRM:
        return HookdError(f"no short list of allowances covers this call; {_ONCE}")
    return HookdError(f"the record does not tell what to allow; have the agent try again, {_ONCE}")


def _rule(guard: Guard, entry: Allowed, record: Record) -> Rule:
    try:
        return guard.rules_at(record.cwd).rulebook.named(entry.rule)
    except SettingError:  # a pattern, or another project's rule
        return Rule(entry.rule, Tier.CONFIRM, "")


def _covers(guard: Guard, asked: Allowed, record: Record) -> bool:
    return guard.allowance.covers(asked, _rule(guard, asked, record))


def _lines(paths: Paths, entries: Sequence[Allowed], guard: Guard, record: Record) -> list[str]:
    shown = from_home(str(paths.settings), str(paths.home))
    lines = [f"To add to {shown}, under allow.rules:"]
    for entry in entries:
        lines += [f"  {line}" for line in item_lines(to_builtins(entry))]
        lines += [f"    # {why}" for why in [_rule(guard, entry, record).reason] if why]
    where = f"in {entries[0].project}" if entries[0].project else "in any project"
    lines.append(f"The guard then no longer asks about this {where}, whatever would be lost.")
    if entries[0].project and os.path.isdir(
        paths.resolve(f"{entries[0].project}/.git/worktrees", "")
    ):
        lines.append("That goes for the repository's other worktrees too.")
    if any(entry.command and not entry.digest for entry in entries):
        lines.append("Common respellings of a plain command pass too. In doubt, the guard asks.")
    if any(entry.access == "delete" for entry in entries):
        lines.append("If it is a folder, what lies inside may be deleted too.")
    if any(entry.digest for entry in entries):
        lines.append("The digest stands for secrets and scripts. If they change, it asks again.")
    if all(entry.path for entry in entries):
        return [*lines, "Other paths and other rules are still stopped."]
    return [
        *lines,
        "Other commands and other rules are still stopped.",
        "If this command finds its targets as it runs, it passes on any target.",
    ]
