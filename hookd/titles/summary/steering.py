"""Recognises prompts that steer a chat and give it no new topic."""

from hookd.support import consent
from hookd.titles.summary import english
from hookd.titles.summary.excerpt import pattern

_SLASH_COMMAND = r"/([A-Za-z][\w:-]*)(?:\s+|$)"
_ROOT_FOLDERS = english.vocabulary("bin boot dev etc home lib mnt opt root srv tmp usr var")
# Their arguments are settings and names, not a task.
_CHAT_COMMANDS = english.vocabulary("""
    add-dir agent changelog chat checkpoint clear code compact config context copy cost editor
    effort exit experiment help hooks init knowledge load login logout mcp memory model paste
    permissions profile prompts quit rename reply resume rewind save settings status tangent theme
    title todos tools usage
""")


def task(text: str) -> tuple[str, str] | None:
    """A prompt's slash command, if any, and the text that may hold a task."""
    text = text.strip()
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        text = text[1:-1]
    if not text or text[0] == "!" or consent.codes_in(text):
        return None
    slash = pattern(_SLASH_COMMAND).match(text)
    if not slash or slash[1] in _ROOT_FOLDERS:
        return "", text
    command, rest = slash[1].lower(), text[slash.end() :]
    return (command, rest) if rest and command not in _CHAT_COMMANDS else None
