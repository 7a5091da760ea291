import time
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beliefvine.model.names import id_for
from beliefvine_server.names import Name, NameMatcher


def matcher(*names, terms=()):
    return NameMatcher([Name.of(f"E{at + 1}", name) for at, name in enumerate(names)], terms)


@pytest.mark.parametrize(
    ("name", "written"),
    [
        *(
            ("Dr Ann Smith", each)
            for each in (
                *("Ann Smith", "ANN\u00a0\n SMITH", "ann smith", "Smith, Ann", "Smith", "smith"),
                *("Ann", "Prof. Dr. Smith", "Mrs Smith", "A. Smith", "Expert Ann Smith"),
                *(
                    "AnnSmith",
                    "asmith",
                    "annsmith",
                    "ann-smith",
                    "ann.smith",
                    "Ｓｍｉｔｈ",
                    "Smi\u00adth",
                ),
                *("ann.smith@example.org", "asmith2@example.org", "info@annsmith.com"),
            )
        ),
        *(("Pat O'Brien", each) for each in ("O’Brien", "OʼBrien", "O`Brien", "obrien", "O Brien")),
        ("Pat O’Brien", "Pat O'Brien"),
        ("Smith, Ann", "Ann Smith"),
        ("Jean-Luc Picard", "Jean‑Luc"),
        ("Jean-Luc Picard", "J.-L. Picard"),
        ("José Núñez", unicodedata.normalize("NFD", "José Núñez")),
        (unicodedata.normalize("NFD", "José Núñez"), "JOSÉ NUNEZ"),
        ("Jörg Müller", "Joerg Mueller"),
        ("Søren Weiß", "SOREN WEISS"),
        ("Işık Yılmaz", "YILMAZ"),
        ("Fiona Mcleod", "McLeod"),
        ("Jan van der Berg", "van der Berg"),
        *(
            ("Pieter van der Berg", each)
            for each in ("P. v.d. Berg", "vd Berg", "P.J. van der Berg", "Pieter J. van der Berg")
        ),
        ("Piet van Dijk", "van dijk"),
        ("Ann Smith (TU Delft)", "Ann Smith (TU Delft)"),
        ("ann.smith@example.org", "Ann Smith"),
        ("Ann Smith <as7@example.org>", "as7@example.org"),
        ("Ольга Иванова", "ИВАНОВА"),
        ("محمد حسن", "مُحَمَّد"),
        ("राम शर्मा", "शर्मा"),
        ("Will Brown", "will brown"),
        ("Li Wu", "Wu"),
        ("Expert A", "Expert A"),
        ("Dike engineer 2", "dike engineer 2"),
        ("A", "expert A"),
        ("1", "Expert 1"),
        ("Exp1", "EXP1"),
    ],
)
def test_a_name_is_found_however_it_is_written(name, written):
    assert matcher(name).replace(f"So says {written} (twice)") == "So says Expert E1 (twice)"


