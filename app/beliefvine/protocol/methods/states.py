"""An ordinal node's marginal stated as a probability for each state."""

from collections.abc import Sequence

from beliefvine.chances import RARE, chance_text, is_round, percentage
from beliefvine.messages import Message, Phrase, Series
from beliefvine.model.model import Details
from beliefvine.model.quantities import Node, Seed
from beliefvine.numerals import in_full, in_words, probability
from beliefvine.protocol.events import Answer, Shown
from beliefvine.protocol.methods.base import MarginalMethod, Wording


class StateProbabilities(MarginalMethod):
    title = Message("Out of 100")
    needs = ("values",)

    def wording(self, quantity: Node | Seed, details: Details) -> Wording:
        title, cases = quantity.title, details.cases_in_words
        event = quantity.event_state if isinstance(quantity, Node) else None
        if event:
            one = [Message("Think of one of the {cases}, picked at random.", cases=cases)]
            question = Message(
                "What is the chance that “{title}” is “{state}”?", title=title, state=event
            )
            return Wording([*(() if quantity.is_true_value else one), question])
        if quantity.is_true_value:
            question = Message("What is the chance of each state of “{title}”?", title=title)
            return Wording([question])
        premise = Message("Think of 100 {cases}.", cases=cases)
        question = Message("In how many is “{title}” in each of these states?", title=title)
        return Wording([premise, question])

    def in_words(self, answer: Answer, terms: Shown | Node | Seed) -> Message:
        return Series(
            Message("{state} {chance}", state=state, chance=chance)
            for state, chance in stated_chances(answer, terms.states)
        )


def stated_chances(answer: Answer, states: Sequence[str]) -> list[tuple[str, str]]:
    """States with their chances as given. Beside a ratio, the rest is rounded or goes unsaid."""
    values = answer.values or ()
    said = [(state, chance_text(x), x) for state, x in zip(states, values, strict=False)]
    ratios: list[tuple[str, str]] = [
        (state, text) for state, text, _ in said if isinstance(text, Phrase)
    ]
    if ratios and len(said) == 2:
        return ratios
    return [
        (state, text if not ratios or (state, text) in ratios or is_round(x, 6) else probability(x))
        for state, text, x in said
    ]


def state_in_words(node: Node, state: str, chance: float, cases: str) -> Message:
    """What the chance of one state means."""
    terms = {"title": node.title, "state": state}
    if chance == 0:
        return Message("This means that “{title}” cannot possibly be “{state}”.", **terms)
    if chance == 1:
        return Message("This means that “{title}” is certain to be “{state}”.", **terms)
    count, total = (1, 1 / chance) if chance < 0.1 else (100 * chance, 100)
    if chance > 1 - RARE:  # which would round to 100 in 100
        total = float(f"{1 / (1 - chance):.2g}")
        count = total - 1
    terms |= {
        "count": in_full(round(count)),
        "total": in_words(float(f"{total:.2g}")),
        "percent": percentage(chance, 3 if chance < 1 - RARE else 12),
    }
    if node.is_true_value:
        return Message(
            "This means a chance of about {count} in {total}, or {percent}, that “{title}” is "
            "“{state}”.",
            **terms,
        )
    return Message(
        "This means that “{title}” is “{state}” in about {count} of every {total} {cases}, or "
        "{percent}.",
        cases=cases,
        **terms,
    )
