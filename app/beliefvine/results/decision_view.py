"""A decision as people read it, in a notebook, on a page and in a report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from beliefvine.lazy import lazy
from beliefvine.model.outcomes import Mean
from beliefvine.progress import tracked
from beliefvine.results.decision_wording import Aim
from beliefvine.results.figures import Figure
from beliefvine.results.option_curves import OptionCurves
from beliefvine.results.option_table import OptionTable, Row, comparison_rows
from beliefvine.results.recommendation import Recommendation
from beliefvine.results.side_by_side import MOST_TOGETHER
from beliefvine.results.worth_knowing import WorthKnowing

if TYPE_CHECKING:
    from beliefvine.results.decision import DecisionResult, Option

MOST_STATED = 20  # options whose outcomes a file or a reply states


@dataclass(frozen=True, eq=False)
class DecisionView:
    """Its parts are worked out when they are first asked for. macros/decision.html draws them."""

    decision: "DecisionResult"

    @lazy
    def aim(self) -> Aim:
        return Aim(self.decision.model, self.decision.objective, self.decision.goal)

    @lazy
    def ranked(self) -> list["Option"]:
        """All options from the best on, with those that are ruled out last."""
        return sorted(
            self.decision.options,
            key=lambda each: (each.is_ruled_out, not each.is_best, -self.advantage(each)),
        )

    @lazy
    def ruled_out(self) -> list["Option"]:
        return [each for each in self.ranked if each.is_ruled_out]

    @lazy
    def leading(self) -> list["Option"]:
        """The few that stand side by side, with any that would be best but for the limits."""
        shown = self.ranked[:MOST_TOGETHER]
        if (out := self.ruled_out) and out[0] not in shown and self.advantage(out[0]) > 0:
            shown[-1] = out[0]
        return shown

    @lazy
    def recommendation(self) -> Recommendation:
        return Recommendation.of(self)

    @lazy
    def table(self) -> OptionTable:
        return OptionTable.of(self)

    @property
    def ranking(self) -> list[Row]:
        """The decision's own numbers, for all of the `ranked` options."""
        return comparison_rows(self, self.ranked)

    @lazy
    def curves(self) -> OptionCurves | None:
        """None for an objective that is yes or no, of which the chance says all."""
        model, id, options = self.aim.model, self.aim.objective, self.leading
        if id in model.yes_no:
            return None
        results = [self.decision.given(each)[id] for each in options]
        means = [each.mean for each in options]
        return OptionCurves.of(model.by_id[id], self.aim.goal, results, means)

    @lazy
    def information(self) -> WorthKnowing:
        return WorthKnowing.of(self)

    def advantage(self, option: "Option") -> float:
        """By how much its mean beats that of the best. It can only if it is ruled out."""
        return -option.difference if self.aim.goal == "min" else option.difference

    def mean(self, option: "Option") -> Figure:
        """The objective's, with two digits of its difference from the best, or the nearest."""
        gaps = [abs(each.difference) for each in self.leading if each.difference]
        spread = 10 * (abs(option.difference) or min(gaps, default=0)) or None
        return Figure.of(
            self.aim.model, self.aim.objective, Mean(), option.mean, option.mean_error, spread
        )

    def figures(self, option: "Option") -> dict[str, list[Figure]]:
        """The statistics of the outcomes that the choices affect, and those that have limits.

        The objective's mean, and each statistic with a limit, are those that were decided on.
        """
        affected = filter(self.decision.undecided.__contains__, self.aim.model.outcomes)
        result = self.decision.given(option).only(*affected)
        stated = result.without(result.undefined).outcomes()
        found = {id: {each.statistic: each for each in own} for id, own in stated.items()}
        for check in option.checks:
            found.setdefault(check.node, {})[check.constraint.statistic] = check.figure
        if Mean() in found.get(self.aim.objective, ()):
            found[self.aim.objective][Mean()] = self.mean(option)
        return {id: list(own.values()) for id, own in found.items()}

    def stated(self) -> list[dict[str, list[Figure]] | None]:
        """The `figures` of each option in their order, or None if it is not among the leading."""
        chosen = [*self.leading, *(each for each in self.ranked if each not in self.leading)]
        is_stated = chosen[:MOST_STATED].__contains__
        return [self.figures(e) if is_stated(e) else None for e in tracked(self.decision.options)]

    def option_rows(self) -> list[list[Any]]:
        """A header and a row for each option, for a file. An absent number is None."""
        columns = {
            name: [None if cell != cell else cell for cell in map(_plain, column)]
            for name, column in self.decision.to_dict().items()
        }
        for place, figures in enumerate(stated := self.stated()):
            for id, each in ((id, f) for id, own in (figures or {}).items() for f in own):
                for name, number in ("", each.value), (" error", each.error):
                    heading = f"{id}: {each.label}{name}"
                    columns.setdefault(heading, [None] * len(stated))[place] = number
        return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _plain(cell: object) -> object:
    return float(cell) if isinstance(cell, float) else cell
