"""The forms of Draw's sidebar: for the team's marginal, for a node's fields, and for details."""

import re
from dataclasses import dataclass
from typing import Any

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.marginals import (
    SIMPLE_FAMILIES,
    Distribution,
    Ordinal,
    Quantiles,
    Truncated,
    with_point_mass,
    without_point_mass,
)
from beliefvine.messages import Message, Series
from beliefvine.model.admission import misfit, within_range
from beliefvine.model.editing import is_new_unit
from beliefvine.model.framing import NO_FRAME, framed, range_in_words
from beliefvine.model.model import Model
from beliefvine.model.phrases import listing
from beliefvine.model.quantities import Node
from beliefvine.model.ranges import proposed_bounds
from beliefvine.numerals import percent
from beliefvine.protocol.methods.quantiles import level_name
from beliefvine_server.access import Access
from beliefvine_server.modelling.clarifying import (
    ask_about_nature,
    ask_about_wording,
    probabilities_for,
)
from beliefvine_server.modelling.outcome_form import OUTCOME_FIELDS, OutcomeForm
from beliefvine_server.modelling.ranges import chosen_range, range_choice
from beliefvine_server.modelling.resting import answers_on
from beliefvine_server.modelling.schemas import NodeEdit
from beliefvine_server.web.forms import Fields

FAMILY_NAMES = {
    **{family: family.capitalize() for family in SIMPLE_FAMILIES},
    "loguniform": "Log-uniform",
    "lognormal_ef": "Lognormal, by error factor",
    "pert": "PERT",
    "gpd": "Generalised Pareto",
    "negative_binomial": "Negative binomial",
    "gev": "Generalised extreme value",
    "student_t": "Student's t",
}
_FIELD_NAMES = {
    "sd": "Standard deviation",
    "mu": "Mean of the logarithm",
    "sigma": "SD of the logarithm",
    "df": "Degrees of freedom",
    "error_factor": "Error factor",
    "probability": "Probability per trial",
}
_HINTS = {
    "lognormal_ef": "The error factor is the 95% quantile divided by the median.",
    "pert": "The shape is the weight of the mode in the mean, and is usually 4.",
    "gpd": "The location is the threshold. A positive shape gives a heavy tail.",
    "negative_binomial": "Its variance is mean + mean² / shape.",
}
_IN_UNITS = ("low", "mode", "high", "mean", "median", "sd", "location", "scale")


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    value: float | None
    is_required: bool = True
    unit: str = ""


@dataclass(frozen=True)
class OwnRange:
    words: Message
    without: Distribution


class MarginalForm:
    """The form for the team's marginal, made from each family's own fields."""

    def __init__(self, model: Model, node: Node, family: str = "") -> None:
        self._node = node
        # What is left of its bounds is its own.
        self._point = without_point_mass(node.marginal)
        self._saved = self._point.rest if self._point else node.marginal
        own = self._saved and framed(self._saved, NO_FRAME, node.frame)
        self._cut = own if isinstance(own, Truncated) else None
        self._base = base = self._cut.base if self._cut else own
        self.family = family if family in SIMPLE_FAMILIES else base.family if base else "quantiles"
        self.family = "ordinal" if node.states else self.family
        self._current = dict(base) if base and base.family == self.family else {}
        self._levels = self._current.get("levels", model.details.levels)
        self.hint = _HINTS.get(self.family, "")

    @property
    def entries(self) -> list[Entry]:
        if states := self._node.states:
            counts = [
                float(f"{100 * each:.12g}") for each in self._current.get("probabilities", ())
            ]
            return [
                Entry(f"value{i}", state, counts[i] if counts else None)
                for i, state in enumerate(states)
            ]
        if self.family == "quantiles":
            values = self._current.get("values", [None] * len(self._levels))
            return [
                Entry(f"value{place}", str(level_name(level)), values[place])
                for place, level in enumerate(self._levels)
            ]
        if self.family not in SIMPLE_FAMILIES:
            return []
        fields = SIMPLE_FAMILIES[self.family].model_fields
        entries = [
            Entry(
                name,
                _FIELD_NAMES.get(name, name.capitalize()),
                self._current.get(name, None if field.is_required() else field.default),
                field.is_required(),
            )
            for name, field in fields.items()
            if name != "family"
        ]
        return sorted(entries, key=lambda each: (not each.is_required, each.name == "high"))

    @property
    def extras(self) -> list[Entry]:
        """The truncation and the point mass that any family may have."""
        if self.family not in SIMPLE_FAMILIES:
            return []
        cut, point = self._cut if self._current else None, self._point
        chance = float(f"{100 * point.chance:.15g}") if point else None
        return [
            Entry("cut_low", "Truncate below", cut.low if cut else None, False),
            Entry("cut_high", "Truncate above", cut.high if cut else None, False),
            Entry("point_at", "Point mass at", point.at if point else 0.0, False),
            Entry("point_chance", "Chance of that value", chance, False, "%"),
        ]

    @property
    def has_extras(self) -> bool:
        return bool(self._point or (self._cut and self._current))

    @property
    def own_range(self) -> OwnRange | None:
        """The saved marginal's range, if that is narrower than the node's."""
        node, saved, bare = self._node, self._saved, self._base
        if not (saved and bare and self._current) or misfit(node):
            return None
        if isinstance(bare, Quantiles):
            bare = Quantiles(levels=bare.levels, values=bare.values, smooth=bare.smooth)
        try:
            support = framed(bare, node.frame).support
        except InvalidInputError:  # it has quantiles beyond the range, and was truncated to it
            return None
        if saved.support == support:
            return None
        if point := self._point:
            bare = with_point_mass(bare, at=point.at, chance=point.chance)
        return OwnRange(range_in_words((*saved.support, "linear")), bare)

    def read(self, form: Fields) -> Distribution | None:
        """The marginal that was typed, kept within the node's range."""
        return within_range(self._node.replace(marginal=self._typed(form))).marginal

    def _typed(self, form: Fields) -> Distribution:
        if not self.entries:
            raise InvalidInputError("Choose a family.", field="family")
        if empty := [e.label for e in self.entries if e.is_required and not form[e.name].strip()]:
            raise InvalidInputError(
                "This is not saved until you fill in: {labels}.", labels=Series(empty, last=" and ")
            )
        if states := self._node.states:
            return Ordinal.parse({"states": states, "probabilities": form.shares(len(states))})
        fields: dict[str, Any] = {}
        for entry in self.entries:
            in_units = entry.name in _IN_UNITS or entry.name.startswith("value")
            if form[entry.name].strip():
                fields[entry.name] = form.number(entry.name, self._node.unit if in_units else "")
        if self.family == "quantiles":
            curve = {"levels": self._levels, "values": (values := tuple(fields.values()))}
            if values != self._current.get("values"):  # saving it unchanged must move no number
                curve["smooth"] = True
            marginal: Distribution = Quantiles.parse(self._current | curve)
        else:
            marginal = SIMPLE_FAMILIES[self.family].parse(fields)
        return self._with_extras(marginal, form)

    def _with_extras(self, marginal: Distribution, form: Fields) -> Distribution:
        """What the form does not mention stays as it was saved."""
        low, high, at, chance = (
            form.optional_number(each.name, each.unit or self._node.unit)
            if each.name in form
            else each.value
            for each in self.extras
        )
        if low is not None or high is not None:
            if isinstance(marginal, Quantiles) and not (self._cut and self._current):
                marginal = within_range(self._node.replace(marginal=marginal)).marginal or marginal
            marginal = Truncated.parse({"base": marginal, "low": low, "high": high})
        if not chance:
            return marginal
        if at is None:
            raise InvalidInputError("Say where the point mass lies.", field="point_at")
        if not 0 < chance < 100:
            raise InvalidInputError("This must be from 0% to below 100%.", field="point_chance")
        return with_point_mass(marginal, at=at, chance=float(f"{chance / 100:.15g}"))


