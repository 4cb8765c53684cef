"""`hookctl ui` in this process, under Textual's pilot."""

import asyncio
import contextlib
import time

from hookd.cli.ui.dashboard import Dashboard
from hookd.cli.ui.dialog import Dialog
from hookd.dispatch.configuration import load_configuration


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    def strips(self):
        return self.app.screen._compositor.render_strips()

    def text(self, panel=None):
        """What is on the screen, or in one panel of it."""
        strips = self.strips()
        if panel:
            x, y, width, height = self.app.screen.query_one(panel).content_region
            strips = [strip.crop(x, x + width) for strip in strips[y : y + height]]
        return "\n".join(strip.text for strip in strips)

    async def until(self, condition, seconds=20):
        give_up_at = time.monotonic() + seconds
        while not condition():
            if self.app.return_value:
                raise self.app.return_value
            assert time.monotonic() < give_up_at, f"still false, with:\n{self.text()}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts, panel=None):
        def flowing():
            return " ".join(self.text(panel).replace("║", " ").split())

        await self.until(lambda: all(text in flowing() for text in texts))

    async def agrees(self):
        await self.until(lambda: isinstance(self.app.screen, Dialog))
        await self.until(lambda: self.app.screen.is_listening)
        await self.press("y")


@contextlib.asynccontextmanager
async def opened(home, size=(80, 24)):
    app = Dashboard(home.paths, load_configuration(home.paths).current)
    async with app.run_test(size=size) as pilot:
        yield User(pilot)
    if app.return_value:
        raise app.return_value
