"""Defines the one error that tffleet raises, and keeps credentials and control characters out of its messages."""

import re
from typing import Dict, Optional, Sequence

from .redaction import redacted


class FleetError(Exception):
    """A failure has a cause from the list in docs/failures.md, a message, and a remedy that the user can apply."""

    def __init__(self, cause: str, message: str, remedy: str) -> None:
        message, remedy = printable(redacted(message)), printable(remedy)
        super().__init__(cause, message, remedy)
        self.cause = cause
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}: {self.message} Remedy: {self.remedy}"

    @classmethod
    def parse(cls, text: str) -> Optional["FleetError"]:
        """Return the error that `text` quotes, if it quotes one."""
        match = re.search(r"(?:^|: )([a-z]+(?:-[a-z]+)+|ccache|unknown): (.*) Remedy: (.*)", text, re.DOTALL)
        return cls(match.group(1), match.group(2), match.group(3)) if match else None

    @classmethod
    def together(cls, errors: Sequence["FleetError"]) -> "FleetError":
        """Combine several errors into one, which has the first one's cause and remedy."""
        first, *others = {str(error): error for error in errors}.values()
        return FleetError(first.cause, "\n".join([first.message, *(f"Also {error}" for error in others)]), first.remedy)

    def as_result(self) -> Dict[str, object]:
        """Return the error as the result of a failed Ansible task."""
        return {"failed": True, "msg": self.message, "cause": self.cause, "remedy": self.remedy}


_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def without_credentials(text: str) -> str:
    """Remove the logins from the URLs in `text`. A query may still hold a token, so show only `redacted` text."""
    return _CREDENTIALS.sub("", text)


def printable(text: str) -> str:
    """Replace control characters, so that what a host or a log says cannot steer the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))
