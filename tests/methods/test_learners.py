import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from inktrace.cohort import Target
from inktrace.methods.learners import sigmoid, similarity
from inktrace.methods.learners.calibration import calibrate, predicted
from inktrace.methods.learners.forest import Forest
from inktrace.methods.learners.linear import Logistic
from inktrace.methods.learners.normal_scores import NormalScores
from inktrace.methods.learners.profiles import ProfileRidge
from inktrace.methods.learners.ridge import PENALTIES, kernel_path
from inktrace.methods.learners.truth import Truth
from inktrace.statistics.ranks import auc


def reference_logistic(inputs, labels, cost):
    """Equal weights stand for C, which scikit-learn 1.10 deprecates."""
    weights = np.full(len(labels), float(cost))
    return LogisticRegression(class_weight="balanced", tol=1e-10).fit(inputs, labels, weights)


def sample(rows, columns=8, seed=0, patients=0.3):
    random = np.random.default_rng(seed)
    labels = (random.random(rows) < patients).astype(int)
    inputs = random.normal(size=(rows, columns))
    inputs[:, 0] += labels
    inputs[:, 1] *= 1 + 2 * labels
    return inputs, labels


def test_logistic_matches_scikit_learn():
    inputs, labels = sample(80)
    reference = reference_logistic(inputs, labels, cost=0.5)
    assert Logistic(2).fit(inputs, labels).predict_proba(inputs) == pytest.approx(
        reference.predict_proba(inputs)[:, 1], abs=1e-6
    )


TARGETS = [Target(), Target.of_classes(("a", "b", "c")), Target.of_number("score")]


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.kind)
def test_ridge_matches_refitting_without_all_of_each_persons_rows(target):
    random = np.random.default_rng(0)
    inputs, groups = random.normal(size=(30, 40)), random.integers(16, size=30)
    labels = random.integers(len(target.classes), size=30) if target.classes else random.normal(size=30)
    truth = Truth(labels, groups, target)
    weights, biases, left_out = kernel_path(inputs @ inputs.T, np.arange(30), truth)
    assert {1, 2, 3} <= set(np.bincount(groups))
    for k in (0, len(PENALTIES) - 1):
        whole = Ridge(PENALTIES[k]).fit(inputs, truth.responses, truth.weights).predict(inputs)
        assert np.ravel(inputs @ inputs.T @ weights[k] + biases[k]) == pytest.approx(whole.ravel(), abs=1e-6)
        for own in (groups == group for group in set(groups)):
            refitted = Ridge(PENALTIES[k]).fit(inputs[~own], truth.responses[~own], truth.weights[~own])
            assert left_out[k, own].ravel() == pytest.approx(refitted.predict(inputs[own]).ravel(), abs=1e-6)


def test_calibration_matches_scikit_learn_and_recovers_known_odds_for_equal_classes():
    inputs, labels = sample(80)
    scaled = inputs[:, :1] / inputs[:, 0].std()
    reference = reference_logistic(scaled, labels, cost=2)
    slope, offset = calibrate(inputs[:, 0], Truth.binary(labels))
    assert slope * inputs[:, 0] + offset == pytest.approx(reference.decision_function(scaled), abs=1e-5)

    # Unit normals about 0, 1 and 2 have the log odds `k x - k^2 / 2`, however common each is.
    random = np.random.default_rng(0)
    labels = random.choice(3, 30_000, p=[0.6, 0.3, 0.1])
    scores = np.outer(random.normal(labels), [0, 1, 2])
    slope, offsets = calibrate(scores / 7, Truth(labels, np.arange(len(labels)), TARGETS[1]))
    exact = predicted("classes", scores - [0, 0.5, 2])
    assert np.abs(predicted("classes", slope * scores / 7 + offsets) - exact).max() < 0.02

    numbers = 3 * inputs[:, 0] + inputs[:, 2] + 20
    found = calibrate(inputs[:, 0], Truth(numbers, np.arange(80), TARGETS[2]))
    assert found == pytest.approx(tuple(np.polyfit(inputs[:, 0], numbers, 1)))


def test_the_forest_weighs_classes_alike_when_everyone_starts_as_a_control():
    owners = np.repeat(np.arange(200), 3)
    labels = ((np.arange(600) % 3 == 2) & (owners < 100)).astype(int)
    assert Forest(50).fit(np.ones((600, 1)), labels, owners).predict(np.ones((1, 1))) == pytest.approx(0.5)


@pytest.mark.parametrize(("tasks", "people"), [(1, 9), (4, 9), (5, 16), (13, 37), (33, 20)])
def test_the_profile_kernel_is_its_definition(tasks, people):
    scores = np.random.default_rng(0).normal(size=(3, tasks, people)).astype(np.float32)

    def laplace(values):
        each = [
            np.exp(-cdist(f.T, f.T, "cityblock") / (2 / np.sqrt(np.pi) * f.std(axis=1).sum())) for f in values
        ]
        return np.mean(each, axis=0)

    squashed = np.tanh(0.8 * scores)
    expected = 0.6 * laplace(squashed) + 0.4 * laplace(np.sort(squashed, axis=1))
    profiles = similarity.Profiles(scores)
    assert profiles.of(scores, np.arange(3)) / 3 == pytest.approx(expected, abs=2e-6)
    assert profiles.of_landmarks() / 3 == pytest.approx(expected, abs=2e-6)


