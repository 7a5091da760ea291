"""An arc's rank correlation in words, for the expert whose answer implies it."""

from beliefvine.messages import Message, Series
from beliefvine.protocol.methods.base import ArcTerms, titles

# By the absolute rank correlation from which each applies.
_STRENGTHS = {
    0.8: Message("That is a very strong link."),
    0.55: Message("That is a strong link."),
    0.25: Message("That is a moderate link."),
    0.03: Message("That is a weak link."),
}


def link_in_words(arc: ArcTerms, conditional: float, overall: float | None = None) -> Message:
    """The link given the earlier parents and, if that is given too, the `overall` one."""
    sentences = _described(conditional, *(_given_others if arc.given else _alone)(arc))
    if overall is not None:
        sentences += _described(overall, *_overall(arc))
    return Series(sentences, " ")


def _described(
    correlation: float, rising: Message, falling: Message, none: Message
) -> list[Message]:
    strength = next((name for least, name in _STRENGTHS.items() if abs(correlation) >= least), None)
    return [rising if correlation > 0 else falling, strength] if strength else [none]


def _alone(arc: ArcTerms) -> tuple[Message, Message, Message]:
    ends = {"parent": arc.parent.title, "child": arc.node.title}
    none = Message("This means that “{parent}” says next to nothing about “{child}”.", **ends)
    if (state := arc.node.event_state) and not arc.parent.states:
        terms = ends | {"state": state}
        more = Message(
            "This means that the higher “{parent}” is, the likelier it is that “{child}” is "
            "“{state}”.",
            **terms,
        )
        less = Message(
            "This means that the higher “{parent}” is, the less likely it is that “{child}” is "
            "“{state}”.",
            **terms,
        )
        return (more, less, none) if state == arc.node.states[-1] else (less, more, none)
    if arc.has_true_value:
        return (
            Message(
                "This means that if “{parent}” turns out higher, you expect “{child}” to be "
                "higher.",
                **ends,
            ),
            Message(
                "This means that if “{parent}” turns out higher, you expect “{child}” to be lower.",
                **ends,
            ),
            none,
        )
    return (
        Message("This means that higher “{parent}” goes with higher “{child}”.", **ends),
        Message("This means that higher “{parent}” goes with lower “{child}”.", **ends),
        none,
    )


def _given_others(arc: ArcTerms) -> tuple[Message, Message, Message]:
    terms = {"parent": arc.parent.title, "child": arc.node.title, "given": titles(arc.given)}
    none = Message(
        "This means that if you know {given}, “{parent}” says next to nothing more about "
        "“{child}”.",
        **terms,
    )
    if arc.has_true_value or any(each.is_true_value for each in arc.given):
        return (
            Message(
                "This means that if you know {given}, and “{parent}” turns out higher, you expect "
                "“{child}” to be higher.",
                **terms,
            ),
            Message(
                "This means that if you know {given}, and “{parent}” turns out higher, you expect "
                "“{child}” to be lower.",
                **terms,
            ),
            none,
        )
    return (
        Message(
            "This means that among {cases} alike in {given}, higher “{parent}” goes with higher "
            "“{child}”.",
            cases=arc.cases,
            **terms,
        ),
        Message(
            "This means that among {cases} alike in {given}, higher “{parent}” goes with lower "
            "“{child}”.",
            cases=arc.cases,
            **terms,
        ),
        none,
    )


def _overall(arc: ArcTerms) -> tuple[Message, Message, Message]:
    ends = {"parent": arc.parent.title, "child": arc.node.title}
    return (
        Message("Overall, higher “{parent}” goes with higher “{child}”.", **ends),
        Message("Overall, higher “{parent}” goes with lower “{child}”.", **ends),
        Message("Overall, “{parent}” says next to nothing about “{child}”.", **ends),
    )
