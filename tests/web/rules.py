"""Who may call each route. A route that is not listed here fails `test_access.py`."""

import re

# Whom each rule lets in. The outsider is an admin who is not on the team.
ALLOWED = {
    "public": {"owner", "editor", "reviewer", "outsider", "expert", "stranger"},
    "account": {"owner", "editor", "reviewer", "outsider"},
    "admin": {"outsider"},
    "member": {"owner", "editor", "reviewer"},
    "editor": {"owner", "editor"},
    "owner": {"owner"},
    "reviewer": {"reviewer"},
    "expert": {"expert"},
}

# `~` stands for /models/{model_id}, and `api` for /api/v1.
_ROUTES = {
    "public": """
        GET /openapi.json
        GET,POST /sign-in
        POST /sign-out
        GET,POST /join
        POST /join/open
        GET /interview/{expert_id}
        GET /healthz
        GET /docs
    """,
    "account": """
        GET,POST api/models
        POST api/imports
        POST api/fits
        GET api/examples
        POST api/examples/{example}
        GET api/account
        PUT api/account/password
        GET api/account/credentials
        DELETE api/account/credentials/{credential_id}
        POST api/account/tokens
        POST api/account/memberships
        GET /account
        POST /account/password
        POST /account/tokens
        POST /links
        GET /
        POST /models
        POST /imports
        POST /examples/{example}
    """,
    "admin": """
        POST api/account/invitations
        GET api/account/users
        PATCH api/account/users/{user_id}
        POST api/account/users/{user_id}/password-link
        POST /account/invitations
        POST /account/users/{user_id}/password-link
        POST /account/users/{user_id}
    """,
    "member": """
        GET api~
        GET api~/nodes/{node}/parents
        GET api~/network
        GET api~/correlations
        POST api~/condition
        POST api~/condition/batch
        POST api~/condition/table
        POST api~/sensitivity
        POST api~/importance
        POST api~/decision
        GET api~/scenarios
        GET api~/scenarios/comparison
        POST api~/curve
        POST api~/exceedance
        POST api~/kurtosis
        POST api~/gaussian
        POST api~/compare
        GET api~/provenance
        GET api~/fill
        GET api~/jobs
        GET api/jobs/{job_id}
        GET api/jobs/{job_id}/result
        POST api~/tables/size
        GET api/jobs/{job_id}/states
        POST api/jobs/{job_id}/update
        GET api~/experts
        GET api~/experts/{expert_id}/answers
        GET api~/consent
        GET api~/practice
        GET api~/scores
        GET api~/robustness
        GET api~/cross-validation
        GET api~/pool
        GET api~/dependence
        GET api~/consensus
        GET api~/consensus/{node}
        GET api~/consensus/{node}/parents/{parent}
        GET ~/consensus
        GET ~/consensus/{question_id}
        POST ~/consensus/{question_id}/preview
        GET api~/answers
        GET api~/rounds
        GET api~/rounds/{number}/moves
        POST api~/discussion
        POST api~/decision/agreement
        GET api~/exports
        GET api~/export
        GET api~/members
        GET api~/changes
        GET api~/deleted
        GET api~/versions
        GET api~/difference
        GET api~/report
        GET,POST api~/comments
        PATCH api~/comments/{thread}
        PUT,DELETE api~/comments/{thread}/{number}
        GET ~/pulse
        GET ~/draw
        GET ~/seeds
        GET ~/briefing
        GET ~/briefing/dossier
        GET ~/attachments/{attachment_id}
        GET api~/attachments
        GET api~/attachments/{attachment_id}
        GET ~/files
        GET ~/experts
        GET ~/experts/{expert_id}
        GET ~/questionnaire
        GET ~/answers
        GET ~/weights
        GET ~/robustness
        GET ~/cross-validation
        GET ~/rounds
        GET api~/room
        GET ~/room
        GET ~/room/projector
        GET ~/discuss
        GET ~/explore
        POST ~/explore/batch
        GET ~/explore/chart.svg
        GET ~/explore/chart.csv
        GET ~/explore/summary.csv
        GET ~/explore/correlations.csv
        GET ~/explore/importance.csv
        GET ~/decide
        GET ~/decide/options.csv
        GET ~/decide/information.csv
        GET ~/runs
        POST ~/runs/size
        GET ~/runs/{job_id}
        GET ~/review
        GET ~/report
        GET ~/difference
        GET,POST ~/comments
        POST ~/comments/{thread}
        POST ~/comments/{thread}/{number}
        GET ~/history
        GET ~/team
        GET api~/data
        GET api~/data/{dataset}
        GET api~/data/{dataset}/validation
        GET api~/data/{dataset}/copulas
        GET ~/data
        GET ~/data/{dataset}
        GET ~/data/{dataset}/validation
        GET ~/data/{dataset}/copulas
        GET api~/data/{dataset}/suggestions
        GET api~/data/{dataset}/suggestions/left-out
        GET ~/data/matrix
        GET ~/data/{dataset}/arcs
    """,
    "editor": """
        PATCH api~
        POST api~/nodes
        PATCH,DELETE api~/nodes/{node}
        POST,PUT api~/nodes/{node}/parents
        PUT,DELETE api~/nodes/{node}/parents/{parent}
        PUT api~/nodes/{node}/parents/{parent}/wording
        POST api~/seeds
        PATCH,DELETE api~/seeds/{seed}
        PUT api~/layout
        POST api~/changes/{revision}/undo
        POST api~/scenarios
        DELETE api~/scenarios/{scenario}
        PUT api~/fill
        POST api~/jobs
        POST api~/jobs/predictions
        POST api/jobs/{job_id}/cancel
        DELETE api/jobs/{job_id}
        POST api~/experts
        POST api~/experts/batch
        PATCH,DELETE api~/experts/{expert_id}
        POST,DELETE api~/experts/{expert_id}/link
        GET api~/experts/{expert_id}/elicitation/questions
        PUT api~/experts/{expert_id}/elicitation/answers/{question_id}
        POST api~/experts/{expert_id}/elicitation/answers/{question_id}/preview
        PUT api~/experts/{expert_id}/elicitation/orders/{node}
        GET api~/experts/{expert_id}/elicitation/implications
        POST api~/experts/{expert_id}/elicitation/submission
        GET api~/experts/{expert_id}/elicitation/revealed
        GET,PUT api~/experts/{expert_id}/elicitation/consent
        GET api~/experts/{expert_id}/elicitation/practice
        PUT api~/experts/{expert_id}/elicitation/practice/practice-{number}
        GET,POST ~/experts/{expert_id}/interview/consent
        GET ~/experts/{expert_id}/interview/practice
        GET,POST ~/experts/{expert_id}/interview/questions/practice-{number}
        POST ~/experts/{expert_id}/interview/questions/practice-{number}/preview
        PUT api~/consent
        POST api~/practice
        PUT,DELETE api~/practice/{number}
        POST ~/briefing/consent
        POST ~/briefing/practice
        POST ~/briefing/practice/{number}
        PATCH api~/pool
        PUT,DELETE api~/consensus/{node}
        POST api~/consensus/{node}/confirm
        PUT,DELETE api~/consensus/{node}/parents/{parent}
        POST api~/consensus/{node}/parents/{parent}/confirm
        POST ~/consensus/{question_id}
        POST api~/rounds
        PATCH api~/rounds/{number}
        POST api~/answers
        POST api~/deleted/nodes/{key}/restore
        POST api~/deleted/experts/{expert_id}/restore
        POST api~/versions
        POST api~/versions/{number}/restore
        POST api~/versions/{number}/review
        POST ~/draw/nodes/{node}/preview
        POST ~/draw/details
        POST ~/draw/nodes/{node}
        POST ~/draw/nodes/{node}/marginal
        POST ~/draw/nodes/{node}/parents/{parent}
        POST ~/draw/nodes/{node}/parents/{parent}/wording
        POST ~/natures
        GET ~/preview/start
        GET,POST ~/preview/questions/{question_id}
        POST ~/preview/questions/{question_id}/preview
        GET ~/preview/attachments/{attachment_id}
        POST ~/decide/objective
        POST ~/decide/limits
        POST ~/decide/limits/change
        POST ~/decide/groups
        POST ~/seeds
        POST ~/briefing/dossier
        POST ~/briefing/dossier/preview
        POST api~/attachments
        DELETE api~/attachments/{attachment_id}
        GET api~/experts/{expert_id}/elicitation/attachments/{attachment_id}
        GET ~/experts/{expert_id}/interview/attachments/{attachment_id}
        POST ~/seeds/{seed}
        POST ~/files
        POST ~/experts
        POST ~/experts/{expert_id}/link
        POST ~/experts/{expert_id}
        POST ~/weights
        PUT,DELETE api~/room
        POST api~/room/reveal
        POST api~/room/cards
        POST ~/room
        POST ~/room/reveal
        POST ~/room/cards
        POST ~/rounds
        POST ~/rounds/{number}
        GET ~/experts/{expert_id}/interview/start
        GET,POST ~/experts/{expert_id}/interview/questions/{question_id}
        POST ~/experts/{expert_id}/interview/questions/{question_id}/preview
        GET,POST ~/experts/{expert_id}/interview/order/{node}
        GET ~/experts/{expert_id}/interview/end
        POST ~/experts/{expert_id}/interview/submit
        POST ~/explore/fill
        POST ~/explore/scenarios
        POST ~/runs
        POST ~/runs/tables
        POST ~/runs/predictions
        POST ~/review
        POST api~/data
        POST api~/data/matrix
        POST api~/data/{dataset}/marginals
        POST api~/data/{dataset}/arcs
        POST api~/data/{dataset}/suggestions
        POST ~/data
        POST ~/data/matrix
        POST ~/data/{dataset}/marginals
        POST ~/data/{dataset}/arcs
        POST ~/data/{dataset}/suggestions
        DELETE api~/data/{dataset}
        PUT api~/data/{dataset}/order
        POST ~/data/{dataset}/order
    """,
    # Any member may also remove themselves.
    "owner": """
        DELETE api~
        POST api/deleted-models/{model_id}/restore
        DELETE api/deleted-models/{model_id}
        POST api~/members
        POST api~/attachments/{attachment_id}/purge
        PATCH,DELETE api~/members/{member_id}
        POST api~/experts/{expert_id}/erasure
        GET,POST ~/experts/{expert_id}/erasure
        POST ~/team
        POST ~/team/{member_id}
    """,
    "reviewer": """
        POST api~/versions/{number}/verdicts
        POST ~/review/{number}
    """,
    "expert": """
        GET api/elicitation/questions
        PUT api/elicitation/answers/{question_id}
        POST api/elicitation/answers/{question_id}/preview
        PUT api/elicitation/orders/{node}
        GET api/elicitation/implications
        POST api/elicitation/submission
        GET api/elicitation/revealed
        GET api/elicitation/room
        GET api/elicitation/room/pulse
        GET /interview/{expert_id}/room
        GET /interview/{expert_id}/room/pulse
        GET api/elicitation/attachments/{attachment_id}
        GET /interview/{expert_id}/attachments/{attachment_id}
        GET,PUT api/elicitation/consent
        GET api/elicitation/practice
        PUT api/elicitation/practice/practice-{number}
        GET,POST /interview/{expert_id}/consent
        GET /interview/{expert_id}/practice
        GET,POST /interview/{expert_id}/questions/practice-{number}
        POST /interview/{expert_id}/questions/practice-{number}/preview
        POST /interview/{expert_id}/open
        GET /interview/{expert_id}/start
        GET,POST /interview/{expert_id}/questions/{question_id}
        POST /interview/{expert_id}/questions/{question_id}/preview
        GET,POST /interview/{expert_id}/order/{node}
        GET /interview/{expert_id}/end
        POST /interview/{expert_id}/submit
    """,
}


def _in_full(path):
    return re.sub("^api", "/api/v1", path).replace("~", "/models/{model_id}")


RULES = [
    (f"{method} {_in_full(path)}", rule)
    for rule, lines in _ROUTES.items()
    for methods, path in map(str.split, lines.strip().splitlines())
    for method in methods.split(",")
]
