"""Writes the rule reference: `python -m tests.guard.rules.reference > docs/rules.md`."""

from hookd.config.security import Rule
from hookd.guard.rules.packs import PROGRAMS, read_pack

_INTRODUCTION = """\
# Rule reference

Every shipped rule. [The guard](guard.md) explains tiers, and how to re-tier a rule or add your own.
Generated from the packs by `python -m tests.guard.rules.reference > docs/rules.md`.
"""


def reference() -> str:
    lines = [_INTRODUCTION]
    for pack in map(read_pack, PROGRAMS):
        lines += [f"## {pack.title}", "", "| Rule | Tier | Why | Fires on | Not on |"]
        lines += ["|---|---|---|---|---|", *map(_row, pack.rules), ""]
    return "\n".join(lines)


def _row(rule: Rule) -> str:
    programs = f" Programs: {', '.join(rule.program)}." if len(rule.program) > 1 else ""
    cells = (
        f"`{rule.id}`",
        str(rule.tier),
        f"{rule.reason} *{rule.safer}*{programs}",
        "<br>".join(f"`{each}`" for each in rule.examples.match),
        "<br>".join(f"`{each}`" for each in rule.examples.no_match),
    )
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(reference(), end="")
