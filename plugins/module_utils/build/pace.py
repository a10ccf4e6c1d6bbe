"""Estimates how long a build has left."""

import collections
from typing import Deque, Optional, Tuple

_SHORTEST = 60.0  # seconds to judge by
_SHARE = 0.5


class Pace:
    """Goes by the later half of the time so far: cache hits, generated files and small C sources come first."""

    def __init__(self) -> None:
        self._start: Optional[float] = None
        self._marks: Deque[Tuple[float, int]] = collections.deque()

    def seconds_left(self, now: float, done: int, total: int) -> Optional[int]:
        if self._start is None:
            self._start = now
        self._marks.append((now, done))
        while len(self._marks) > 2 and now - self._marks[1][0] >= (now - self._start) * _SHARE:
            self._marks.popleft()
        then, done_then = self._marks[0]
        if now - then < _SHORTEST or done <= done_then:
            return None
        return round((total - done) * (now - then) / (done - done_then))
