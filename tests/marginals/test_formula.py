import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.formula import Formula, parse_formula
from beliefvine.network.network import Network
from tests.networks import STANDARD, marginal

VALUES = {"x": 2.0, "w": 1.0, "lambda": 3.0, "if": 4.0, "not": 5.0, "max": 6.0, "and": 7.0, "é": 8}
STATES = {"w": ("calm", "wind x", "storm")}


def evaluate(text):
    return Formula(text).evaluate({k: np.float64(v) for k, v in VALUES.items()}, STATES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x ^ 3", 17),
        ("-x^2 + 2^3^2 + 2**-1", 508.5),
        (" 007 +\n.5e1 ", 12),
        ("(1 < x <= 2) + (3 > x > 2) - (x != 2)", 1),
        ("(x and 3) + (0 or x) + (not x) + (not (x > 5))", 3),
        ("10 if x > 3 else 20 if x > 1 else 30", 20),
        ("1 + if(x > 1, if(0, 1, 2), 3)", 3),
        ("1 if (x > 1) else (2)", 1),
        ('(w == "wind x") + (w >= \'storm\') + ("calm" < w <= "storm")', 2),
        ("lambda + if * not + max(max, and, 1) + é", 38),
        ("if if and and not not else not", 5),
        ("cos(pi) + log(8, 2) + LN(exp(1)) + round(2.5) + mod(7, 4)", 9),
        ("+".join("1" * 1000), 1000),
        ("9**9**9", np.inf),
        ("1 / (x - 2)", np.inf),
        ("sqrt(-x) > 1", np.nan),
        ("if(log(-x) > 1, 1, 0)", np.nan),
        ("not sqrt(-x) or 0", np.nan),
        ("if(x < 0, sqrt(-x), 1) + (x < 0 and sqrt(-x) > 1) + (1 or sqrt(-x))", 2),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_language(text, expected):
    assert_allclose(evaluate(text), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x.real", "no attributes"),
        ("__import__('os')", "no function '__import__'"),
        ("x[0]", "round brackets"),
        ("x = 1", "write =="),
        ("5% + x", "percentage"),
        ("1,5 * x", "decimals"),
        ("2 x", "cannot be read near 'x' at character 3"),
        ("2(x)", r"\* is missing"),
        ("x +", "cannot be read"),
        ("max(*x)", "cannot be read"),
        ("max(^x)", "cannot be read"),
        ("()", "cannot be read"),
        ("(x", "opens 1 brackets and closes 0"),
        (" ", "empty"),
        ("sqrt(1, 2)", "takes 1 argument, not 2"),
        ("'a' * 9", "only be compared with an ordinal"),
        ("x + 1 == 'a'", "only be compared with an ordinal"),
        ("1e999", "too large"),
        ("(" * 999 + "1" + ")" * 999, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(text, message):
    with pytest.raises(InvalidInputError, match=message):
        Formula(text)


def test_two_thousand_nested_brackets_are_too_long():
    with pytest.raises(TooLargeError, match="limit is 2,000"):
        parse_formula("(" * 2000 + "1" + ")" * 2000)


PARTS = [*"+-*/^(),<x1", "==", "if", "else", "not", "and", "max", "'calm'", "w", "pi"]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=8), st.sampled_from([1, 1, 1, 400, 1990]))
def test_any_text_is_computed_or_refused(parts, repeats):
    try:
        formula = Formula((" ".join(parts) * repeats)[:1999] + "x")
        formula.check(dict.fromkeys(VALUES, ()) | STATES)
    except InvalidInputError:
        return
    assert evaluate(formula.text).shape == ()


def test_names_and_renaming():
    formula = Formula('max( max,w )+maxim *  (w == "max") / max + pi')
    assert formula.names == ("max", "w", "maxim")
    assert formula.renamed({"max": "top"}) == 'max( top,w )+maxim *  (w == "max") / top + pi'


@pytest.mark.parametrize(
    ("formulas", "arcs", "message"),
    [
        ({"f": "y"}, {}, "Formula of 'f': There is no node 'y'"),
        ({"f": "W"}, {}, "no node 'W'. Capitals count: did you mean 'w'"),
        ({"f": "w == 'hail'"}, {}, "no state 'hail'. It has calm, storm"),
        ({"f": "pi == 'hail'"}, {}, "only be compared"),
        ({"f": "1", "g": "f == 'hail'"}, {}, "'f' is not ordinal"),
        ({"f": "2 * pi"}, {}, "the number or the node"),
        ({"f": "g", "g": "f"}, {}, "cycle"),
        ({"f": "f"}, {}, "cycle"),
        ({"f": "1"}, {"f": 0.5}, "Only formulas can"),
        ({"w": "1"}, {}, "both"),
    ],
)
def test_a_network_checks_its_formulas(formulas, arcs, message):
    weather = {"family": "ordinal", "states": ["calm", "storm"], "probabilities": [0.5, 0.5]}
    with pytest.raises(InvalidInputError, match=message):
        Network({"w": marginal(weather), "pi": marginal(STANDARD)}, {"w": {}, "pi": arcs}, formulas)
