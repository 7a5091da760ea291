"""The two forms of the Weights page: one for marginals, and one for arcs."""

import math
from typing import Any
from uuid import UUID

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.messages import Message, Series
from beliefvine.numerals import exact, show
from beliefvine.study.pooling import knowable
from beliefvine.study.study import Study
from beliefvine_server.web.forms import Fields

_ROUNDING = 0.5  # of a percentage, as in 33%, 33% and 33%


def read_weighting(study: Study, form: Fields) -> dict[str, Any]:
    """The pool's settings that a form gives."""
    if "weights" in form:
        return {
            **{name: form[name] for name in ("weights", "curve") if name in form},
            **{
                name: form.number(name)
                for name in ("cut_off", "overshoot", "power")
                if name in form
            },
            "optimise": "optimise" in form,
            "manual": _manual(study, form, study.settings.manual),
        }
    return {
        "dependence": form["dependence"],
        "known": [node.key for node in knowable(study.model) if node.key in form],
        "manual_dependence": _manual(study, form, study.settings.manual_dependence),
    }


def _manual(study: Study, form: Fields, in_force: dict[UUID, float]) -> dict[UUID, float]:
    """The excluded have no field, and keep their weights for when they count again."""
    ids = {f"manual-{each.expert.id}": each.expert.id for each in study.interviews}
    typed = {name: form.number(name, "%") for name in ids if form[name].strip()}
    if negative := [name for name, weight in typed.items() if weight < 0]:
        raise InvalidInputError("A weight cannot be negative.", field=negative[0])
    _require_one_scale(form, {name: weight for name, weight in typed.items() if weight})
    kept = {id: in_force[id] for name, id in ids.items() if name not in form and id in in_force}
    return kept | {ids[name]: weight for name, weight in typed.items()}


def _require_one_scale(form: Fields, weights: dict[str, float]) -> None:
    """Weights are relative, so percentages say what is meant only if they make up the whole."""
    percentages = {name for name in weights if "%" in form[name]}
    total = sum(weights.values())
    if not percentages:
        return
    if len(percentages) < len(weights):
        as_fractions = {
            name: float(f"{weight / 100:.15g}") if name in percentages else weight
            for name, weight in weights.items()
        }
        raise AmbiguityError(
            "Some weights are percentages and some are not, so the shares are unclear.",
            _reading(weights) | _reading(as_fractions),
        )
    if not math.isclose(total, 100, abs_tol=_ROUNDING * len(weights)):
        raise AmbiguityError(
            "The percentages add up to {total}%, and not to 100%.",
            _reading(weights),
            total=show(total, 6),
        )


def _reading(weights: dict[str, float]) -> dict[Message, dict[str, str]]:
    """A choice that is labelled with the shares that it gives."""
    total = sum(weights.values())
    shares = Series((f"{show(100 * weight / total)}%" for weight in weights.values()), last=" and ")
    label = Message("Use {shares}", shares=shares)
    return {label: {name: exact(weight) for name, weight in weights.items()}}
