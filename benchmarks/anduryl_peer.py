"""Times ANDURYL on a study: `python anduryl_peer.py A.dtt A.rls`. It needs its own environment."""

import json
import statistics
import sys
import time
import warnings
from typing import Any
from unittest.mock import MagicMock

sys.modules["PyQt5"] = MagicMock()  # its core imports Qt without using it
warnings.simplefilter("ignore")

import anduryl  # noqa: E402


def timed(method: str, repeats: int, **arguments: Any) -> float:
    times = []
    for _ in range(repeats):
        project = anduryl.Project()
        project.io.load_excalibur(*sys.argv[1:])
        start = time.perf_counter()
        getattr(project, method)(weight_type="global", overshoot=0.1, **arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


optimised = timed("calculate_decision_maker", 15, exp_id="DM", alpha=None)
print(json.dumps([optimised, timed("calculate_item_robustness", 3, max_exclude=3, alpha=None)]))
