"""The pull requests and commits that a tool's output tells of, if the call was one to make them."""

import os
import re
from collections.abc import Iterable, Iterator

from hookd.events import Tool
from hookd.guard.tool_names import tool_name
from hookd.hosts import results
from hookd.shell import parser, syntax
from hookd.store.journal.turns import LATEST, MAX_OUTCOMES
from hookd.store.journal.witness import MAX_SUBJECT
from hookd.support import redact
from hookd.worktree.reflog import ID_LENGTH, Commit

_MAX_PIECES = 500
_LINK = (
    r"https?://(?!api\.)[\w.:@%~/-]{1,300}?"
    r"/(?:pulls?|pull-?requests?|merge_requests)/\d{1,9}(?![\w/])"
)
# gh prints the link alone on a line, and the same when it refuses to make a second one.
_LINK_ALONE = rf"(?m)(already exists:\s{{1,9}})?^(?:remote:|Output:)? *({_LINK})[ \r]*$"
_OWN_LINK = rf'\b(?:html_url|web_url|webUrl|url)\\?"?: ?\\?"?({_LINK})'
_CREATING_TOOLS = [
    name
    for noun in ("pull_request", "pullrequest", "merge_request", "pr", "mr")
    for name in (f"*create_{noun}", f"*{noun}_create", f"*create_draft_{noun}")
]
# These match a simple command, with a NUL before and after each word.
_CREATES = (
    r"\0(?:gh|glab|tea)\0(?:.*\0)?(?:pr|mr|pulls)\0(?:(?:-R|--repo)\0[^\0]*\0)?(?:create|new)\0"
    r"|\0hub\0pull-request\0|\0git\0(?:.*\0)?push\0.*merge_request\.create\0"
)
_CREATES_BY_API = (
    r"\0(?:gh|glab)\0api(?!.*GET\0)(?=.*\0(?:-[fF]|--(?:raw-)?field|--input|(?:-X)?POST)\0)"
    r".*\0(?:pulls|merge_requests)\0"
)
_SHOWS = r"\0(?:gh|glab|tea)\0(?:.*\0)?(?:view|list|ls|status|edit|search)\0"
_COMMITS = r"\0git\0(?:-[Cc]\0[^\0]*\0|--[^\0]*\0){0,9}(?:commit|cherry-pick|revert)\0"
_COMMITTED = r"(?m)^(?:Output: )?\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] (.+?)\r?$"


def pull_requests(tool: Tool) -> tuple[str, ...]:
    if tool.command is None:
        is_creating = tool.failure is None and tool_name(tool.host_name).fits(_CREATING_TOOLS)
        links = _described(results.output(tool)) if is_creating else []
    elif re.search(r"\b(?:gh|glab|tea|hub|merge_request)\b", tool.command):
        links = _created_by(tool.command, results.output(tool))
    else:
        return ()
    return tuple(redact.redact(link) for link in links[:MAX_OUTCOMES])


def commits(tool: Tool) -> tuple[Commit, ...]:
    """For where there is no reflog to read: in a container, over ssh, or with it switched off."""
    if not tool.command or not re.search("commit|cherry-pick|revert", tool.command):
        return ()
    printed = re.findall(_COMMITTED, results.output(tool))[:MAX_OUTCOMES]
    if not (making := printed and _matching(_COMMITS, _simple_commands(tool.command))):
        return ()
    amends = LATEST if all("\0--amend\0" in each for each in making) else ""
    return tuple(
        Commit(id[:ID_LENGTH], redact.head(subject, MAX_SUBJECT), amends) for id, subject in printed
    )


def _created_by(command: str, output: str) -> list[str]:
    if not re.search(_LINK, output):
        return []
    ran = list(_simple_commands(command))
    if not (creating := _matching(_CREATES, ran)):
        return _described(output) if _matching(_CREATES_BY_API, ran) else []
    found = re.findall(_LINK_ALONE, output)
    older = {link for refusal, link in found if refusal}
    links = list(dict.fromkeys(link for _, link in found if link not in older))
    if not _matching(_SHOWS, ran):
        return links
    # Others may have been listed too, before or after.
    is_first = _matching(f"{_CREATES}|{_SHOWS}", ran)[0] in creating
    count = max(len(creating) - len(older), 0)
    return links[:count] if is_first else links[max(len(links) - count, 0) :]


def _described(output: str) -> list[str]:
    """The link of the one request that an API describes. Its text may mention others."""
    return (re.findall(_OWN_LINK, output) or re.findall(_LINK, output))[:1]


def _matching(pattern: str, commands: Iterable[str]) -> list[str]:
    return [each for each in commands if re.search(pattern, each, re.DOTALL)]


def _simple_commands(script: str, depth: int = 1) -> Iterator[str]:
    for command in syntax.commands(parser.read(script, _MAX_PIECES).body):
        words = [_text(word) for word in command.words]
        names = (word if word.startswith("-") else os.path.basename(word) for word in words[:50])
        yield "\0".join(["", *(name[:100] for name in names), ""])
        if depth and words[2:] and (words[0] == "ssh" or re.fullmatch(r"-\w*c", words[-2])):
            yield from _simple_commands(words[-1], depth - 1)


def _text(word: syntax.Word) -> str:
    parts = [word] if isinstance(word, str) else word
    return "".join(p if isinstance(p, str) else getattr(p, "text", "") for p in parts)
