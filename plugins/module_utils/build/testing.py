"""The commands that run tf_tests, and what their failure says."""

import re
from typing import Iterable, List, Sequence, Tuple

from ..records.status import Finding

_PATTERN = re.compile(r"^-|(\.\.\.|:all|:all-targets|:\*)$")
_FAILED = re.compile(r"(\S*//\S+) +(?:\(cached\) )?(FAILED|TIMEOUT|INCOMPLETE)")
_TEST = ("test", "--test_output=errors", "--build_tests_only")
# configure leaves out large tests and some tags. That suits a pattern, but would skip a named test without a word.
_UNFILTERED = ("--test_size_filters=", "--test_tag_filters=", "--build_tag_filters=")
_NAMED = 10
REMEDY = "Read the tests' output in the log. Mend the build, or take the test out of tf_tests."


def named_and_patterns(tests: Sequence[str]) -> Tuple[List[str], List[str]]:
    patterns = [test for test in tests if _PATTERN.search(test)]
    named = [test for test in tests if test not in patterns]
    # With no pattern to take them from, subtractions take tests out of named suites.
    return (named + patterns, []) if all(pattern.startswith("-") for pattern in patterns) else (named, patterns)


def commands_for(tests: Sequence[str]) -> List[Tuple[Sequence[str], List[str]]]:
    """Each with its targets."""
    named, patterns = named_and_patterns(tests)
    return [row for row in (((*_TEST, *_UNFILTERED), named), (_TEST, patterns)) if row[1]]


def failed_tests(output: Iterable[str]) -> Finding:
    failed = [f"{match.group(1)} ({match.group(2).lower()})" for match in map(_FAILED.match, output) if match]
    more = f" and {len(failed) - _NAMED} more" if len(failed) > _NAMED else ""
    line = f"Of tf_tests, these did not pass: {', '.join(failed[:_NAMED])}{more}."
    return {"cause": "tests-failed", "line": line if failed else "tf_tests names no test that runs.", "remedy": REMEDY}
