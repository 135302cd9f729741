"""The summaries that the figures draw."""

from __future__ import annotations

import numpy as np
import pandas as pd

from inktrace.description.findings import LEVEL, kinds_of
from inktrace.description.follow_up import Timeline
from inktrace.evaluation.plain_names import kind_title
from inktrace.recording import Floats

MOST_TASKS = 60


def sizes_by_kind(table: pd.DataFrame) -> pd.DataFrame:
    """For each task and kind of measure, the largest size of an effect with q under 0.05, or else 0."""
    sizes = table.get("adjusted_effect", table["effect"]).abs().where(table["q_value"] < LEVEL, 0)
    cells = sizes.where(table["q_value"].notna()).groupby([table["task"], kinds_of(table)], sort=False)
    return cells.max().unstack().reindex(table["task"].unique()).rename(columns=kind_title)


def medians_over_time(values: Floats, timeline: Timeline, groups: np.ndarray) -> pd.DataFrame:
    """For each person's `group` and each visit in turn: the median `time`, and the measure's quartiles."""
    rows = pd.DataFrame({"group": groups[timeline.person], "time": timeline.time, "value": values})
    rows["turn"] = rows.groupby(timeline.person).cumcount()
    cells = rows.dropna().groupby(["group", "turn"])
    found = {
        name: cells["value"].quantile(share) for name, share in (("q1", 0.25), ("median", 0.5), ("q3", 0.75))
    }
    return pd.DataFrame({"time": cells["time"].median(), **found}).reset_index()
