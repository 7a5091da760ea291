"""The matcher of names.

It ignores case, accents, normal forms, and what stands between a name's words, so it also finds
`SMITH, Ann`, `ann_smith.csv` and `asmith@example.org`. One word of a name is enough, unless it is

- an initial, number, particle or role: an expert called "A" or "1" is found only as "Expert A";
- an ordinary word, such as Will or Rain. That needs a capital and, where the model itself uses
  the word, a sign that a person is meant: "Dr Rain", "Rain's", "Rain said", or a signature;
- a month in a date, as in "2 Jan 2027";
- a family of copulas, as in "Clayton's copula".

It cannot find a nickname, a misspelling, an inflected form or a description, and it takes a
namesake for the expert. Only English words are known to be ordinary.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from beliefvine.model.model import Model
from beliefvine.network.copulas import COPULAS
from beliefvine_server.names.dates import MONTHS, is_a_date
from beliefvine_server.names.name import EMAIL, Name, Part, Strength, mailbox
from beliefvine_server.names.vocabulary import (
    AFTER_A_PERSON,
    AFTER_A_VERB,
    BEFORE_A_PERSON,
    BEFORE_ANY_EXPERT,
    ORDINARY,
    PARTICLES,
    TITLES,
)
from beliefvine_server.names.words import Word, segments

SOMEONE = "[an expert]"

# Keys, digests and UUIDs, in which Ada and Abe turn up by chance.
_HEXADECIMAL = re.compile(r"\b(?=[a-f-]{0,32}\d)[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b")
_JOINERS = r"_'`´‘’ʹ-ʿ′＇\-‐-―−·・"
_WITHIN_A_NAME = re.compile(rf"[.+]|\s*+[{_JOINERS},(“”\")]?\s*+")
_AFTER_AN_ABBREVIATION = re.compile(r"\.[\s-]*")
_POSSESSIVE = re.compile(r"['`´‘’ʼ_]s(?![^\W_])", re.IGNORECASE)
_A_COPULA = re.compile(rf"(?i)({'|'.join(COPULAS)})(['’]s)?\s+copula")
_BEFORE_A_SIGNATURE = re.compile(r"[-–—~(\n.!?]\s*$")
_IN_A_FILE_NAME = re.compile(r"_|\.(?:csv|tsv|txt|xlsx?|json|zip|pdf|docx?)\b")
_BEFORE_A_NUMBERING = re.compile(r"[\s_.#-]*|\s+\(")
# The rest of a number such as 2.5 or 2%, of "e.g.", or of a code such as E1.
_RUNS_ON = re.compile(r"(?<=\d)(?:[.,]\d|\s?%)|(?<=[Ee])(?:\d|\.g\.)")


class Mention(NamedTuple):
    start: int
    end: int
    codes: frozenset[str]  # of the experts whose name it may be

    @property
    def code(self) -> str | None:
        return min(self.codes) if len(self.codes) == 1 else None

    @property
    def coded(self) -> str:
        """A word that two experts share gets no code, as the pair of codes would give it away."""
        return f"Expert {self.code}" if self.code else SOMEONE


class _Run(NamedTuple):
    """Consecutive words that belong to one name."""

    first: int
    last: int
    parts: list[Part]
    name: Name

    @property
    def extent(self) -> int:
        """How many of the name's words it has."""
        return sum(part.last - part.first + 1 for part in self.parts)

    @property
    def is_whole(self) -> bool:
        return self.extent >= len(self.name.words)


def terms_of(model: Model) -> Iterator[str]:
    """What a model calls the things that it is about."""
    for each in model.quantities.values():
        yield from (each.title, each.unit, *each.states)
    for options in model.choices.values():
        yield from options
    yield from model.groups


