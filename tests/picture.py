"""`make picture`: the README's picture of `hookctl ui`, on the demo's data."""

import asyncio
import io
import re
import sys
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import MONOKAI

from tests import demo
from tests.harness.dashboard import opened
from tests.harness.home import Home

SIZE = 100, 28


async def picture(home):
    async with opened(home, SIZE) as user:
        await user.sees("1 waiting", "./reset.sh")
        await user.press("2", "g", "j", "j")
        await user.sees("+ if token.expires <= now() + CLOCK_SKEW:", panel="#details")
        # Textual's own export has no colours for those that the screen leaves to the terminal.
        console = Console(width=SIZE[0], record=True, file=io.StringIO())
        for strip in user.strips():
            console.print(Segments([*strip, Segment.line()]), end="")
    svg = console.export_svg(title="hookctl ui", theme=MONOKAI, unique_id="ui")
    return re.sub(r"(?s)\s*@font-face \{.*?\}", "", svg)  # they would be fetched from elsewhere


def main(path):
    with Home() as home:
        demo.set_up(home)
        for _, payload in demo.chat(home):
            home.shim(payload)
        demo.other_chats(home)
        Path(path).write_text(asyncio.run(picture(home)))


if __name__ == "__main__":
    main(sys.argv[1])