@pytest.mark.parametrize(
    ("name", "text", "coded"),
    [
        ("Ann Smith", "Smith’s view", "Expert E1’s view"),
        ("Ann Smith", "ann_smith2024.csv", "Expert E1_2024.csv"),
        ("Ann Smith", "Ask Ann S.", "Ask Expert E1."),
        ("Will Smith", "Smith will know", "Expert E1 will know"),
        ("Ian Smith", "With Smith I agree", "With Expert E1 I agree"),
        ("王小明", "请问王小明先生和小明", "请问Expert E1先生和Expert E1"),
        ("王小明", "王教授说国王", "Expert E1说国王"),
        ("田中 太郎", "田中さんと田中太郎", "Expert E1さんとExpert E1"),
        ("김민수", unicodedata.normalize("NFD", "김민수") + "가", "Expert E1가"),
        ("สมชาย ใจดี", "คุณสมชายบอก", "คุณExpert E1บอก"),
        ("Will", "Will it rain? Will thinks it will.", "Will it rain? Expert E1 thinks it will."),
        ("Tom Brown", "Brown is wrong on brown rust", "Expert E1 is wrong on brown rust"),
        ("Tom Brown", "brown_data.csv", "Expert E1_data.csv"),
        ("Jan Smit", "Wet in Jan. – jan, 2 Jan 2027", "Wet in Jan. – Expert E1, 2 Jan 2027"),
        ("Jan Smit", "Jan may know. Trust in Jan's", "Expert E1 may know. Trust in Expert E1's"),
        ("Jan Smit", "In round 2 Jan said so", "In round 2 Expert E1 said so"),
        ("Jan Smit", "On 2 Jan Smit left", "On 2 Expert E1 left"),
        ("E", "Expert E, in expert_e.csv", "Expert E1, in Expert E1.csv"),
    ],
)
def test_only_the_name_is_replaced(name, text, coded):
    assert matcher(name).replace(text) == coded


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1", "1 expert gave 1.5 in round 1, and expert 12 gave 0.1"),
        ("A", "A dike of class A. Ask an expert a question"),
        ("Expert A", "An expert on type A"),
        ("Pilot 2", "The pilot slept 2 hours"),
        ("Made-up expert A", "A panel (made up)"),
        ("E2", "Expert E2 and E2"),
        ("Exp1", "Exp10 and exp(1)"),
        ("Ann Smith", "Annual planning by a blacksmith, with john.smith@example.org"),
        ("Piet van Dijk", "De dijk van de polder"),
        ("Ann Smith, dike engineer", "The dike needs an engineer"),
        ("Ann Smith (TU Delft)", "Rain in Delft"),
        ("Ada Abe", "marginal-0ada4abe12345 and 12345678-4ada-4abe-8abe-123456789abc"),
        ("May Li", "May be so, as it may"),
        ("???", "Really???"),
        ("E", "Expert E1 and Expert E12, or the expert, e.g. a pilot, or one expert e.g. her"),
        ("2", "For one expert, 2 m; per expert 2.5 m; the expert (2%); ask each expert 2 things"),
        ("Exp 2", "exp(2*x)"),
        ("Jan de Vries", "2 Jan 2027, 09:00 UTC. Wet in Jan. On Jan 5th, or from Jan to Mar"),
        ("Theresa May", "Signed 12 May 2027, for April, May and June, and since May"),
        ("Kelvin Watt", "300 kelvin at 5 watt"),
    ],
)
def test_ordinary_text_and_numbers_stay(name, text):
    assert matcher(name).find(text) == []


def test_a_word_of_the_model_is_a_name_only_where_a_person_is_meant():
    names = matcher("Rain", "Tom Price", terms=["Annual Rain", "Price's guess"])
    things = "Rain is high. Is “Annual Rain” above rain_mm? More Rain"
    assert names.replace(things) == things
    for text in ("Dr Rain", "Rain's", "Rain said", "Ask Rain", "Wet. – Rain", "rain@example.org"):
        assert "Expert E1" in names.replace(text)
    assert names.replace("Price is high") == "Expert E2 is high"
    wet = matcher("Will Rain", terms=["Rain"])
    assert wet.replace("Will Rain says it will rain") == "Expert E1 says it will rain"


def test_a_shared_word_gets_neither_code():
    names = matcher("Ann Smith", "Bob Smith")
    assert names.replace("Ann Smith, Bob Smith, B. Smith and Dr Smith") == (
        "Expert E1, Expert E2, Expert E2 and [an expert]"
    )


def test_a_phrase_is_found_whole_and_always():
    names = NameMatcher([Name.phrase("E1", "our Delft colleague"), Name.phrase("E1", "rain")])
    assert names.replace("Our Delft  colleague, rain, Delft") == "Expert E1, Expert E1, Delft"


@pytest.mark.parametrize("name", ["Ann Smith", "Søren O’Brien", "Łukasz Núñez-Müller"])
def test_an_id_that_was_made_from_a_name_is_found(name):
    assert matcher(name).replace(id_for(f"{name} load", ())) == "Expert E1_load"


@given(st.text(max_size=30), st.text(max_size=60))
def test_any_name_and_text_give_mentions_in_order(name, text):
    text = f"{text} {name} {text}"
    ends = [end for each in matcher(name).find(text) for end in each[:2]]
    assert ends == sorted(ends)
    assert all(0 <= end <= len(text) for end in ends)


@pytest.mark.parametrize("piece", ["Will ", "a.", "Ann Smith ", "A", " ", "Dr ", "a@", "王"])
def test_the_longest_text_takes_no_time_to_speak_of(piece):
    names, began = matcher("Will", "Ann Smith", "A", "王小明"), time.process_time()
    names.replace("Ann" + piece * (10_000 // len(piece)) + "; Smith @")
    assert time.process_time() - began < 0.5