class NameMatcher:
    """`terms` are texts in which an ordinary word is taken for a thing, and not for a person."""

    def __init__(self, names: Iterable[Name], terms: Iterable[str] = ()) -> None:
        self._names = list(names)
        self._anchored: dict[str, list[Name]] = defaultdict(list)
        for name in self._names:
            for key in name.anchors:
                self._anchored[key].append(name)
        parts = [pair for name in self._names for pair in name.parts.items()]
        self._keys = {key for key, _ in parts}
        self._prefixes = {key[:end] for key in self._keys for end in range(1, len(key))}
        self._openings = {key[: end + 1] for key in self._anchored for end in range(len(key))}
        # The ordinary words of names that the terms use too.
        self.terms = {key for key, part in parts if part.strength == Strength.ORDINARY}
        if self.terms:
            impersonal = (self.replace(text, lambda _: " ") for text in set(terms))
            self.terms &= {word.key for text in impersonal for word in segments(text)}

    def find(self, text: str) -> list[Mention]:
        """From left to right, and without overlap."""
        found = []
        if "@" in text:
            found = [each for match in EMAIL.finditer(text) if (each := self._address(match))]
            text = EMAIL.sub(_blank, text)
        return sorted([*found, *(mention for mention, _ in self._mentions(text))])

    def replace(self, text: str, by: Callable[[Mention], str | None] = lambda m: m.coded) -> str:
        """By codes, or by what `by` gives. A mention for which that is None stays."""
        for mention in reversed(self.find(text)):
            if (new := by(mention)) is not None:
                rest = text[mention.end :]  # whose digits must not run on from a code's
                text = text[: mention.start] + new + "_" * rest[:1].isdigit() + rest
        return text

    def _address(self, address: re.Match[str]) -> Mention | None:
        """The whole of an address that spells a name. One that only shares a word is another's."""
        box = mailbox(address["local"])
        codes = {
            code
            for mention, run in self._mentions(address[0])
            if run.extent > 1 or (run.is_whole and mention.start < len(address["local"]))
            for code in mention.codes
        } or {name.code for name in self._names if box in name.mailboxes}
        return Mention(*address.span(), frozenset(codes)) if codes else None

    def _mentions(self, text: str) -> Iterator[tuple[Mention, _Run]]:
        pieces = segments(text)
        if self._openings.isdisjoint([piece.key for piece in pieces]):
            return
        if (plain := _HEXADECIMAL.sub(_blank, text)) != text:
            pieces = segments(plain)
        passage, free = _Passage(text, list(self._joined(pieces))), 0
        for place, word in enumerate(passage.words):
            if place < free or word.key not in self._anchored:
                continue
            runs = [passage.run(name, place, free) for name in self._anchored[word.key]]
            if runs := [run for run in runs if passage.is_a_person(run, self.terms)]:
                best = max(runs, key=_fit)
                codes = frozenset(run.name.code for run in runs if _fit(run) == _fit(best))
                yield Mention(*passage.span(best), codes), best
                free = best.last + 1

    def _joined(self, pieces: list[Word]) -> Iterator[Word]:
        """Pieces that touch are one word where they spell one of a name, such as McLeod."""
        place = 0
        while place < len(pieces):
            word = longest = pieces[place]
            ahead = place = place + 1
            while word.key in self._prefixes and ahead < len(pieces):
                if (piece := pieces[ahead]).start != word.end:
                    break
                word, ahead = Word(word.key + piece.key, word.start, piece.end), ahead + 1
                if word.key in self._keys:
                    longest, place = word, ahead
            yield longest


def _blank(match: re.Match[str]) -> str:
    return "#" * len(match[0])


def _fit(run: _Run) -> tuple[int, bool]:
    return run.last - run.first, run.is_whole and run.extent > 1


