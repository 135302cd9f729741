"""The stroke study's first screen, in words."""

from __future__ import annotations

from inktrace.errors import joined
from inktrace.evaluation import Evaluation
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.wording import number
from inktrace.papers.strokes.published import HIGHLIGHTED
from inktrace.papers.strokes.tables import default_name, setting_name

LEAD = "ranking"
NETWORKS = {setting_name(cell, *setting): cell.upper() for cell, setting in HIGHLIGHTED.items()}
RANKING = (
    "For each task a random forest scored single strokes, and the tasks that did best among the training "
    "people voted."
)


def summary(evaluation: Evaluation, quick: bool) -> tuple[str, ...]:
    """Whether the paper's finding holds: its best ensemble against its three networks, paired by person."""

    def auc(name: str) -> str:
        return number("auc", evaluation.of(name).values["auc"])

    gains = {
        cell: paired_difference(evaluation.of(LEAD), evaluation.of(name)) for name, cell in NETWORKS.items()
    }
    beaten = [cell for cell, gain in gains.items() if gain.ci95[0] > 0]
    if ahead := [cell for cell, gain in gains.items() if gain.ci95[1] < 0]:
        answer = f"Unlike in the paper, the ensemble clearly loses to the {joined(ahead)}."
    elif quick:
        answer = "A quick run cannot tell whether the recurrent networks lose to the ensemble."
    elif len(beaten) == len(gains):
        answer = "As in the paper, the ensemble clearly beats all three recurrent networks."
    elif beaten:
        answer = f"The ensemble clearly beats the {joined(beaten)}, but not every recurrent network."
    else:
        answer = "These data show no clear difference between the ensemble and the recurrent networks."
    networks = joined(f"the {cell} {auc(name)}" for name, cell in NETWORKS.items())
    return (
        answer,
        f"The ensemble, '{LEAD}', judges strokes one by one and lets the best tasks vote; the networks read "
        f"strokes in their order. With the paper's settings, the ensemble has an AUC of {auc(LEAD)}, "
        f"{networks}. Guessing gives 0.5.",
        f"With inktrace's default settings, the ensemble has {auc(default_name(LEAD))} and the GRU "
        f"{auc(default_name('gru'))}.",
    )
