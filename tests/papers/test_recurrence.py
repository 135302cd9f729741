"""The fused recurrence against PyTorch's own layers, and windows against plain slicing."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import RobustScaler
from torch.nn.utils.rnn import pack_sequence

from inktrace.methods.networks.scaling import Personal, RobustScale
from inktrace.papers.strokes import cells
from inktrace.papers.strokes.recurrence import RecurrentNetwork, fused_states, packed_states, padded_states
from inktrace.papers.strokes.windows import Windows, gather

KINDS = [("rnn", "tanh"), ("rnn", "relu"), ("gru", "tanh"), ("lstm", "tanh")]


def on_the_cpu(layer, *windows):
    return (padded_states if layer.mode == "LSTM" else fused_states)(layer, *windows)


def one_at_a_time(layer, windows, context):
    states = []
    for window, constant in zip(windows, context, strict=True):
        final = layer(torch.cat([window, constant.expand(len(window), -1)], dim=1))[1]
        states.append((final[0] if isinstance(final, tuple) else final).ravel())
    return torch.stack(states)


@pytest.mark.parametrize(("cell", "activation"), KINDS)
@pytest.mark.parametrize("lengths", [[1], [9, 9, 9], [23, 12, 12, 7, 5, 5, 4, 3, 2, 1, 1]])
@pytest.mark.parametrize(
    ("states_of", "mixed", "tolerance"),
    [(on_the_cpu, False, 1e-5), (packed_states, False, 1e-5), (on_the_cpu, True, 0.1)],
)
def test_states_and_gradients_equal_those_of_unpadded_windows(
    cell, activation, lengths, states_of, mixed, tolerance
):
    torch.manual_seed(0)
    network = RecurrentNetwork(cell, activation, 5, 3, 4, 0, 19, 0.0)
    windows, tasks = [torch.randn(length, 5) for length in lengths], torch.randint(3, (len(lengths),))
    probe, weights = torch.randn(len(lengths), 38), [network.embedding, *network.recurrence.parameters()]
    expected = one_at_a_time(network.recurrence, windows, network.embedding[tasks])
    with torch.autocast("cpu", enabled=mixed):
        got = states_of(
            network.recurrence, pack_sequence(windows).data, np.array(lengths), network.embedding[tasks]
        )
    ours, theirs = ((s.detach(), *torch.autograd.grad((s * probe).sum(), weights)) for s in (got, expected))
    for mine, reference in zip(ours, theirs, strict=True):
        assert (mine - reference).norm() <= tolerance * reference.norm()


def test_the_fast_tanh_is_as_close_as_it_says():
    points = np.r_[np.linspace(-12, 12, 4001), 1e30, -1e30].astype(np.float32)
    assert np.abs([cells.tanh(x) for x in points] - np.tanh(points.astype(float))).max() < 2e-6


@given(st.lists(st.integers(1, 90), min_size=1, max_size=5), st.integers(2, 20), st.integers(1, 20))
def test_windows_slide_to_the_end_and_a_spread_of_them_misses_no_stroke(lengths, size, stride):
    stride, expected, origin = min(stride, size), [], 0
    for length in lengths:
        starts = sorted({*range(0, length - size, stride), max(length - size, 0)})
        expected += [(origin + start, min(size, length)) for start in starts]
        origin += length
    windows = Windows(np.array(lengths), size, stride)
    assert list(zip(*windows.spans(*windows.spread(1000)), strict=True)) == expected
    few = zip(*windows.spans(*windows.spread(1)), strict=True)
    assert {row for start, length in few for row in range(start, start + length)} == set(range(origin))


def test_a_window_is_standardised_by_its_own_known_values():
    values = np.random.default_rng(0).normal(5, 3, (30, 4)).astype(np.float32)
    values[:, 1], values[:, 2], values[[4, 21], 3] = 0.1, np.nan, np.nan
    starts, lengths = np.array([2, 20, 29]), np.array([12, 5, 1])
    blocks = [pd.DataFrame(values[s : s + n], dtype=float) for s, n in zip(starts, lengths, strict=True)]
    standard = [((b - b.mean()) / b.std(ddof=0).where(b.nunique() > 1)).fillna(0) for b in blocks]
    for standardise, expected in ((True, standard), (False, [b.fillna(0).clip(-10, 10) for b in blocks])):
        packed = pack_sequence([torch.tensor(block.to_numpy()) for block in expected]).data
        np.testing.assert_allclose(gather(values, starts, lengths, standardise), packed, atol=1e-6)


def test_robust_scaling_is_scikit_learns():
    values = np.random.default_rng(0).lognormal(size=(50, 3))
    values[::7, 1] = np.nan
    expected = RobustScaler().fit_transform(values)
    np.testing.assert_allclose(RobustScale().fit(values).transform(values), expected, rtol=1e-6)


def test_personal_features_are_those_that_the_cohort_has_and_unknowns_are_neutral():
    people = pd.DataFrame(
        {"age": [60, 70, 80, np.nan], "sex": list("FMFM"), "education": np.nan, "site": "x"}
    )
    personal = Personal().fit(people)
    assert personal.transform(people).tolist() == [[-1, 1, 0], [0, 0, 1], [1, 1, 0], [0, 0, 1]]
    assert personal.transform(people[["site"]]).tolist() == [[0, 0, 0]] * 4
