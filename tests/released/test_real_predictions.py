"""`default` gives the held-out probabilities on the real cohorts that it gave in release 0.1.0.

predictions-0.1.0.json holds them in the order of the sorted IDs, without IDs or labels.
"""

import json
from pathlib import Path

import pytest

import inktrace
from inktrace.evaluation import stratified_folds

STORED = json.loads(Path(__file__).with_name("predictions-0.1.0.json").read_text())
LAYOUTS = {
    "darwin.csv": {},
    "uci-spiral": {"pattern": "{label}/{participant}.txt"},
    "dysgraphia": {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_default_predicts_as_it_did(name, data, unpacked):
    path = (data if name.endswith(".csv") else unpacked) / name
    cohort = inktrace.load_cohort(path, **LAYOUTS[name])
    # 0.1.0 kept a patient of the UCI spirals who has no spiral: it gave them 0.5, and trained on them.
    predictions = inktrace.evaluate(cohort, splits=stratified_folds(cohort, 5, 1, 0)).predictions
    found = predictions.set_index("participant")["probability"].reindex(sorted(cohort.participants))
    found = found.fillna(0.5).to_numpy()
    assert found == pytest.approx(STORED[name], abs=0.05 if name == "uci-spiral" else 0.01)
