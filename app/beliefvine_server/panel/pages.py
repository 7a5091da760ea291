"""The panel's pages. They get projected, so they show codes for names until asked."""

from functools import cache
from typing import Annotated, Any

from fastapi import Query, Request, Response

from beliefvine.charts.ranges import range_axis
from beliefvine.network.actions import open_choices
from beliefvine.network.choices import combinations
from beliefvine.protocol.questions import Kind
from beliefvine.protocol.source import Source
from beliefvine.study.consensus_wording import basis_in_words
from beliefvine.study.cross_validation import can_cross_validate, cross_validation
from beliefvine.study.panel_answers import PanelAnswers, answers_by_question, in_earlier_round
from beliefvine.study.pooling import Pool, knowable
from beliefvine.study.scores import dependence, scores
from beliefvine.study.sources import has_answers, is_complete
from beliefvine.study.weighting import CURVE_NAMES, WEIGHT_NAMES, weighting_in_words
from beliefvine.values import DEFAULT_LEVELS
from beliefvine_server.access import Access
from beliefvine_server.errors import attempt
from beliefvine_server.panel import discussion, rounds, weights
from beliefvine_server.panel.schemas import Closing, LeavingOut, PoolEdit, Revealing
from beliefvine_server.panel.weight_forms import read_weighting
from beliefvine_server.store.studies import round_records
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.coding import coded
from beliefvine_server.web.evidence import evidence_fields, read_evidence
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import render

router = page_router("/models/{model_id}")

_QUESTIONS_A_PAGE = 12


def _page(request: Request, access: Access, section: str, **context: Any) -> Response:
    query = request.query_params
    with coded(access, unless=query.get("names")):
        return render(request, f"panel/{section}.html", access=access, query=query, **context)


