"""The one error that tffleet raises, and what keeps credentials and control characters out of its messages."""

import re
from typing import Dict, Optional, Sequence

from .redaction import redacted


class FleetError(Exception):
    """A failure with its cause, from the vocabulary in docs/failures.md, and what the user can do about it."""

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
        """The error that `text` quotes, if any."""
        match = re.search(r"(?:^|: )([a-z]+(?:-[a-z]+)+|ccache|unknown): (.*) Remedy: (.*)", text, re.DOTALL)
        return cls(match.group(1), match.group(2), match.group(3)) if match else None

    @classmethod
    def together(cls, errors: Sequence["FleetError"]) -> "FleetError":
        """Under the first one's cause and remedy."""
        first, *others = {str(error): error for error in errors}.values()
        return FleetError(first.cause, "\n".join([first.message, *(f"Also {error}" for error in others)]), first.remedy)

    def as_result(self) -> Dict[str, object]:
        """The failed result of an Ansible task."""
        return {"failed": True, "msg": self.message, "cause": self.cause, "remedy": self.remedy}


_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def without_credentials(text: str) -> str:
    """URLs less their logins. They still name the same files, and a query may hold a token: show `redacted` text."""
    return _CREDENTIALS.sub("", text)


def printable(text: str) -> str:
    """What a host or a log says must not steer the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))
