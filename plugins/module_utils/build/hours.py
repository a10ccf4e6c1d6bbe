"""Reads tf_build_hours, the times of day at which a builder may compile, by its own clock."""

import functools
import re
import time
from typing import FrozenSet, Optional

from ..errors import FleetError

_DAY = 24 * 60
_TIME = r"([0-9]{1,2}):([0-5][0-9])"
_SPAN = re.compile(rf"\s*{_TIME}\s*[-\u2013]\s*{_TIME}\s*")
_REMEDY = "Write `19:00-07:00`, or several such spans with commas between them. Unset it to build at any time."


class HoursEnded(Exception):
    """The hours have ended, so Bazel's command is stopped and will go on later."""


@functools.lru_cache(maxsize=16)
def open_minutes(text: str) -> FrozenSet[int]:
    """Return the minutes of a day that lie in any span. An error completes "tf_build_hours is VALUE, ..."."""
    minutes: FrozenSet[int] = frozenset()
    for span in text.split(","):
        match = _SPAN.fullmatch(span)
        if not match:
            raise FleetError("bad-setting", "which is not a span from one time of day to another", _REMEDY)
        start, end = (int(match.group(hour)) * 60 + int(match.group(hour + 1)) for hour in (1, 3))
        if max(start, end) > _DAY:
            raise FleetError("bad-setting", "but a day ends at 24:00", _REMEDY)
        length = _DAY if (start, end) == (0, _DAY) else (end - start) % _DAY
        if length == 0:
            raise FleetError("bad-setting", "but a span cannot end when it starts", _REMEDY)
        minutes |= {minute % _DAY for minute in range(start, start + length)}
    return minutes


def check_hours(text: Optional[str]) -> None:
    """Refuse bad hours with a whole message, for options that have not been through a plan."""
    try:
        if text:
            open_minutes(text)
    except FleetError as error:
        raise FleetError(error.cause, f"tf_build_hours is `{text}`, {error.message}.", error.remedy) from error


def closed_until(text: Optional[str], now: float) -> Optional[int]:
    """Return the Unix time at which the hours next begin, or None within them."""
    if not text:
        return None
    minutes, first = open_minutes(text), int(now) // 60 * 60
    # Minute by minute, as the clock may be put forward or back on the way, and so skip a whole span.
    moments = range(first, first + 3 * _DAY * 60, 60)
    opening = next(moment for moment in moments if _minute_of(moment) in minutes)
    return None if opening == first else opening


def _minute_of(moment: int) -> int:
    clock = time.localtime(moment)
    return clock.tm_hour * 60 + clock.tm_min