@router.get("/answers")
def answers(
    request: Request,
    access: OwnModel,
    round: int | None = None,
    kind: Kind | None = None,
    page: Annotated[int | None, Query(ge=1)] = None,
    question: str = "",
    realisations: str = "",
) -> Response:
    study, number = rounds.study_in(access, round), round or access.study.round
    asked = answers_by_question(study.pool).values()
    everything = [each for each in asked if each.kind != "extremes"]  # which have their own page
    kinds = list(dict.fromkeys(each.kind for each in everything))
    wanted = next((each for each in everything if each.id == question), None)
    kind = (
        kind
        or (wanted and wanted.kind)
        or min(kinds, key=lambda each: each == "seed", default=None)
    )
    chosen = [each for each in everything if each.kind == kind]
    page = page or 1 + (chosen.index(wanted) // _QUESTIONS_A_PAGE if wanted in chosen else 0)
    then = answers_by_question(rounds.study_in(access, number - 1).pool) if number > 1 else {}
    shown = chosen[(page - 1) * _QUESTIONS_A_PAGE : page * _QUESTIONS_A_PAGE]
    return _page(
        request,
        access,
        "answers",
        study=study,
        weighting=weighting_in_words(study.pool),
        number=number,
        kind=kind,
        kinds=kinds,
        page=page,
        pages=-(-len(chosen) // _QUESTIONS_A_PAGE),
        plots=[
            _range_plot(each, in_earlier_round(each, then), bool(realisations)) for each in shown
        ],
    )


def _range_plot(
    panel_answers: PanelAnswers, then: PanelAnswers | None, shows_realisation: bool
) -> tuple[object, ...]:
    """One question's answers, with those of the round before, on an axis that holds them all."""
    before = {each.expert.id: each.values for each in then.usable} if then else {}
    pooled = attempt(lambda: panel_answers.pooled)
    truth = panel_answers.realisation if shows_realisation else None
    rows = [*(each.values for each in panel_answers.usable), *before.values(), pooled["result"]]
    rows.append(None if truth is None else [truth])
    axis = range_axis(None if panel_answers.parent else panel_answers.node, rows)
    return panel_answers, before, pooled, truth, axis


@router.get("/weights")
def weights_page(request: Request, access: OwnModel) -> Response:
    study = access.study
    return _page(
        request,
        access,
        "weights",
        study=study,
        weighting=weighting_in_words(study.pool),
        curve_names=CURVE_NAMES,
        weight_names=WEIGHT_NAMES,
        knowable=knowable(study.model),
        can_cross_validate=can_cross_validate(study.pool),
        scores=attempt(lambda: scores(study.pool)),
        dependence=attempt(lambda: dependence(study.pool)),
    )


@router.post("/weights")
def choose_weights(
    request: Request, access: OwnModel, form: Form, preview: bool = False
) -> Response:
    if preview:
        return _try_weights(request, access, form)
    fields = read_weighting(access.study, form)
    weights.edit_pool(access, PoolEdit.parse(fields | {"revision": form["revision"]}))
    return weights_page(request, access)


def _try_weights(request: Request, access: Access, form: Fields) -> Response:
    """The results of one form, whose choices are not put in force."""
    part, study = "marginals" if "weights" in form else "arcs", access.study
    results = scores if part == "marginals" else dependence

    @cache
    def tried() -> Pool:
        return study.pool.reweighted(**read_weighting(study, form))

    outcome = attempt(lambda: results(tried()))
    is_tried = not outcome["problem"] and tried() is not study.pool
    return _page(request, access, "scores", part=part, outcome=outcome, is_tried=is_tried)


@router.get("/robustness")
def robustness(
    request: Request, access: OwnModel, leaving: Annotated[LeavingOut, Query()]
) -> Response:
    found = leaving.robustness_of(access.study.pool)
    return _page(request, access, "robustness", robustness=found, model=access.model)


@router.get("/cross-validation")
def cross_validation_part(request: Request, access: OwnModel) -> Response:
    validation = attempt(lambda: cross_validation(access.study.pool))
    return _page(request, access, "cross_validation", validation=validation)


@router.get("/rounds")
def rounds_page(request: Request, access: OwnModel, moved: int | None = None) -> Response:
    access.require_current()
    closed = round_records(access.session, access.record)
    moves = {number: rounds.moves(access, number) for number in [moved or len(closed)] if closed}
    left_out = {number: rounds.left_out(access, number) for number in (*moves, access.record.round)}
    return _page(
        request, access, "rounds", study=access.study, closed=closed, moves=moves, left_out=left_out
    )


@router.post("/rounds")
def close_round(request: Request, access: OwnModel, form: Form) -> Response:
    rounds.close(access, Closing.parse(form))
    return rounds_page(request, access)


@router.post("/rounds/{number}")
def reveal_round(request: Request, access: OwnModel, number: int, form: Form) -> Response:
    rounds.reveal(access, number, Revealing.parse(form).reveals)
    return rounds_page(request, access)


@router.get("/discuss")
def discuss(request: Request, access: OwnModel, form: Form) -> Response:
    model = access.model
    targets = {node.id: node for node in model.parents_first if not node.options}
    usual = [*map(model.node, model.outcomes), *reversed(targets.values())]
    target = targets.get(form["node"]) or next(iter(usual), None)

    def rankings() -> object:
        evidence, id = read_evidence(model, form), target.id if target else ""
        found = discussion.what_to_discuss(access, id, evidence)
        options = combinations(open_choices(access.source(Source.POOL).network, evidence, [id]))
        return evidence, [(o, [each for each in found if each.choices == o]) for o in options]

    return _page(
        request,
        access,
        "discuss",
        model=model,
        target=target,
        titles={id: title for id, title in model.titles.items() if id in targets},
        choices={
            id: {"": "Each option"} | {option: option for option in options}
            for id, options in model.choices.items()
        },
        levels=DEFAULT_LEVELS,
        evidence_fields=evidence_fields(form),
        weighting=basis_in_words(access.study.plenary),
        has_answers=has_answers(access.study),
        is_incomplete=not is_complete(access.study, Source.POOL),
        rankings=attempt(rankings),
    )
