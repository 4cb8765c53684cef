"""Which step made a change."""

from hookd.store.history import likeliest
from hookd.undo.records import Claim, Reach, Step
from hookd.undo.state import folders_above, is_outside

_PROMPT_NS = 2 * 10**9
"""A command like `rm` is over at once. If its step lasts longer, it is waiting for the user."""
_STALE_NS = 600 * 10**9
"""A step that has been open this long was probably declined, and is no rival to a later one."""


def blame(
    steps: list[Step], path: str, earliest: int, latest: int, *, is_folder: bool
) -> tuple[Step | None, Claim]:
    """For a change that happened between two times. With no step, it was made outside."""
    during = [step for step in steps if step.started <= latest and earliest <= step.until]
    # To name the root, as `git reset --hard` does, is no better a claim than to be running.
    above = set(folders_above(path)) - {""}
    claims = (_claim(step, path, above, earliest, is_folder) for step in during)
    claimed = {at: claim for at, claim in enumerate(claims) if claim}
    suspects = likeliest((claim, at) for at, claim in claimed.items())
    if not suspects:
        return None, Claim.NAMED
    last = max(suspects, key=lambda at: during[at].started)
    step = during[last]
    rivals = (during[at] for at in suspects if during[at].chat != step.chat)
    is_shared = any(step.started - rival.started < _STALE_NS for rival in rivals)
    return step, Claim.SHARED if is_shared and claimed[last] > Claim.WEAK else claimed[last]


def _claim(step: Step, path: str, above: set[str], when: int, is_folder: bool) -> Claim | None:
    if when > step.ended:
        return None if is_outside(path) else Claim.WEAK
    if path in step.paths or path in step.trees:
        return Claim.NAMED
    if step.trees & above:
        return Claim.WITHIN
    if is_folder and any(named.startswith(f"{path}/") for named in step.paths | step.trees):
        return Claim.WITHIN
    if is_outside(path):
        return Claim.WITHIN if step.paths & above else None
    if step.reach is Reach.NAMED and "" not in step.trees:
        return None
    is_waiting = step.reach is Reach.FORESEEN and when - step.started > _PROMPT_NS
    return Claim.WEAK if is_waiting and "" not in step.trees else Claim.RUNNING
