"""Cross-validation of the weights and the calibration power, against a plain loop."""

import json
from itertools import combinations

import numpy as np
import pytest
from scipy import special

import beliefvine
from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.scoring.cross_validation import MOST_SPLITS, splits
from tests.networks import outside
from tests.servers import ok, refused


def plain_loop(study, weighting, optimise, power=1, cut_off=0):
    """For each split, the held-out scores under performance weights and under equal ones."""
    levels = np.array([0, *study.levels, 1])
    masses, edges = np.diff(levels), {}
    for i in study.seeds:
        known = [study.realisations[i], *study.quantiles[i].ravel()]
        low, high = np.nanmin(known), np.nanmax(known)
        ends = np.clip([1.1 * low - 0.1 * high, 1.1 * high - 0.1 * low], *study.bounds[i])
        for expert, values in enumerate(study.quantiles[i]):
            if not np.isnan(values[0]):
                edges.setdefault(expert, {})[i] = np.array([ends[0], *values, ends[1]])

    def information(edge):
        return np.log(edge[-1] - edge[0]) + masses @ np.log(masses / np.diff(edge))

    def score(answers, count):
        bins = [
            np.sum(edge[1:-1] < study.realisations[i] - 1e-11 * (edge[-1] - edge[0]))
            for i, edge in answers.items()
        ]
        shares = np.bincount(bins, minlength=len(masses)) / len(bins)
        surprise = 2 * count * power * special.rel_entr(shares, masses).sum()
        mean = np.mean([information(edge) for edge in answers.values()])
        return special.chdtrc(len(masses) - 1, max(surprise, 0)), mean

    def pool(seeds, weight):
        found = {}
        for i in seeds:
            parts = [(own[i], weight(e, i)) for e, own in edges.items() if i in own]
            if total := sum(w for _, w in parts):
                knots = np.unique([edge for edge, _ in parts])
                cdf = sum(w * np.interp(knots, edge, levels) for edge, w in parts) / total
                found[i] = np.array([knots[0], *np.interp(study.levels, cdf, knots), knots[-1]])
        return found

    def split(test):
        training = [i for i in study.seeds if i not in test]
        own = {e: {i: a[i] for i in training if i in a} for e, a in edges.items()}
        count = min(len(each) for each in own.values() if each)
        scores = {e: score(each, count) for e, each in own.items() if each}

        def weights(alpha):
            def weight(expert, i):
                calibration, mean = scores.get(expert, (0, 0))
                info = information(edges[expert][i]) if weighting == "item" else mean
                return calibration * info * (calibration >= alpha * (1 - 1e-9))

            return weight

        def merit(alpha):
            return round(np.prod(score(pool(training, weights(alpha)), count)), 10)

        alpha = max(sorted({c for c, _ in scores.values()}), key=merit) if optimise else cut_off
        if tested := pool(test, weights(alpha)):
            return score(tested, len(tested)), score(pool(tested, lambda *_: 1), len(tested))
        return None

    tests = combinations(study.seeds, round(len(study.seeds) / 5))
    return np.array([each for each in map(split, tests) if each])


def assert_agrees(study, weighting, optimise, power=1, cut_off=0):
    study = study.with_weights(weighting, cut_off="optimal" if optimise else cut_off, power=power)
    assessments = study._study.pool.marginals.scoring.assessments
    expected = plain_loop(assessments, weighting, optimise, power, cut_off)
    found, combined = study.cross_validation, expected.prod(axis=2)
    assert found.splits == len(expected)
    for place, means in enumerate([found.performance, found.equal]):
        assert [means.calibration, means.information, means.combined_score] == pytest.approx(
            [*expected[:, place].mean(axis=0), combined[:, place].mean()], rel=1e-8
        )
    assert found.wins == np.sum(combined[:, 0] > combined[:, 1] * (1 + 1e-9))
    assert found.ratio == pytest.approx(combined[:, 0].mean() / combined[:, 1].mean())
    return found


@pytest.mark.parametrize(
    ("name", "weighting", "optimise", "power"),
    [
        ("liander.dtt", "global", True, 1),
        ("tobacco.dtt", "item", True, 1),
        ("Hemophilia.dtt", "global", True, 0.5),
        ("Erie Carps.dtt", "global", False, 1),
        ("San Diego.dtt", "item", False, 0.3),
        ("Biol agents.dtt", "global", False, 1),
        ("Goodheart.dtt", "global", True, 1),
        ("7quants.dtt", "global", False, 1),
        ("CREATE.DTT", "item", True, 1),
        ("EffusiveErupt.dtt", "global", True, 1),
    ],
)
def test_published_studies_agree_with_a_plain_loop(name, weighting, optimise, power):
    assert_agrees(beliefvine.load_study(outside(f"excalibur/{name}")), weighting, optimise, power)


