"""One formula: its text, what it refers to, and its values."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from app.engine.formula.program import Apply, State, compile_steps
from app.engine.formula.tokens import refusal, tokenise
from app.engine.normal import Array
from app.errors import InvalidInputError, RefusalError, TooLargeError

LONGEST_FORMULA = 2000


class Formula:
    """Immutable. `names` holds the ids that it uses, in order of appearance."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_FORMULA:
            raise TooLargeError(
                f"The formula has {len(text):,} characters, and the limit is {LONGEST_FORMULA:,}.",
                field="formula",
            )
        self.text, self._tokens = text, tokenise(text)
        self._steps = compile_steps(self._tokens)
        self.size = len(self._steps)
        self.names = tuple(dict.fromkeys(t.text for t in self._tokens if t.kind == "node"))

    def renamed(self, old: str, new: str) -> str:
        """The text with one id replaced, and all else as typed."""
        text = self.text
        for token in reversed(self._tokens):
            if (token.kind, token.text) == ("node", old):
                text = text[: token.start] + new + text[token.start + len(old) :]
        return text

    def with_states_renamed(self, node: str, names: Mapping[str, str]) -> str:
        """The text with new names for some states of one node."""
        text = self.text
        own = [step for step in self._steps if isinstance(step, State) and step.node == node]
        for _, old, token in sorted(own, key=lambda state: -state.token.start):
            if (new := names.get(old, old)) != old:
                quoted = (
                    f'"{new}"' if '"' not in new else f"'{new}'" if "'" not in new else f"“{new}”"
                )
                text = text[: token.start] + quoted + text[token.start + len(token.text) :]
        return text

    def check(self, states: Mapping[str, Sequence[str]]) -> None:
        """Refuse what is not there. `states` has every node, with no states unless ordinal."""
        for name in self.names:
            if name not in states:
                raise refusal(f"There is no node '{name[:80]}'.")
        if "pi" in states and any(token.kind == "constant" for token in self._tokens):
            raise refusal("'pi' could be the number or the node. Give the node another id.")
        for node, state, _ in (step for step in self._steps if isinstance(step, State)):
            if not states[node]:
                raise refusal(f"'{node}' is not ordinal, so it has no state '{state[:80]}'.")
            if state not in states[node]:
                raise refusal(
                    f"'{node}' has no state '{state[:80]}'. It has {', '.join(states[node])}."
                )

    def evaluate(self, values: Mapping[str, Array], states: Mapping[str, Sequence[str]]) -> Array:
        """Elementwise, and NaN or infinite where there is no finite result."""
        stack: list[Array] = []
        with np.errstate(all="ignore"):
            for step in self._steps:
                if isinstance(step, Apply):
                    stack[-step.operands :] = [step.operation(*stack[-step.operands :])]
                elif isinstance(step, State):
                    stack.append(np.array(float(states[step.node].index(step.name))))
                else:
                    stack.append(values[step] if isinstance(step, str) else np.array(step))
        return stack[0]


parsed = lru_cache(maxsize=4096)(Formula)


def parse_formulas(
    texts: Mapping[str, str],
    parents: Mapping[str, Iterable[str]],
    states: Mapping[str, Sequence[str]],
) -> dict[str, Formula]:
    """Checked against a network, in which `parents` has every node that is no formula."""
    if not texts:
        return {}
    for node, own in parents.items():
        if node in texts:
            raise InvalidInputError(f"'{node}' has both a marginal and a formula.", node=node)
        for parent in filter(texts.__contains__, own):
            raise InvalidInputError(
                f"'{node}' cannot depend on the formula '{parent}'. Only formulas can.", node=node
            )
    known = {node: states.get(node, ()) for node in (*parents, *texts)}
    formulas = {}
    for node, text in texts.items():
        try:
            formulas[node] = parsed(text)
            formulas[node].check(known)
        except RefusalError as error:
            raise error.__class__(
                f"Formula of '{node}': {error}", **error.details, node=node
            ) from None
    return formulas
