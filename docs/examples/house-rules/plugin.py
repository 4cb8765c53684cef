"""A warm plugin: loaded once, and again whenever this file is saved."""

from pathlib import Path

import hookd


@hookd.on("PreToolUse", matcher="Bash")
def prefer_pnpm(event: hookd.Event) -> hookd.Outcome | None:
    words = ((event.tool and event.tool.command) or "").split()
    if words[:1] == ["npm"] and Path(event.project, "pnpm-lock.yaml").exists():
        return hookd.block("This project uses pnpm, not npm.")
    return None


@hookd.on("PreToolUse", matcher="Write|Edit", match_pattern="migrations/")
def mind_migrations(event: hookd.Event) -> hookd.Outcome:
    return hookd.ask("This changes a database migration.")


@hookd.on("SessionStart")
def mention_todo(event: hookd.Event) -> hookd.Outcome | None:
    todo = Path(event.project, "TODO.md")
    return hookd.add_context(f"Open tasks are listed in {todo}.") if todo.exists() else None