def read_edit(access: Access, node: Node, revision: int, form: Fields) -> NodeEdit:
    """The edit that a form means. Where it could mean two things, the editor is asked."""
    fields: dict[str, Any] = {**form, "revision": revision}
    if form.keys() & OUTCOME_FIELDS:
        fields = {name: value for name, value in fields.items() if name not in OUTCOME_FIELDS}
        fields["outcome"] = OutcomeForm(node).read(form)
    for bound in {"low", "high"} & set(form):
        fields[bound] = form.optional_number(bound, node.unit)
    if "range" in form:
        fields |= chosen_range(node, fields.pop("range"))
    for listed in {"states", "options"} & set(form):
        fields[listed] = _typed_names(form[listed])
    for optional in {"group", "nature", "event"} & set(form):
        fields[optional] = form[optional].strip() or None
    if "formula" in form:
        fields["formula"] = form["formula"].strip().removeprefix("=").strip() or None
    for part in ("marginal", "arcs"):
        if (asked := fields.pop(f"ask_{part}", None)) is not None:
            fields["ask"] = {**dict(node.ask), part: asked}
    fields.pop("probabilities", None)
    edit = NodeEdit.parse(fields)
    ask_about_wording(access, node, edit)
    ask_about_nature(access, node, edit)
    if "states" in form:
        edit = edit.replace(**probabilities_for(node, edit.states, form["probabilities"]))
    if edit.states or edit.formula:
        edit = edit.replace(low=None, high=None, unbounded=None)
    elif "unit" in form and _needs_range(access, node, edit):
        low, high = proposed_bounds(node.title, edit.unit)
        edit = edit.replace(low=low, high=high)
    return edit


def _typed_names(text: str) -> list[str]:
    """States or options, one a line, or on one line with commas or semicolons between them."""
    lines = text.strip().splitlines()
    parts = re.split(r";|, ", lines[0]) if len(lines) == 1 else lines
    return [part.strip() for part in parts if part.strip()]


def _needs_range(access: Access, node: Node, edit: NodeEdit) -> bool:
    """Whether to propose bounds: after a new unit, or a first one if no number would change."""
    if node.states or not node.is_variable:
        return False
    if is_new_unit(node, edit.unit):
        return not edit.wording_only
    return range_choice(node) == "unsaid" and not node.marginal and not answers_on(access, [node])


def typed_levels(form: Fields) -> list[float]:
    """The levels of the quantiles to ask for, which are typed in percent."""
    numbers = form.numbers("levels", "%")
    if numbers and "%" not in form["levels"] and all(0 < each < 1 for each in numbers):
        readings = ([f"{percent(each / whole)}%" for each in numbers] for whole in (1, 100))
        raise AmbiguityError(
            "Quantiles are typed in percent. Which do you mean?",
            {listing(levels): {"levels": " ".join(levels)} for levels in readings},
            field="levels",
        )
    return [round(each / 100, 12) for each in numbers]
