"""Training the stroke paper's networks, beside PyTorch's own layers in a plain loop.

The baseline has the same layers, optimiser, batch and number of steps, and validates as often on as many
windows. It is timed in each of these forms, in float32 and in bfloat16, and the fastest counts:

- packed sequences;
- padded windows, each batch cut to its longest. Each direction is a layer of its own, read at the window's
  last stroke, so that padding changes no result.

Its batches are made before the clock starts, while inktrace's time includes all its preparation. Both sides
run on one thread. The targets are for the hand-written cells; the LSTM is PyTorch's on both sides.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import torch
from common import Row, best_of, real_data
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from inktrace.cohort import Cohort
from inktrace.cohort.loading import load_cohort
from inktrace.methods.networks.training import Batch, precision_of, repeatable
from inktrace.methods.segments import Segments
from inktrace.papers.strokes.recurrent import Recurrent
from inktrace.workflows.simulate import simulated_cohort

TRIAL_STEPS = 8
"""Each form of the baseline is tried on this many steps, and the fastest is timed in full."""
Tensors = dict[str, Tensor]


class Packed(nn.Module):
    def __init__(self, fitted: Recurrent) -> None:
        super().__init__()
        self.network = fitted.network()

    def forward(self, batch: Tensors) -> Tensor:
        joined = torch.cat([batch["packed"], self.network.embedding[batch["task of stroke"]]], dim=1)
        final = self.network.recurrence(PackedSequence(joined, batch["sizes"]))[1]
        states = torch.cat(tuple(final[0] if isinstance(final, tuple) else final), dim=1)
        return self.network.classify(states, batch["personal"])


class Padded(Packed):
    def __init__(self, fitted: Recurrent) -> None:
        super().__init__(fitted)
        both = self.network.recurrence
        self.directions = nn.ModuleList(type(both)(both.input_size, both.hidden_size) for _ in range(2))
        del self.network.recurrence

    def forward(self, batch: Tensors) -> Tensor:
        context = self.network.embedding[batch["tasks"]].expand(len(batch["padded"]), -1, -1)
        last = batch["lengths"] - 1, torch.arange(len(batch["lengths"]))
        states = [
            layer(torch.cat([batch[strokes], context], dim=2))[0][last]
            for layer, strokes in zip(self.directions, ("padded", "reversed"), strict=True)
        ]
        return self.network.classify(torch.cat(states, dim=1), batch["personal"])


def tensors_of(batch: Batch, labels: np.ndarray) -> Tensors:
    packed, lengths, tasks, personal = map(torch.from_numpy, batch.inputs)
    steps = torch.arange(int(lengths[0]))[:, None]
    sizes = (steps < lengths).sum(dim=1)
    padded = pad_packed_sequence(PackedSequence(packed, sizes))[0]
    return {
        "packed": packed, "sizes": sizes, "task of stroke": tasks[(steps < lengths).nonzero()[:, 1]],
        "padded": padded, "reversed": padded[(lengths - 1 - steps) % len(steps), torch.arange(len(lengths))],
        "lengths": lengths, "tasks": tasks, "personal": personal,
        "labels": torch.from_numpy(labels[batch.owners]).float(),
    }  # fmt: skip


def batches_of(fitted: Recurrent, cohort: Cohort) -> tuple[list[Tensors], list[Tensors]]:
    segments = Segments.for_training(cohort, cohort.strokes())
    examples, random = fitted.examples(cohort, segments), np.random.default_rng(0)
    training, validation = fitted.holdouts(cohort, segments)[0]
    batches = [batch() for _ in range(fitted.max_epochs) for batch in examples.epoch(training, random)[0]]
    assert len(batches) == fitted.details()["steps"]
    return (
        [tensors_of(batch, cohort.labels) for batch in batches],
        [tensors_of(batch, cohort.labels) for batch in examples.validation(validation)],
    )


def train_plainly(
    build: Callable[[], nn.Module],
    mixed: bool,
    batches: list[Tensors],
    validation: list[Tensors],
    checks: int,
) -> None:
    with repeatable(0):
        network, autocast = build(), partial(torch.autocast, "cpu", enabled=mixed)
        optimiser = torch.optim.AdamW(network.parameters(), 1e-4, weight_decay=5e-5, fused=True)
        for part in np.array_split(np.arange(len(batches)), checks):
            network.train()
            for batch in (batches[step] for step in part):
                with autocast():
                    loss = nn.functional.binary_cross_entropy_with_logits(network(batch), batch["labels"])
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
            network.eval()
            with torch.no_grad(), autocast():
                for batch in validation:
                    network(batch)


def compared(name: str, cohort: Cohort, cell: str, epochs: int, target: float) -> Row:
    fitted = Recurrent(cell=cell, max_epochs=epochs, device="cpu").fit(cohort)
    batches, validation = batches_of(fitted, cohort)
    precisions = {"float32": False} | ({"bfloat16": True} if "bf16" in precision_of("auto", "cpu") else {})
    forms = {
        f"`torch.nn` in a plain loop, {form.__name__.lower()}, {precision}": partial(
            train_plainly, partial(form, fitted), precisions[precision]
        )
        for form, precision in product((Packed, Padded), precisions)
    }
    trials = {words: best_of(2, partial(form, batches[:TRIAL_STEPS], [], 1)) for words, form in forms.items()}
    fastest = min(trials, key=trials.__getitem__)
    plain = partial(forms[fastest], batches, validation, len(fitted.details()["history"]["epoch"]))
    times = [(best_of(1, partial(fitted.fit, cohort)), best_of(1, plain)) for _ in range(3)]
    ours, theirs = np.min(times, axis=0)
    return Row(
        f"Train {cell}, {len(batches)} steps: {name}",
        ours,
        fastest,
        theirs,
        None if cell == "lstm" else target,
    )


def run(quick: bool = False) -> list[Row]:
    short = simulated_cohort(20 if quick else 174, tasks=34)
    jobs = [(f"{len(short)} simulated people, 34 short tasks", short, 1, 2.0)]
    if not quick:
        long = load_cohort(
            real_data("dysgraphia"), pattern="*/{participant}/*/*.svc", labels="data2_SciRep_pub.xlsx"
        )
        jobs.append(("the long dysgraphia sequences", long, 2, 1.0))
    cells = ("gru",) if quick else ("rnn", "lstm", "gru")
    return [compared(name, cohort, cell, *rest) for name, cohort, *rest in jobs for cell in cells]
