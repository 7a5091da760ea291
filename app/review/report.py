"""The report: one version of a study in one HTML file that needs nothing else."""

import base64
import hashlib
import json
import platform
from functools import partial
from importlib.metadata import version as version_of
from typing import Any

from fastapi import Response

from app.analysis import scenarios, sensitivity
from app.analysis.service import curves, summaries, unconditioned
from app.charts.curves import CARD_BINS
from app.charts.graph import Picture
from app.engine.box import POINTS_SEED
from app.engine.inference import SEED
from app.errors import ConflictError, InvalidInputError
from app.judgement.spreads import spreads
from app.judgement.weighting import weighting_in_words
from app.panel import weights
from app.review import comments, versions
from app.settings import ASSETS
from app.judgement.study import Study
from app.store.records import VersionRecord
from app.values import DEFAULT_LEVELS
from app.web.access import Access
from app.web.provenance import origins
from app.web.responses import attempt
from app.web.scenario import source_names
from app.web.templating import templates

_MOST_TARGETS = 3


def default_source(access: Access) -> str:
    """The pool once experts have answered, and until then the team's own numbers."""
    return "pool" if any(each.expert.standing for each in access.study.panel) else "model"


def _results(access: Access, source: str) -> dict[str, Any]:
    resolved = access.source(source)
    model, network = resolved.model, resolved.network
    causes = {cause for node in model.nodes for cause in node.causes}
    ends = [node for node in model.parents_first if node.id not in causes]
    targets = [node for node in ends if node.causes][-_MOST_TARGETS:]
    ids = [node.id for node in targets]
    return {
        "resolved": resolved,
        "summaries": summaries(unconditioned(network), DEFAULT_LEVELS),
        "curves": curves(resolved, unconditioned(network), CARD_BINS),
        "origins": origins(access, source, list(model.parents_first), list(model.parents_first)),
        "targets": targets,
        "ends": len(ends),
        "scenarios": scenarios.compare(access, source, [node.id for node in ends]) if access.study.scenarios else [],
        "sensitivities": [attempt(partial(sensitivity.influences, resolved, id, {})) for id in ids],
    }


def _fingerprint(version: VersionRecord, study: Study) -> str:
    """A version's own counts the answers. This one also covers what they say."""
    said = [
        (each.expert.code, answer.question, answer.said, answer.order, answer.rationale)
        for each in study.panel
        for answer in each.expert.standing
    ]
    return hashlib.sha256(json.dumps([version.fingerprint, said]).encode()).hexdigest()[:32]


def report(access: Access, *, source: str | None, names: bool) -> Response:
    if access.version is None:
        raise ConflictError(
            "A report is of a version. Save one, and ask for that version's report."
        )
    study, source = access.study, source or default_source(access)
    if source.startswith("round:"):
        raise InvalidInputError(
            "A report is of a version, and not of a closed round.", field="source"
        )
    if source.startswith("expert:"):
        study.interview(source)
    number, results = access.version.number, attempt(lambda: _results(access, source))
    arcs = results["result"]["resolved"].network.arcs if results["result"] else {}
    codes = {each.expert.source: f"Expert {each.expert.code}" for each in study.interviews}
    style = "".join(
        (ASSETS / f"static/css/{name}.css").read_text(encoding="utf-8")
        for name in ("charts", "report")
    )
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'"
    saved = versions.review(access).versions[::-1]
    # Reviewers comment after a version is saved, so its threads run until the next one.
    threads = [
        each
        for each in comments.threads(access)
        if not each.resolved_by and (number == len(saved) or each.comments[0].at < saved[number].at)
    ]
    page = templates.get_template("review/report.html").render(
        access=access,
        study=study,
        model=study.model,
        version=saved[number - 1],
        source=source,
        fingerprint=_fingerprint(access.version, study),
        source_name=(source_names(access) | ({} if names else codes)).get(source, source),
        query={"names": names},
        picture=Picture.of(study.model, arcs),
        results=results,
        spreads=spreads(study.pool).values() if study.interviews else [],
        weighting=weighting_in_words(study.pool),
        scores=attempt(lambda: weights.scores(weights.pool_for(study))),
        dependence=attempt(lambda: weights.dependence(weights.pool_for(study))),
        threads=threads,
        software={name: version_of(name) for name in ("beliefvine", "numpy", "scipy")}
        | {"python": platform.python_version()},
        random_seeds={"formulas and sensitivities": SEED, "quasi-random points": POINTS_SEED},
        style=style,
        policy=policy,
    )
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    return Response(page, headers=headers, media_type="text/html")