def panel(widths, seeds=10):
    """In ANDURYL's JSON. Each expert errs by a standard normal, and claims their `width` for it."""
    rng = np.random.default_rng(3)
    truths = rng.normal(0, 5, seeds)
    item = {"scale": "uni", "quantiles": [0.05, 0.5, 0.95]}
    answers = {
        f"e{e}": {
            f"q{i}": (truth + rng.normal() + width * np.array([-1.645, 0, 1.645])).tolist()
            for i, truth in enumerate(truths)
        }
        for e, width in enumerate(widths)
    }
    items = {f"q{i}": item | {"realization": truth} for i, truth in enumerate(truths)}
    experts = {name: {} for name in answers}
    content = {"version": "1.2.1", "experts": experts, "items": items, "assessments": answers}
    return json.dumps(content).encode()


@pytest.fixture
def loaded(tmp_path):
    def load(*arguments):
        (tmp_path / "panel.json").write_bytes(panel(*arguments))
        return beliefvine.load_study(tmp_path / "panel.json")

    return load


def test_weights_are_worth_it_where_one_expert_is_sound_and_the_rest_are_vague(loaded):
    found = assert_agrees(loaded([1.2, 30, 30, 30]), "global", False)
    assert found.better == "performance"
    assert f"{found.wins} of 45 splits" in found.summary


def test_a_cut_off_can_leave_splits_without_any_weight(loaded):
    study = loaded([1, 0.2])
    cut_off = study.scores.experts[0].calibration
    found = assert_agrees(study, "global", False, cut_off=cut_off)
    assert 0 < found.unscored == 45 - found.splits


def test_many_seeds_get_a_fixed_sample_of_splits(loaded):
    tests = splits(30)
    assert tests.shape == (MOST_SPLITS, 30)
    assert (tests.sum(axis=1) == 6).all()
    assert tests.mean(axis=0) == pytest.approx(0.2, abs=0.04)
    first, again = (loaded([1, 2, 0.5], 30).cross_validation for _ in range(2))
    assert first.is_sampled
    assert first == again


@pytest.mark.parametrize("arguments", [([1, 2], 4), ([1], 10)])
def test_too_few_seeds_or_experts_are_refused(loaded, arguments):
    with pytest.raises(ConflictError):
        _ = loaded(*arguments).cross_validation


def test_the_power_multiplies_the_number_of_seeds(loaded):
    full = loaded([1, 0.3]).with_weights("global")
    half = full.with_weights(power=0.5)
    for whole, halved in zip(full.scores.experts, half.scores.experts, strict=True):
        statistic = special.chdtri(3, whole.calibration)
        assert halved.calibration == pytest.approx(special.chdtrc(3, statistic / 2))
    assert half.scores.experts[1].weight > full.scores.experts[1].weight
    for kind in ("seeds", "experts"):
        case = half.robustness(kind).cases[0]
        assert case.calibration == pytest.approx(half.scores.decision_maker.calibration)
    with pytest.raises(InvalidInputError):
        full.with_weights(power=0)


def test_the_api_the_page_and_the_report_say_the_same(analyst, loaded):
    model = analyst.upload({"panel.json": panel([1.2, 30, 0.3])})
    study = loaded([1.2, 30, 0.3])
    tried = ok(analyst.api.get(f"{model}/cross-validation"))
    assert tried == study.cross_validation.model_dump()
    refused(analyst.api.get(f"{model}/cross-validation?power=2"), 422)

    ok(analyst.edit("PATCH", model, "/pool", weights="item", optimise=True, power=0.5))
    found = study.with_weights("item", cut_off="optimal", power=0.5).cross_validation
    assert ok(analyst.api.get(f"{model}/cross-validation"))["summary"] == found.summary
    ok(analyst.api.post(f"{model}/versions", json={"name": "Scored"}))
    for path in (f"{model}/cross-validation", f"{model}@1/report"):
        text = ok(analyst.pages.get(path), raw=True).text
        assert found.summary in text
        assert "calibration power of 0.5" in text
