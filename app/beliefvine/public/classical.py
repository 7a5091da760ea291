"""A study of experts' judgements: scored by Cooke's classical model, and pooled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args
from uuid import UUID

from beliefvine.belief_net import BeliefNet
from beliefvine.errors import InvalidInputError, NotFoundError
from beliefvine.io.native.opening import OpenedStudy, find_source, open_study
from beliefvine.io.tools.assessments import Imported
from beliefvine.lazy import lazy
from beliefvine.messages import Quoted
from beliefvine.model.outcomes import Goal
from beliefvine.network.copulas import Copula
from beliefvine.numerals import DecimalMark, counted
from beliefvine.protocol.source import Source
from beliefvine.public.files import net_of
from beliefvine.results.arguments import (
    EvidenceLike,
    as_copula,
    as_evidence,
    as_number,
    as_whole_number,
)
from beliefvine.scoring.classical import Weighting
from beliefvine.study.agreement import Agreement
from beliefvine.study.cross_validation import CrossValidation, cross_validation
from beliefvine.study.joint_extremes import joint_extremes_table
from beliefvine.study.marginal_pool import Curve
from beliefvine.study.participation import require_weights
from beliefvine.study.pooling import known_keys
from beliefvine.study.robustness import LeaveOut, Robustness, robustness
from beliefvine.study.scores import (
    Dependence,
    Scores,
    dependence,
    pooled_quantiles,
    scores,
    weights_by_item,
)
from beliefvine.study.study import Study
from beliefvine.study.weighting import weighting_in_words
from beliefvine.tabular import Table

_ByExpert = Mapping[str, float]
_EXCALIBUR_PAIR = {".dtt": ".rls", ".rls": ".dtt"}


@dataclass(frozen=True, repr=False, eq=False)
class ExpertStudy:
    """Experts' answers under one weighting. It never changes. Get one from `load_study`.

    Seeds, the items with a known realisation, give each expert a calibration score (statistical
    accuracy) and an information score. Their product is the combined score. The decision maker is
    the weighted mean of the experts' distributions, and is scored like an expert (R. M. Cooke,
    *Experts in Uncertainty*, 1991).

    >>> study = load_study("tobacco.dtt").with_weights("global", cut_off="optimal")
    >>> study.scores.decision_maker.calibration, study.quantiles["50%"]
    """

    _opened: OpenedStudy
    _files: str  # their names, for captions

    @property
    def _study(self) -> Study:
        return self._opened.study

    def with_weights(
        self,
        weights: Weighting | _ByExpert | None = None,
        *,
        cut_off: float | Literal["optimal"] | None = None,
        overshoot: float | None = None,
        power: float | None = None,
        curve: Curve | None = None,
        dependence: Literal["equal", "manual", "global", "d_calibration"] | _ByExpert | None = None,
        known: Iterable[str] | None = None,
    ) -> "ExpertStudy":
        """The same answers under another weighting. Whatever is not given stays as it is.

        Parameters
        ----------
        weights
            For marginals. `"equal"`; `"global"`, which are the combined scores; `"item"`, which use
            the information on each item; `"manual"`, as the file has them; or a number for each
            expert, by name or code. An expert who is not listed has no weight.
        cut_off
            The significance level α. Under global or item weights, an expert with a lower
            calibration score has no weight. `"optimal"` is the α that gives the decision maker the
            highest combined score.
        overshoot
            The share by which an item's intrinsic range passes all quantiles and the realisation
            at each end. EXCALIBUR's default is 0.1.
        power
            The calibration power, from 0.01 to 1. It multiplies the number of seeds in every
            calibration score, so a lower one makes the experts' scores more alike.
        curve
            What a pooled marginal is: the `"decision_maker"`, or the `"mixture"` of the experts'
            smooth distributions.
        dependence
            The weights for arcs. `"d_calibration"` scores experts on the arcs of the `known` nodes.
        """
        study = self._study
        given: dict[str, Any] = {"weights": weights, "dependence": dependence, "curve": curve}
        for name, manual in ("weights", "manual"), ("dependence", "manual_dependence"):
            if hasattr(given[name], "items"):  # as a pandas Series has too
                given[name], given[manual] = "manual", self._by_id(given[name])
        if isinstance(cut_off, str) and cut_off != "optimal":
            raise InvalidInputError("The cut-off is a number, or 'optimal'.", field="cut_off")
        if cut_off is not None:
            given["optimise"] = is_optimal = isinstance(cut_off, str)
            given["cut_off"] = 0.0 if is_optimal else as_number(cut_off)
        numbers = {"overshoot": overshoot, "power": power}
        given |= {name: as_number(each) for name, each in numbers.items() if each is not None}
        if known is not None:
            names = [known] if isinstance(known, str) else list(known)
            given["known"] = known_keys(study.model, names)
        changes = {name: value for name, value in given.items() if value is not None}
        pool = study.pool.reweighted(**changes)
        if cut_off and not pool.settings.rests_on_seeds:
            raise InvalidInputError("A cut-off needs global or item weights.", field="cut_off")
        require_weights(pool, changes)
        if pool is study.pool:
            return self
        # No version, approval or fingerprint covers these numbers.
        files = self._files
        if version := self._opened.version:
            files += f", with the answers of version {version.number} and other weights"
        return ExpertStudy(OpenedStudy(replace(study, settings=pool.settings), Source.POOL), files)

    @lazy
    def scores(self) -> Scores:
        """The scores and weight of each expert, and the scores of the decision maker."""
        return scores(self._study.pool)

    @property
    def quantiles(self) -> Table:
        """The pool's quantiles of each item. They are the decision maker's, but for a mixture."""
        return pooled_quantiles(self._study.pool)

    @property
    def weights_by_item(self) -> Table:
        """Each expert's weight on each item. It is zero where they gave no answer."""
        return weights_by_item(self._study.pool)

    @lazy
    def dependence(self) -> Dependence:
        """Each expert's d-calibration score and weight for arcs, and the pooled `arcs`."""
        return dependence(self._study.pool)

    @property
    def joint_extremes(self) -> Table:
        """What experts said of arcs' joint extremes, beside what each copula implies."""
        return joint_extremes_table(self._study.pool)

    def robustness(self, leave_out: LeaveOut = "seeds", most: int = 1) -> Robustness:
        """The decision maker's scores without each set of up to `most` seeds or experts."""
        if leave_out not in get_args(LeaveOut):
            raise InvalidInputError("Leave out 'seeds' or 'experts'.", field="leave_out")
        return robustness(self._study.pool, leave_out, as_whole_number(most, "most", 1, 2**31))

    @lazy
    def cross_validation(self) -> CrossValidation:
        """Performance weights against equal ones, on seeds that did not set the weights.

        They are this study's own weights if those are by performance, and otherwise global ones.
        """
        return cross_validation(self._study.pool)

    def agreement(
        self,
        objective: str | None = None,
        goal: Goal | None = None,
        evidence: EvidenceLike | None = None,
        *,
        constraints: Mapping[str, Any] | None = None,
        copula: Copula | None = None,
    ) -> Agreement:
        """Whether the panel agrees on the best option. The arguments are as for `BeliefNet.decide`.

        >>> found = study.agreement()
        >>> found.summary, found.experts[0].loss, found.questions[0].flips
        """
        study, given = self._study, as_evidence(self._study.model, evidence)
        copula, origin = as_copula(copula), self.belief_net().origin
        return Agreement(
            study, objective, goal, given, constraints=constraints, copula=copula, origin=origin
        )

    def belief_net(self, source: str = "pool") -> BeliefNet:
        """The belief net of the `"pool"`, of the `"team"`, or of an expert by name or code.

        Items of EXCALIBUR and ANDURYL that have no realisation are its nodes, without any arcs.
        """
        chosen = find_source(self._study, source)
        if chosen.round:
            raise InvalidInputError(
                "A closed round is a study of its own. Load it with `round={number}`.",
                number=chosen.round,
                field="source",
            )
        return net_of(replace(self._opened, source=chosen), self._files)

    def _by_id(self, weights: _ByExpert) -> dict[UUID, float]:
        by_id = {}
        for name, weight in weights.items():
            if not (expert := find_source(self._study, str(name)).expert):
                raise InvalidInputError("{name} is no expert.", name=Quoted(name))
            if expert in by_id:
                raise InvalidInputError("{name} has two weights.", name=Quoted(name))
            by_id[expert] = as_number(weight)
        return by_id

    def __repr__(self) -> str:
        model, pool = self._study.model, self._study.pool
        sizes = {"expert": len(pool.interviews), "seed": len(model.seeds), "node": len(model.nodes)}
        counts = ", ".join(counted(size, noun) for noun, size in sizes.items())
        return f"<{type(self).__name__} from {self._files}: {counts}. {weighting_in_words(pool)}>"


