from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inktrace.audit.alignment import Stretch, align, arranged, coherence
from inktrace.audit.lattice import GAP, marginals
from inktrace.audit.layouts import padding_in


@given(st.integers(2, 7), st.integers(1, 3), st.integers(0, 999))
def test_marginals_equal_a_sum_over_every_order_keeping_match(count, gaps, seed):
    people, blocks = count + gaps, np.arange(count)
    gain = np.random.default_rng(seed).normal(0, 2, (people, gaps + 1))
    expected = np.zeros_like(gain)
    for owners in map(np.array, combinations(range(people), count)):
        expected[owners, owners - blocks] += np.exp(gain[owners, owners - blocks].sum())
    expected /= expected.sum() / count
    np.testing.assert_allclose(marginals(gain), expected, atol=1e-12)


@given(st.integers(5, 30), st.integers(2, 5), st.integers(2, 4), st.integers(0, 999))
def test_even_on_noise_each_block_is_placed_once_in_order_and_in_its_stretch(people, tasks, features, seed):
    random = np.random.default_rng(seed)
    side = random.permutation(np.arange(2 * people) % 2)
    stretches = [Stretch(np.flatnonzero(side == k), random.integers(k, people + 1, tasks)) for k in (0, 1)]
    known = np.zeros((2 * people, tasks), bool)
    for stretch in stretches:
        known[stretch.rows] = np.arange(people)[:, None] < stretch.counts
    source, sure = align(random.normal(size=(*known.shape, features)) * known[..., None], known, stretches)
    for stretch in stretches:
        for task, placed in enumerate(source[stretch.rows].T):
            assert list(placed[placed != GAP]) == list(stretch.rows[: stretch.counts[task]])
    assert ((sure >= 0) & (sure <= 1 + 1e-9)).all()


def test_coherence_is_the_mean_correlation_between_tasks():
    random = np.random.default_rng(0)
    scores = random.normal(size=(50, 1, 2)) + random.normal(size=(50, 4, 2))
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    expected = [np.corrcoef(scores[..., f].T)[np.triu_indices(4, 1)].mean() for f in range(2)]
    np.testing.assert_allclose(coherence(scores), expected)


def test_arranging_leaves_gaps_empty():
    assert arranged(np.array([[1, 2], [3, 4]]), np.array([[0, GAP], [1, 0]])).tolist() == [[1, 0], [3, 2]]


def test_the_first_of_a_run_of_copies_is_the_real_block():
    tasks = {
        (1, 2, 3, 4, 5, 6, 7, 8): 0,
        (1, 2, 3, 4, 5, 6, 6, 6): 2,
        (1, 2, 3, 4, 5, 6, GAP, GAP): 2,
        (1, 2, 3, 4, 5, 6, 5, 5): 2,
        (1, 2, 2, GAP, 5, 6, 7, 8): 0,
        (1, 2, 3, 4, 5, 6, 7, 1): 0,
        (GAP,) * 8: 8,
    }
    padding = padding_in(np.array(list(tasks)).T)
    assert (padding == (np.arange(8)[:, None] >= 8 - np.array(list(tasks.values())))).all()
