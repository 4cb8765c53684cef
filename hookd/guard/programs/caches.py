"""Commands that print where a tool keeps its cache, as in `rm -r "$(pip cache dir)"`."""

from hookd.guard.call import Call

_QUESTIONS = {
    **dict.fromkeys(("pip", "uv", "yarn"), ("cache dir",)),
    "npm": ("config get cache", "get cache"),
    "pnpm": ("store path",),
    "bun": ("pm cache",),
    "go": ("env GOCACHE", "env GOMODCACHE"),
    "brew": ("--cache",),
    "poetry": ("config cache-dir",),
    "composer": ("config cache-dir",),
}


def printed_folder(call: Call) -> str:
    """A stand-in for the cache folder that `call` prints, or an empty string."""
    if call.program in _QUESTIONS and " ".join(call.args) in _QUESTIONS[call.program]:
        return f"{call.inspection.places.home}/.cache/{call.program}\n"
    return ""
