"""Starts the command line. This is the only place that exits."""

import os
import sys

from tffleet import collection
from tffleet.statuses import Status

_DEBUG_VARIABLE = "TFFLEET_DEBUG"


def main() -> None:
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = Status.BROKEN_PIPE
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    except Exception as error:
        if os.environ.get(_DEBUG_VARIABLE):
            raise
        print(f"error unknown: {error!r}\n  Remedy: Set {_DEBUG_VARIABLE}=1 to see where it arose.", file=sys.stderr)
        status = Status.FAULT
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    if arguments[:1] in (["diagnose"], ["--version"]):
        collection.load_without_ansible()
    elif reason := collection.load():
        if arguments[:1] == ["check"]:  # to a monitoring system, status 2 means CRITICAL
            print("TFFLEET UNKNOWN -", *reason.replace("|", "/").split())
            return 3
        print(f"error bad-setting: {reason}\n  Remedy: Correct ansible.cfg or the ANSIBLE_ variable.", file=sys.stderr)
        return Status.REFUSED
    from tffleet.commands.group import run  # it imports the collection, which must be found first

    return run(arguments)
