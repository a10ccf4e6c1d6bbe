"""Turns what ends a step on a host into an error: a command that failed, or a controller that has gone away."""

import select
import signal

from ..errors import FleetError
from ..process import KILLED, Finished

_STDOUT = 1


def failure(what: str, finished: Finished, cause: str, remedy: str) -> FleetError:
    """Return the error of a failed command.

    `cause` and `remedy` serve when neither a signal nor the output tells more.
    """
    # The signatures are nearly half of an install's module, which every host would compile for nothing.
    from ..diagnosis.scan import diagnose_text
    from ..diagnosis.signatures import SIGNATURE_NAMED, SIGNATURES

    output = f"\n{finished.tail}" if finished.tail else ""
    if finished.status < 0:
        message = f"{what} died of {_signal_name(-finished.status)}.{output}"
    else:
        message = f"{what} ended with status {finished.status}.{output}"
    if finished.status == -signal.SIGILL:
        return FleetError("illegal-instruction", message, SIGNATURE_NAMED["sigill"].advice)
    if finished.status == -signal.SIGKILL:
        return FleetError("out-of-memory", message, KILLED)
    unrecognised = {signature.advice for signature in SIGNATURES if not signature.source}
    for finding in diagnose_text(finished.stdout + finished.stderr):
        if finding["cause"] not in ("unknown", "compile-error"):
            return FleetError(finding["cause"], message, finding["remedy"])
        # A wheel that was linked wrongly shows it at the import. What pip compiles is not ours to mend.
        if cause == "verification-failed" and finding["remedy"] not in unrecognised:
            return FleetError(cause, message, finding["remedy"])
    if cause == "verification-failed" and finished.status == -signal.SIGSEGV:
        return FleetError(cause, message, SIGNATURE_NAMED["crash-in-python"].advice)
    return FleetError(cause, message, remedy)


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def controller_has_gone() -> bool:
    """Tell whether nothing reads this module's answer any more. Without a terminal, sshd sends no signal for that."""
    poll = select.poll()
    poll.register(_STDOUT, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


def stop_if_gone() -> None:
    if controller_has_gone():
        raise FleetError("cancelled", "The controller went away before the switch.", "Run the same command again.")