class _Passage(NamedTuple):
    text: str
    words: list[Word]

    def run(self, name: Name, anchor: int, free: int) -> _Run:
        """All around the anchor that belongs to the name, from the word `free` on."""
        first = last = anchor
        parts = [name.parts[self.words[anchor].key]]
        while part := self._continuation(name, parts, last + 1, last):
            last, parts = last + 1, [*parts, part]
        while first > free and (part := self._continuation(name, parts, first - 1, first)):
            first, parts = first - 1, [part, *parts]
        while first > free and self.words[first - 1].key in TITLES and self._touch(first - 1):
            first -= 1
        return _Run(first, last, parts, name)

    def _continuation(self, name: Name, parts: list[Part], place: int, beside: int) -> Part | None:
        """What the word at `place` is of the name, if it goes on from the word `beside` it."""
        left = min(place, beside)
        if place == len(self.words) or not self._touch(left):
            return None
        word, is_after = self.words[place], place > beside
        if not any(part.strength for part in name.parts.values()):  # only whole, and in order
            at = len(parts)
            is_next = is_after and name.words[at : at + 1] == (word.key,)
            return Part(Strength.WEAK, at, at) if is_next and not self._is_apart(place) else None
        taken = {at for part in parts for at in range(part.first, part.last + 1)}
        if (part := name.parts.get(word.key)) and part.first not in taken:
            is_in_order = part.first > parts[-1].last if is_after else part.last < parts[0].first
            is_strong = part.strength == Strength.DISTINCTIVE
            if is_strong or is_in_order or (part.strength and self._is_marked(place, left)):
                return part
        is_initial = not is_after or self.text[word.end : word.end + 1] in ("", ".", "_", ")")
        is_possessive = is_after and _POSSESSIVE.match(self.text, self.words[left].end)
        if len(word.key) > 1 or is_possessive:
            return None
        is_dotted, is_marked = (
            self.text[word.end : word.end + 1] == ".",
            self._is_marked(place, left),
        )
        left_over = {at: key for at, key in enumerate(name.words) if at not in taken}
        for at, key in left_over.items():
            is_particle = is_dotted and not is_after and key in PARTICLES  # v.d. Berg
            if key[0] == word.key and is_initial and (is_marked or is_particle):
                return Part(Strength.WEAK, at, at)
        beyond = 2 * place - beside  # a middle initial that the name was stored without
        spellings = {each for key in left_over.values() for each in (key, key[0])}
        if (
            is_dotted
            and is_marked
            and self._key(beyond) in spellings
            and self._touch(min(place, beyond))
        ):
            at = parts[-1].last + 1 if is_after else parts[0].first
            return Part(Strength.WEAK, at, at - 1)
        return None

    def _is_apart(self, place: int) -> bool:
        """Whether a letter or number only happens to follow a role, as in "the expert, 2.5 m"."""
        word, left = self.words[place], place - 1
        if len(word.key) > 1 and not word.key.isdigit():
            return False
        return bool(
            not _BEFORE_A_NUMBERING.fullmatch(self._gap(left))
            or _RUNS_ON.match(self.text, word.end)
            or (word.key == "a" and not self._is_marked(place, left))
            or (self._key(left - 1) in BEFORE_ANY_EXPERT and not self._is_capitalised(left))
        )

    def is_a_person(self, run: _Run, terms: set[str]) -> bool:
        if run.first == run.last and _A_COPULA.match(self.text, self.words[run.first].start):
            return False
        strength = max(part.strength for part in run.parts)
        if strength != Strength.ORDINARY:
            return strength == Strength.DISTINCTIVE or run.is_whole
        if len(run.parts) > 1:  # but "it will rain" is not Will Rain, in a model of rain
            places = range(run.first, run.last + 1)
            return any(map(self._is_capitalised, places)) or terms.isdisjoint(
                map(self._key, places)
            )
        word = self.words[run.last]
        before, after = self.text[: word.start], self.text[word.end :]
        needs_a_capital = word.key in ORDINARY or word.key not in MONTHS  # "jan" is no word
        if needs_a_capital and not self._is_capitalised(run.last):
            is_file = before.endswith("_") or _IN_A_FILE_NAME.match(after)
            return bool(is_file) and word.key not in terms
        following = self._key(run.last + 1) if after[:1].isspace() else ""
        is_signed = before.strip() and not after.strip(" .)\n")
        if run.first < run.last or _POSSESSIVE.match(after) or following in AFTER_A_PERSON:
            return True
        return not is_a_date(self.text, word) and bool(
            self._key(run.last - 1) in BEFORE_A_PERSON
            or (is_signed and _BEFORE_A_SIGNATURE.search(before[-8:]))
            or not (word.key in terms or (following in AFTER_A_VERB and _opens(before)))
        )

    def span(self, run: _Run) -> tuple[int, int]:
        start, end = self.words[run.first].start, self.words[run.last].end
        is_unclosed = "(" in self.text[start:end].rpartition(")")[2]
        return start, end + (is_unclosed and self.text[end : end + 1] == ")")

    def _key(self, place: int) -> str:
        return self.words[place].key if 0 <= place < len(self.words) else ""

    def _gap(self, left: int) -> str:
        return self.text[self.words[left].end : self.words[left + 1].start]

    def _touch(self, left: int) -> bool:
        """Whether no more parts this word from the next than may stand within a name."""
        key, gap = self.words[left].key, self._gap(left)
        is_short = len(key) == 1 or (key in TITLES and len(key) < 5)
        return bool(
            _WITHIN_A_NAME.fullmatch(gap) or (is_short and _AFTER_AN_ABBREVIATION.fullmatch(gap))
        )

    def _is_capitalised(self, place: int) -> bool:
        return not self.text[self.words[place].start].islower()

    def _is_marked(self, place: int, left: int) -> bool:
        """Whether a word has a capital, or is tied to its neighbour as in an id."""
        return self._is_capitalised(place) or not any(map(str.isspace, self._gap(left)))


def _opens(before: str) -> bool:
    """Whether a sentence starts after this text."""
    return before.rstrip(" \"“‘'(")[-1:] in ("", ".", "!", "?", ":", "\n")
