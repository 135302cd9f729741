"""Methods beside their peers on several targets: ranks, gaps to the best peer, and shares of its error."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from inktrace.audit import Audit
from inktrace.errors import UsageError, some_of
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.metrics import LABELS, scoring_of
from inktrace.evaluation.outcome import Evaluation
from inktrace.evaluation.results import plain
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.wording import number, signed

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. A score is the AUC or, for a number, R²; its error is 1 less that.

    Attributes
    ----------
    evaluations : dict of str to Evaluation
        Each target's held-out predictions, of every method that applies to it, on the same splits.
    audits : dict of str to Audit
        The audit behind each target.
    methods : tuple of str
        All that were run, of which `peers` are the ones to be measured against.
    notes : tuple of str
        The targets and methods that were left out, and why.
    """

    evaluations: dict[str, Evaluation]
    audits: dict[str, Audit]
    methods: tuple[str, ...]
    peers: tuple[str, ...]
    protocol: str = ""
    notes: tuple[str, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Comparison of {some_of(self.methods)} on {some_of(list(self.evaluations))}>"

    def only(
        self, methods: Collection[str] | None = None, targets: Collection[str] | None = None
    ) -> Comparison:
        """The same results, ranked among fewer methods or over fewer targets.

        Parameters
        ----------
        methods : collection of str, optional
            Those to keep beside the peers.
        targets : collection of str, optional
            The names of the targets to keep.

        Returns
        -------
        Comparison
        """
        for wanted, known in ((methods, self.methods), (targets, list(self.evaluations))):
            if unknown := [name for name in wanted or () if name not in known]:
                raise UsageError(f"This comparison has no '{unknown[0]}'. It has: {', '.join(known)}.")
        kept = tuple(name for name in self.methods if methods is None or name in (*methods, *self.peers))
        found = {name: each for name, each in self.evaluations.items() if targets is None or name in targets}
        return replace(self, evaluations=found, methods=kept)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each target and a column for each method, with NaN where that does not apply."""
        rows = {
            target: {name: each.values[each.scoring.lead] for name, each in found.held_out.items()}
            for target, found in self.evaluations.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").reindex(
            index=list(rows), columns=list(self.methods)
        )

    @property
    def best_peers(self) -> pd.Series:
        """The peer with the highest score on each target."""
        return self.scores[list(self.peers)].idxmax(axis="columns")

    @property
    def gaps(self) -> pd.DataFrame:
        """Each of `scores` less the best peer's."""
        return self.scores.sub(self._best, axis="index")

    @property
    def error_shares(self) -> pd.DataFrame:
        """Each error divided by the best peer's. It is NaN where that peer makes none."""
        return (1 - self.scores).div((1 - self._best).where(self._best < 1 - 1e-9), axis="index")

    @property
    def standings(self) -> Table:
        """A row for each method, best first. Means are over the targets that it applies to."""
        found = pd.DataFrame(
            {
                "Targets": self.scores.count(),
                "Mean rank": self.scores.round(9).rank(axis="columns", ascending=False).mean(),
                "Mean gap": self.gaps.mean(),
                "Worst gap": self.gaps.min(),
                "Share of error": self.error_shares.mean(),
            }
        )
        found = found[found["Targets"] > 0].sort_values("Mean rank", kind="stable")
        forms = {"Mean rank": ".2f", "Mean gap": "+z.3f", "Worst gap": "+z.3f", "Share of error": ".2f"}
        cells = {name: [_cell(value, form) for value in found[name]] for name, form in forms.items()}
        caption = "Each method's rank, its gap to the best peer, and its share of that peer's error."
        return Table("standings", caption, found.assign(**cells).rename_axis("Method").reset_index())

    @property
    def details(self) -> Table:
        """A row for each method on each target, with 95% confidence intervals. That of the gap is paired."""
        rows = []
        for target, best in self.best_peers.items():
            found = self.evaluations[target]
            for name in self.scores.loc[target].dropna().index:
                own = found.of(name)
                lead, gap = own.scoring.lead, paired_difference(own, found.of(best))
                text = "best peer" if name == best else signed(lead, gap.value, gap.ci95)
                rows.append(
                    {
                        "Target": target,
                        "Method": name,
                        "Metric": LABELS[lead],
                        "Score": Cell.of(lead, own.estimates[lead]),
                        "Gap to the best peer": Cell.with_interval(text, gap.value, gap.ci95),
                        "Share of error": _cell(self.error_shares.loc[target, name], ".2f"),
                        "Unscored": int(own.rows["participant"][~own.scored].nunique()),
                    }
                )
        return Table("scores", "Each method on each target.", pd.DataFrame(rows))

    @property
    def cautions(self) -> list[str]:
        """What must be said beside a target's figures: its marks, failed checks and unscored people."""
        lines = []
        for target, found in self.evaluations.items():
            audit = self.audits[target]
            parts = [mark.lower() for mark in audit.marks(repaired=True)]
            if failed := [check.name for check in audit.checks if check.status == "failed"]:
                parts.append(f"fails the audit's checks of {', '.join(failed)}")
            scored = {name: found.of(name).scored for name in self.methods if name in found.held_out}
            most = np.any(list(scored.values()), axis=0)
            if fewer := [name for name, own in scored.items() if (own != most).any()]:
                parts.append(f"fewer people are scored by {', '.join(fewer)}")
            lines += [f"{target}: {'; '.join(parts)}."] * bool(parts)
        return lines

    def summary(self) -> str:
        """What the command prints."""
        metrics = [LABELS[scoring_of(self.audits[name].cohort.target).lead] for name in self.scores.index]
        scores = self.scores.map(lambda value: "-" if np.isnan(value) else number("auc", value))
        scores.index = [f"{name} ({metric})" for name, metric in zip(scores.index, metrics, strict=True)]
        parts = [f"Held out in {self.protocol}.", scores.to_string(), repr(self.standings)]
        return "\n\n".join(part for part in (*parts, "\n".join([*self.notes, *self.cautions])) if part)

    def to_json(self) -> dict[str, Any]:
        """The contents of `comparison.json`."""
        targets = {
            name: {
                "best_peer": self.best_peers[name],
                "methods": {m: each for m, each in found.to_json().items() if m in self.methods},
                "checks": [check.to_json() for check in self.audits[name].checks],
                "provenance": self.provenance.get(name),
            }
            for name, found in self.evaluations.items()
        }
        about = {"format": FORMAT, "protocol": self.protocol, "peers": list(self.peers)}
        return plain(about | {"notes": [*self.notes, *self.cautions], "targets": targets})

    @property
    def _best(self) -> pd.Series:
        return self.scores[list(self.peers)].max(axis="columns")


def _cell(value: float, form: str) -> Cell:
    return Cell("n/a" if np.isnan(value) else format(value, form), {"": value})