def load_study(
    *paths: str | PathLike[str],
    version: int | str | None = None,
    fingerprint: str | None = None,
    round: int | None = None,
    decimal: DecimalMark = None,
) -> ExpertStudy:
    """Reads a study with its experts' answers.

    Parameters
    ----------
    paths
        EXCALIBUR's `.dtt` and `.rls`, of which one is enough if the other lies beside it; ANDURYL's
        JSON, or its tables of items and of assessments; or an archive from the server. An archive
        comes with its own weighting, and the others with equal weights.
    version, fingerprint
        A version in an archive, as for `load`. By default, the study as it last stood.
    round
        A closed round in an archive.
    decimal
        `"."` or `","`, for tables whose numbers do not show which it is.
    """
    from beliefvine.io.formats import read_files  # here, as it loads openpyxl

    if not all(isinstance(path, str | PathLike) for path in paths):
        raise InvalidInputError("Give the path of each file as an argument.", field="paths")
    chosen = _with_partner([Path(path).expanduser() for path in paths])
    files = [(path.name, path.read_bytes()) for path in chosen]
    read, names = read_files(files, decimal=decimal), " and ".join(name for name, _ in files)
    if isinstance(read, Imported):
        if (version, fingerprint, round) != (None, None, None):
            raise NotFoundError("Only an archive has versions, fingerprints and rounds.")
        return ExpertStudy(OpenedStudy(read.study(), Source.POOL), names)
    source = "team" if round is None else f"round {round}"
    opened = open_study(read, source=source, version=version, fingerprint=fingerprint)
    return ExpertStudy(opened, names if round is None else f"{names}, {source}")


def _with_partner(paths: list[Path]) -> list[Path]:
    """Completes one file of EXCALIBUR's with the other. Their names may differ in case."""
    if len(paths) != 1 or not (ending := _EXCALIBUR_PAIR.get(paths[0].suffix.lower())):
        return paths
    path = paths[0]
    path.stat()  # so that a mistyped name is reported as such
    wanted = path.with_suffix(ending).name
    found = [each for each in path.parent.iterdir() if each.name.lower() == wanted.lower()]
    found = [each for each in found if each.stem == path.stem] or found
    if len(found) != 1:
        raise NotFoundError(
            "An EXCALIBUR study is one .dtt and one .rls. Put one {file} beside {given}, or give "
            "both paths.",
            file=wanted,
            given=path.name,
        )
    return [path, *found]
