import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.prefilter import Vocabulary, clues_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.signatures import RECOVERIES, SIGNATURES

PATTERNS = [pattern for row in SIGNATURES for pattern in row.patterns] + [row.pattern for row in RECOVERIES]


@pytest.mark.parametrize("pattern", PATTERNS)
@settings(max_examples=2)
@given(data=st.data())
def test_no_line_that_matches_is_ruled_out(pattern, data):
    line = data.draw(st.from_regex(re.compile(pattern, re.ASCII), alphabet=st.characters(codec="ascii")))
    clues = clues_of(pattern)
    assert any(keyword in line for keyword in clues.keywords)
    assert clues.are_in(Vocabulary(line.encode()))


@pytest.mark.parametrize(
    ("line", "possible"),
    [(b"Error: disk full", True), (b"errors.h: ENOSPC", True), (b"errors.h: disk", False), (b"disk full", False)],
)
def test_a_block_without_the_words_is_ruled_out(line, possible):
    assert clues_of("rror.*(disk full|ENOSPC)( now)?").are_in(Vocabulary(line)) is possible


@pytest.mark.parametrize("pattern", ["this|that", "(this|[0-9]+)"])
def test_a_pattern_needs_some_text_in_every_match(pattern):
    with pytest.raises(ValueError, match="literal text"):
        clues_of(pattern)
