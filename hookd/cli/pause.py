"""pause, resume."""

import re
import time
from typing import TYPE_CHECKING, Annotated

import typer

from hookd.cli.output import say
from hookd.events import Tier
from hookd.paths import Paths
from hookd.store import pause as store

if TYPE_CHECKING:
    from hookd.guard import Verdict

app = typer.Typer()
_PART = r"(\d{1,9}(?:\.\d+)?) *(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) *"
_UNITS = {"h": 3600, "m": 60, "s": 1}


@app.command(epilog="Example: hookctl pause 10m")
def pause(
    duration: Annotated[str, typer.Argument(help="Such as 90s, 10m or 1h30m; 8h at most.")] = "10m",
) -> None:
    """Keep the guard from asking for a while. Blocks, undo and the audit log stay on."""
    seconds = _seconds(duration)
    store.begin(Paths(), seconds)
    until = time.strftime("%H:%M", time.localtime(time.time() + seconds))
    say(f"The guard will not ask for {store.in_words(seconds)}, until {until}, in any project.")
    say("Blocks, undo and the audit log stay on. To end it sooner: hookctl resume")


@app.command(epilog="Example: hookctl resume")
def resume() -> None:
    """End a pause now."""
    was_paused = store.seconds_left(paths := Paths())
    store.end(paths)
    say("The guard asks again." if was_paused else "The guard is not paused.")


def pause_remark(paths: Paths, verdict: "Verdict") -> str:
    """For `hookctl check`, which shows the verdict of the rules."""
    is_lifted = verdict.tier is Tier.CONFIRM and verdict.while_paused().tier < Tier.CONFIRM
    left = store.seconds_left(paths) if is_lifted else 0
    return f"the guard is paused, so for {store.in_words(left)} more this passes" if left else ""


def _seconds(duration: str) -> float:
    text = duration.strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise typer.BadParameter(f"{duration!r} is no length of time; write 90s, 10m or 1h30m")
    seconds = sum(float(count) * _UNITS[unit[0]] for count, unit in re.findall(_PART, text))
    if not 1 <= seconds <= store.MAX_SECONDS:
        raise typer.BadParameter(
            f"a pause lasts from 1s to {store.in_words(store.MAX_SECONDS)};"
            " to end one false alarm for good, use `hookctl allow --last`"
        )
    return seconds
