"""Chances as people type and read them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beliefvine.chances import chance_text, read_chance
from beliefvine.errors import InvalidInputError
from beliefvine.languages import language_codes, speaking


@pytest.mark.parametrize(
    ("typed", "chance"),
    [
        ("1 in 5000", 2e-4),
        ("1 in 10,000", 1e-4),
        ("1 in 10.000", 1e-4),
        ("1 op 1 000 000 000", 1e-9),
        ("1 in a million", 1e-6),
        ("1 In 2.5 Million", 4e-7),
        ("3/1000", 0.003),
        ("1 chance sur 200", 0.005),
        ("3 fois sur 1000", 0.003),
        ("Une chance sur un million", 1e-6),
        ("one in 50", 0.02),
        ("1 in 1e9", 1e-9),
        ("0,5%", 0.005),
        ("100%", 1),
        ("20000", 5e-5),
        ("0", 0),
    ],
)
def test_a_chance_is_read_as_meant(typed, chance):
    assert read_chance(typed) == chance


@pytest.mark.parametrize(
    "typed", ["20", "0.02", "1", "2 in 1", "1 in 0", "-1 in 5", "101%", "1 in", "rare", "1 in 1e99"]
)
def test_what_is_no_chance_or_could_be_two_is_refused(typed):
    with pytest.raises(InvalidInputError):
        read_chance(typed)


def test_a_total_in_words_is_refused_with_an_example_that_would_be_taken():
    with pytest.raises(InvalidInputError, match="Write it like 1 in 5000 or 2%"):
        read_chance("une chance sur mille")


@given(st.integers(1, 9), st.integers(10, 999), st.integers(0, 10))
def test_a_chance_reads_back_from_its_text_in_every_language(count, total, power):
    chance = count / (total * 10**power)
    for code in language_codes():
        with speaking(code):
            assert read_chance(chance_text(chance)) == pytest.approx(chance, rel=1e-11, abs=0)
