"""The weighting in force, in words that go with every result of the pool."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator

from beliefvine.model.phrases import listing
from beliefvine.numerals import counted, show
from beliefvine.study.participation import LeftOut, awaited, contributors, omissions
from beliefvine.study.pooling import Pool, PoolSettings

WEIGHT_NAMES = {
    "equal": "equal weights",
    "manual": "manual weights",
    "global": "global weights",
    "item": "item weights",
    "d_calibration": "weights by d-calibration",
}
CURVE_NAMES = {
    "decision_maker": "the decision maker",
    "mixture": "the mixture of curves",
}
_ARCS_NAMED = 3


def weighting_in_words(pool: Pool, agreed: Container[str] = ()) -> str:
    """Who is in the pool and with which weights, and then who is still awaited.

    The questions that are `agreed` play no part.
    """
    words = " ".join(_sentences(pool, agreed))
    if codes := [expert.code for expert in awaited(pool, agreed)]:
        words += f" Not yet submitted: {listing(codes)}."
    return words


def weights_in_words(settings: PoolSettings) -> str:
    words = WEIGHT_NAMES[settings.weights]
    if settings.dependence != settings.weights:
        words += f" for marginals and {WEIGHT_NAMES[settings.dependence]} for arcs"
    terms = _scoring_terms(settings) if settings.rests_on_seeds else []
    return ", ".join([words, *terms[:-1], *(f"and {last}" for last in terms[-1:])])


def marginal_weights_in_words(settings: PoolSettings) -> str:
    """Weights by performance, without those for arcs."""
    words, terms = WEIGHT_NAMES[settings.weights], _scoring_terms(settings)
    return f"{words}, with {listing(terms)}" if terms else words


def _scoring_terms(settings: PoolSettings) -> list[str]:
    terms = []
    if settings.optimise:
        terms.append("the optimised cut-off")
    elif settings.cut_off:
        terms.append(f"a cut-off of {show(settings.cut_off)}")
    if settings.power != 1:
        terms.append(f"a calibration power of {show(settings.power)}")
    return terms


def other_weightings(pool: Pool) -> list[PoolSettings]:
    """The usual weightings that a study has the means for, besides the one in force.

    Arcs follow the marginals where they can. Only weights by d-calibration are for arcs alone.
    """
    now, has_seeds = pool.settings, len(pool.marginals.scoring.seeds)
    changes: list[dict[str, object]] = [{"weights": "equal", "dependence": "equal"}]
    if any(now.manual.values()):
        for_arcs = "manual" if any(now.manual_dependence.values()) else now.dependence
        changes.append({"weights": "manual", "dependence": for_arcs})
    changes += (
        {"weights": weights, "dependence": "global", "optimise": optimise, "cut_off": 0}
        for weights in (("global", "item") if has_seeds else ())
        for optimise in (False, True)
    )
    if pool.known_nodes:
        changes.append({"dependence": "d_calibration"})
    found = (pool.reweighted(**each).settings for each in changes)
    return [each for each in found if weights_in_words(each) != weights_in_words(now)]


def _sentences(pool: Pool, agreed: Container[str]) -> Iterator[str]:
    settings, counts = pool.settings, contributors(pool, agreed)
    total = int((counts["marginals"] | counts["arcs"]).sum())
    yield f"Pool of {counted(total, 'expert')}, with {weights_in_words(settings)}."
    for part, mask in counts.items():
        if 0 < (count := int(mask.sum())) < total:
            yield f"Only {count:,} of them {'counts' if count == 1 else 'count'} for {part}."
    if settings.curve == "mixture":
        yield "Each marginal is the mixture of their curves."
    if settings.rests_on_seeds:
        fewest, seeds = pool.marginals.scoring.fewest_seeds, len(pool.marginals.scoring.seeds)
        if fewest < seeds:
            yield f"Calibration counts {fewest} of {seeds} seeds, the fewest that anyone answered."
    left_out = [each for each in omissions(pool) if each.question not in agreed]
    if stale := Counter(each.code for each in left_out if each.state != "after_gap"):
        counts_by_code = [f"{count:,} of {code}" for code, count in stale.items()]
        yield f"Answers left out until they are given again: {listing(counts_by_code)}."
    yield from _left_out_of_arcs(left_out)


def _left_out_of_arcs(left_out: Iterable[LeftOut]) -> Iterator[str]:
    codes = defaultdict(list)
    for each in left_out:
        if each.state == "after_gap":
            codes[each.title].append(each.code)
    arcs = [f"{listing(out)} from “{title}”" for title, out in codes.items()]
    if len(arcs) > _ARCS_NAMED:
        arcs[_ARCS_NAMED:] = [f"and some from {counted(len(arcs) - _ARCS_NAMED, 'more arc')}"]
    if arcs:
        yield f"Left out for lack of an answer on an earlier arc: {'; '.join(arcs)}."