def test_normal_scores_follow_ranks_whatever_the_outliers():
    values = np.random.default_rng(0).lognormal(sigma=1.5, size=200)
    cube = np.stack([values, np.ones(200), np.where(np.arange(200) % 2, values, np.nan)], axis=1)[None]
    fitted = NormalScores().fit(cube, np.arange(200) % 2)
    scores = fitted.transform(cube)[:, 0]
    assert scores[0] == pytest.approx(stats.norm.ppf((stats.rankdata(values) - 0.5) / 200), abs=0.2)
    assert np.isnan(scores[1:]).all(), "a constant column, and one that only a class has, are not used"
    assert fitted.transform(cube * 1e12)[0].max() < 3


@pytest.mark.parametrize("random_cuts", [False, True])
def test_the_forest_is_as_accurate_as_scikit_learns_and_its_out_of_bag_score_is_honest(random_cuts):
    train, test = sample(400), sample(2000, seed=1)
    ours = Forest(200, random_cuts=random_cuts).fit(*train)
    theirs = RandomForestClassifier(200, random_state=0, class_weight="balanced").fit(*train)
    found = auc(test[1], ours.predict(test[0]))
    assert found == pytest.approx(auc(test[1], theirs.predict_proba(test[0])[:, 1]), abs=0.02)
    assert auc(train[1], ours.out_of_bag_) == pytest.approx(found, abs=0.05)


def test_out_of_bag_scores_leave_out_whole_participants():
    random = np.random.default_rng(0)
    owners = np.repeat(np.arange(100), 40)
    inputs, labels = random.normal(size=(100, 4))[owners] + 0.01 * random.normal(size=(4000, 4)), owners % 2
    assert auc(labels, Forest(50).fit(inputs, labels).out_of_bag_) > 0.99
    assert auc(labels, Forest(50).fit(inputs, labels, owners).out_of_bag_) == pytest.approx(0.5, abs=0.15)


def test_learners_do_not_learn_from_which_tasks_are_missing():
    def cohort(seed):
        random = np.random.default_rng(seed)
        labels = np.arange(200) % 2
        cube = random.normal(size=(1, 200, 6)) + random.normal(size=(8, 200, 6))
        cube[1:][random.random((7, 200)) < 0.5 * labels] = np.nan
        return cube, labels

    def flat(cube):
        return cube.transpose(1, 0, 2).reshape(200, -1)

    profile, forest = [], []
    for seed in range(6):
        (train, labels), (test, _) = cohort(seed), cohort(100 + seed)
        profile.append(auc(labels, ProfileRidge(seed).fit(train, Truth.binary(labels)).decide(test)))
        forest.append(auc(labels, Forest(100, seed).fit(flat(train), labels).predict(flat(test))))
    assert (np.mean(profile), np.mean(forest)) == pytest.approx((0.5, 0.5), abs=0.06)


def test_landmarks_lose_little_and_probabilities_are_calibrated_for_equal_classes():
    (train, labels), (test, truth) = sample(600, patients=0.2), sample(3000, seed=1, patients=0.5)
    exact, few = (
        sigmoid(ProfileRidge(landmarks=m).fit(train[None], Truth.binary(labels)).decide(test[None]))
        for m in (600, 100)
    )
    assert auc(truth, few) == pytest.approx(auc(truth, exact), abs=0.015)
    for low, high in ((0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1)):
        part = (few > low) & (few <= high)
        assert truth[part].mean() == pytest.approx(few[part].mean(), abs=0.07)


def test_an_outlier_score_is_the_mean_distance_to_other_people_s_nearest_rows():
    from sklearn.neighbors import NearestNeighbors

    from inktrace.methods.learners.neighbours import NearestNeighbours

    rows = np.random.default_rng(0).normal(size=(41, 5))
    rows[1], rows[40] = rows[0], np.nan
    tasks, learner = np.array(["a"] * 30 + ["b"] * 11), NearestNeighbours()
    scores = learner.fit_scores(rows, tasks, np.arange(41) // 2)
    without_own = NearestNeighbors(n_neighbors=10).fit(rows[2:30]).kneighbors(rows[:1])[0].mean()
    assert scores[:2] == pytest.approx(without_own, abs=1e-3) and np.isnan(scores[40])
    new = learner.scores(np.zeros((2, 5)), np.array(["b", "c"]))
    assert new[0] == pytest.approx(np.linalg.norm(rows[30:40], axis=1).mean(), abs=1e-3) and np.isnan(new[1])
