"""From one tool call to the commands and paths that the rules are on."""

import os

from hookd.events import Tier, Tool
from hookd.guard.code.statements import check_statements
from hookd.guard.effects import Access
from hookd.guard.effort import ExhaustedError
from hookd.guard.follow.walker import Walker
from hookd.guard.inspection import UNSAVED, Inspection
from hookd.guard.invocation import Context, Invocation
from hookd.guard.scope import Scope
from hookd.guard.tool_names import tool_name
from hookd.guard.tools.calls import Deeds, deeds_of, text_of
from hookd.hosts.tools import CHANGE_NO_FILES, what_is_missing
from hookd.paths import Paths
from hookd.support.text import encodable

_EDIT_FILES = ("Edit", "MultiEdit", "NotebookEdit")


def inspect_call(tool: Tool, inspection: Inspection, scope: Scope, paths: Paths) -> None:
    findings = inspection.findings
    findings.tool_names = tool_name(tool.host_name[:200]), tool_name(tool.name[:200])
    if missing := what_is_missing(tool):
        findings.skip(missing)
    if tool.subject or tool.command is not None or missing:
        deeds = _as_the_host_read_it(tool)
    else:
        deeds = deeds_of(tool)
        findings.no_rule_applies = not deeds
        # A server has a working folder of its own, and may do more than its arguments say.
        findings.unknown_tool = inspection.trail.is_lost = tool.name not in CHANGE_NO_FILES
    if inspection.rulebook.on_tools or inspection.rulebook.patterns:
        _apply_rules_on_tools(tool, inspection, scope)
    _touch_files(deeds, inspection, scope, paths)
    if deeds.deletes_much:
        findings.report("tool.delete", tool.host_name, inspection.remedies.call)
    if deeds.sql:
        _check_sql(tool, ";\n".join(deeds.sql), inspection, scope)
    if deeds.script:
        if deeds.folder:
            scope.folders = inspection.resolve_all(_spelling(deeds.folder, paths), scope)
        script, scope.is_remote = nameable(deeds.script), deeds.is_remote
        findings.lingers = bool(tool.input.get("run_in_background"))
        Walker(inspection).inspect(script, scope)
        findings.match_text(script, inspection.remedies.call)


def nameable(text: str) -> str:
    """Without NULs and lone surrogates, which system calls refuse."""
    return encodable(text.replace("\0", ""))


def _as_the_host_read_it(tool: Tool) -> Deeds:
    changed, is_edit = list(tool.writes), tool.name in _EDIT_FILES
    return Deeds(
        script=tool.command or "",
        folder=tool.cwd or "",
        reads=list(tool.reads),
        writes=[] if is_edit else changed,
        edits=changed if is_edit else [],
        deletes=list(tool.deletes),
    )


def _apply_rules_on_tools(tool: Tool, inspection: Inspection, scope: Scope) -> None:
    """The user's and the project's that name this tool."""
    findings, rulebook = inspection.findings, inspection.rulebook
    searches = [(each.rule, each.fits_text) for each in rulebook.on_tools]
    named = [each for each in (*searches, *rulebook.patterns) if each[0].tool]
    if applying := [each for each in named if findings.is_for_this_tool(each[0])]:
        findings.no_rule_applies = False
        inspection.effort.spend_on(text := text_of(tool))
        for rule, search in applying:
            if search(text):
                inspection.report(rule, tool.subject or tool.host_name, scope, Tier.PASS)


def _touch_files(deeds: Deeds, inspection: Inspection, scope: Scope, paths: Paths) -> None:
    for path in deeds.reads:
        inspection.touch(Access.READ, _spelling(path, paths), scope)
    for path in deeds.writes:
        inspection.touch(Access.WRITE, _spelling(path, paths), scope)
    for path in deeds.edits:  # What an edit replaces stays in the chat.
        inspection.touch(Access.WRITE, _spelling(path, paths), scope, spared=UNSAVED)
    for each in deeds.deletes:
        path = _spelling(each, paths)
        is_tree = _may_be_folder(inspection.resolve(path, scope.folder, scope), inspection)
        inspection.touch(Access.DELETE_TREE if is_tree else Access.DELETE, path, scope)


def _check_sql(tool: Tool, sql: str, inspection: Inspection, scope: Scope) -> None:
    inspection.effort.begin(sql := nameable(sql))
    try:
        check_statements(
            Invocation(tool.host_name, [sql], scope, Context(), Walker(inspection), tool.host_name),
            sql,
        )
    except ExhaustedError:
        inspection.findings.skip("its SQL has too many statements")
    inspection.findings.match_text(sql, inspection.remedies.call)


def _spelling(path: str, paths: Paths) -> str:
    return paths.resolve(nameable(path).removeprefix("file://"), "")


def _may_be_folder(path: str, inspection: Inspection) -> bool:
    disk = inspection.disk
    if disk.exists(path):
        return disk.is_folder(path) and not disk.is_link(path)
    return not os.path.splitext(path)[1]
