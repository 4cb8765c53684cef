"""Commands and file operations to verdicts. Plain functions: nothing here needs the daemon.

`walker` follows a script without running it, `programs` knows what each command does, `access`
holds the policy on paths, and `rulebook` the rules, which are data in `packs/`.
"""

from hookd.guard.guard import Guard
from hookd.guard.verdict import Access, Verdict

__all__ = ["Access", "Guard", "Verdict"]
