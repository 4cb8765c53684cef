"""Commands that print where a tool keeps its cache, as in `rm -r "$(pip cache dir)"`."""

from hookd.guard.invocation import Invocation

_QUESTIONS = {
    **dict.fromkeys(("pip", "uv", "yarn"), ("cache dir",)),
    "npm": ("config get cache", "get cache"),
    "pnpm": ("store path",),
    "bun": ("pm cache",),
    "go": ("env GOCACHE", "env GOMODCACHE"),
    "brew": ("--cache",),
    "getconf": ("DARWIN_USER_CACHE_DIR", "DARWIN_USER_TEMP_DIR"),
    "poetry": ("config cache-dir",),
    "composer": ("config cache-dir",),
}


def printed_folder(cmd: Invocation) -> str:
    """A stand-in for the cache folder that `cmd` prints, or an empty string."""
    if cmd.program in _QUESTIONS and " ".join(cmd.args) in _QUESTIONS[cmd.program]:
        return f"{cmd.inspection.places.home}/.cache/{cmd.program}/\n"
    return ""
