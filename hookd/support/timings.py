"""How often something has run, and how long it has taken lately."""

from collections import deque


class Timings:
    def __init__(self, samples: int) -> None:
        self.count = 0
        self._recent: deque[float] = deque(maxlen=samples)

    def add(self, seconds: float) -> None:
        self.count += 1
        self._recent.append(seconds)

    def percentiles(self) -> dict[str, float | None]:
        ms = sorted(round(seconds * 1000, 3) for seconds in self._recent)
        return {f"p{rank}_ms": ms[len(ms) * rank // 100] if ms else None for rank in (50, 99)}
