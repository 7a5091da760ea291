"""The report: one version of a study in one HTML file that needs nothing else."""

import base64
import hashlib
import platform
from importlib.metadata import version as version_of

from fastapi import Response

from beliefvine.charts.graph import Picture
from beliefvine.charts.rendering import style_sheet
from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.inference.infer import RANDOM_SEED
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED
from beliefvine.protocol.source import Source
from beliefvine.study.cross_validation import can_cross_validate, cross_validation
from beliefvine.study.independence import answers_after_reveal
from beliefvine.study.joint_extremes import joint_extremes
from beliefvine.study.panel_answers import answers_by_question
from beliefvine.study.provenance import Agreed
from beliefvine.study.scores import dependence, scores
from beliefvine.study.weighting import weighting_in_words
from beliefvine_server.access import Access
from beliefvine_server.briefing.appendix import Appendix
from beliefvine_server.consent.service import require_reportable, signatures
from beliefvine_server.errors import attempt
from beliefvine_server.practice import service as practice
from beliefvine_server.review import comments, versions
from beliefvine_server.review.report import results
from beliefvine_server.review.report_decision import decision
from beliefvine_server.settings import ASSETS
from beliefvine_server.sources import opening_source, source_names
from beliefvine_server.store.names import unnamed
from beliefvine_server.web.coding import coded
from beliefvine_server.web.templating import templates


def report(access: Access, *, source: Source | None, names: bool) -> Response:
    if access.version is None:
        raise ConflictError(
            "A report is of a version. Save one, and ask for its report at /models/ID@N/report."
        )
    study, source = access.study, source or opening_source(access)
    if source.round:
        raise InvalidInputError(
            "A report is of a version, and not of a closed round.", field="source"
        )
    if source.expert:
        require_reportable(access, source)
    net = attempt(lambda: access.source(source))["result"]
    decided = decision(access, net) if net and study.model.choices else None
    ranking = decided.ranking if decided else []
    number, found = access.version.number, attempt(lambda: results(access, source, ranking))
    arcs = net.network.arcs if net else {}
    codes = {each.expert.source: f"Expert {each.expert.code}" for each in study.interviews}
    style = style_sheet() + (ASSETS / "static/css/report.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'"
    version = next(each for each in versions.review(access).versions if each.number == number)
    threads = [each for each in comments.threads(access) if not each.resolved_by]
    names_of = source_names(access) | ({} if names else codes)
    judged = access.version.source
    with coded(access, unless=names) as code:
        page = templates.get_template("review/report.html").render(
            access=access,
            study=study,
            after_reveal=answers_after_reveal(study),
            model=study.model,
            version=version,
            judged_source=None if judged in (None, source) else names_of[version.source],
            source=source,
            fingerprint=access.version.fingerprint,
            source_name=names_of.get(source, source),
            query={"names": names},
            picture=Picture.for_a_page(study.model, arcs, code),
            results=found,
            decision=decided,
            all_answers=answers_by_question(study.pool).values() if study.interviews else [],
            joint_extremes=joint_extremes(study.pool),
            weighting=weighting_in_words(study.pool),
            consensus=[(each, Agreed.of(each)) for each in study.plenary.standings.values()],
            scores=attempt(lambda: scores(study.pool)),
            validation=can_cross_validate(study.pool)
            and attempt(lambda: cross_validation(study.pool)),
            dependence=attempt(lambda: dependence(study.pool)),
            last_round=max((a.round for i in study.panel for a in i.expert.standing), default=1),
            signatures=signatures(access),
            unnamed={each.code for each in unnamed(access.session, access.record)},
            practised=practice.results(access),
            threads=threads,
            appendix=Appendix(access),
            earlier_threads=comments.left_open_before(access, threads),
            software={name: version_of(name) for name in ("beliefvine", "numpy", "scipy")}
            | {"python": platform.python_version()},
            random_seeds={
                "formulas and sensitivities": RANDOM_SEED,
                "quasi-random points": SOBOL_RANDOM_SEED,
            },
            style=style,
            policy=policy,
        )
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    return Response(page, headers=headers, media_type="text/html")
