"""What a report states of the nodes under one set of evidence, for each option that matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from beliefvine import ConditionResult
from beliefvine.messages import Message
from beliefvine.network.choices import Combination
from beliefvine.results.by_option import OptionResult
from beliefvine.results.headlines import Headline
from beliefvine_server.errors import Attempt, attempt_each
from beliefvine_server.jobs.deadline import TooSlowError

Option = OptionResult[ConditionResult]
Ranking = Sequence[Combination]  # from the best on, or empty if none is recommended

_MOST_OPTIONS = 24


class ByOption(NamedTuple):
    """The nodes that depend on the same open choices."""

    shown: list[tuple[str, "Attempt[Findings]"]]  # each with the option's label
    total: int  # of all options


@dataclass(frozen=True)
class Findings:
    headlines: dict[str, Headline]
    undefined: dict[str, Message]
    evidence_probability: float | None
    evidence_probability_error: float | None
    weighed_part: str
    surprises: list[Message]
    is_cut_short: bool  # by the time limit, so that it has only the quick numbers
    by_option: dict[str, ByOption]  # of each undecided node
    before: "Findings | None"  # with the same options taken, if it has evidence besides those

    @classmethod
    def of(cls, result: ConditionResult, ranking: Ranking) -> "Findings":
        defined = result.without(undefined := result.undefined)
        try:
            headlines, is_cut_short = defined.headlines(), False
        except TooSlowError:
            headlines, is_cut_short = defined.quick.headlines(), True
        has_own_before = result.model.choices and result.is_informed
        return cls(
            headlines,
            undefined,
            result.evidence_probability,
            result.evidence_probability_error,
            result.weighed_part,
            result.surprises,
            is_cut_short,
            _by_option(result, ranking),
            cls.of(result.without(result.undecided).before, ranking) if has_own_before else None,
        )

    def under(self, node: str) -> ByOption:
        """A node that depends on no open choice has one entry, without a label."""
        return self.by_option.get(node) or ByOption([("", Attempt(result=self, problem=None))], 1)

    @property
    def parts(self) -> list["Findings"]:
        """Itself, and those under options."""
        shown = (each["result"] for own in self.by_option.values() for _, each in own.shown)
        return [self, *filter(None, shown)]

    @property
    def lacks_rare_values(self) -> bool:
        return any(each.is_pending for part in self.parts for each in part.headlines.values())


def _by_option(result: ConditionResult, ranking: Ranking) -> dict[str, ByOption]:
    found: dict[str, ByOption] = {}
    for alike in result.by_choices:
        options = ranked_options(alike, ranking)
        some = options[:_MOST_OPTIONS]
        attempts = attempt_each(lambda option: Findings.of(option.result, ranking), some)
        shown = [(option.label, each) for option, each in zip(some, attempts, strict=True)]
        found |= dict.fromkeys(alike.undecided, ByOption(shown, len(options)))
    return found


def ranked_options(result: ConditionResult, ranking: Ranking) -> list[Option]:
    """Its `by_option`, in the order in which the ranking first has each."""
    choices = list(result.open_choices)
    keys = (tuple(map(each.get, choices)) for each in ranking)
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    return sorted(result.by_option, key=lambda each: places.get(tuple(each.choices.values()), 0))
