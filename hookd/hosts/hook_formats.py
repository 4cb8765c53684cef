"""What plugins need in order to run hooks that were written in an agent's own format."""

from hookd.hosts.adapters.kiro.user_hooks.evidence import COMMON, DIALECTS, Candidates, choose
from hookd.hosts.adapters.kiro.user_hooks.files import (
    candidates,
    common_keys,
    default_timeout,
    is_agent_without_hooks,
    is_hook_file,
    is_listed,
    was_hook_file,
)
from hookd.hosts.adapters.kiro.user_hooks.names import Names, possible_names
from hookd.hosts.adapters.kiro.user_hooks.translator import (
    FILE_PLACEHOLDER,
    FILE_TRIGGERS,
    ROOT_PLACEHOLDER,
    Translator,
)

__all__ = [
    "COMMON",
    "DIALECTS",
    "FILE_PLACEHOLDER",
    "FILE_TRIGGERS",
    "ROOT_PLACEHOLDER",
    "Candidates",
    "Names",
    "Translator",
    "candidates",
    "choose",
    "common_keys",
    "default_timeout",
    "is_agent_without_hooks",
    "is_hook_file",
    "is_listed",
    "possible_names",
    "was_hook_file",
]
