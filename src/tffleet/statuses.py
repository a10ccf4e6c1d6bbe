"""Lists the exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    FAILED = 1  # a build or an install
    REFUSED = 2  # bad input, or an error in the plan
    HOSTS_OFF = 4  # all else went well; ansible-playbook uses the same number
    FAULT = 70  # in tffleet itself; EX_SOFTWARE
    INTERRUPTED = 130
    BROKEN_PIPE = 141  # as if by SIGPIPE
