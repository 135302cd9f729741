import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import inktrace
from inktrace import extraction
from inktrace.errors import InktraceError
from inktrace.methods.default import Default
from inktrace.methods.estimator import Estimator
from inktrace.methods.learners.forest import Forest
from inktrace.model import archive, load_model
from inktrace.model.tree import Packer, unpack
from inktrace.registry import METHODS
from inktrace.workflows.simulate import simulated_cohort

STORED = Path(__file__).with_name("format-1")
STORED_SCIKIT_LEARN = "1.9."
TASKS = ["spiral", "word"]
SCORE_ALL = """
import json, sys
from inktrace import load_cohort, load_model
people = load_cohort(sys.argv[1])
print(json.dumps([load_model(path).score(people).table["probability"].tolist() for path in sys.argv[2:]]))
"""


@pytest.fixture(scope="module")
def cohort():
    return simulated_cohort(12, 3, tasks=TASKS, rate_hz=100)


@pytest.fixture(scope="module")
def model(cohort):
    return inktrace.train(cohort, folds=2, repeats=1, jobs=1)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "a.model")
    return tmp_path / "a.model"


def edit(path, change):
    with zipfile.ZipFile(path) as opened:
        members = {name: opened.read(name) for name in opened.namelist()}
    index = json.loads(members["model.json"])
    change(index)
    with zipfile.ZipFile(path, "w") as opened:
        for name, content in (members | {"model.json": json.dumps(index)}).items():
            opened.writestr(name, content)


def test_every_method_gives_the_same_probabilities_in_a_new_process_and_stores_no_id(cohort, model, tmp_path):
    import timm
    from safetensors.torch import save_file
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    save_file(timm.create_model("resnet18").state_dict(), weights := tmp_path / "random.safetensors")
    tiny = {"max_epochs": 1, "hidden": 8, "trees": 10, "members": 2, "device": "cpu", "weights": str(weights)}
    methods = [
        Estimator(classifier=RandomForestClassifier(5)),
        inktrace.method("vote", classifier=LogisticRegression()),
    ]
    for method in map(inktrace.method, METHODS):
        methods.append(replace(method, **{f.name: tiny[f.name] for f in fields(method) if f.name in tiny}))
    people = inktrace.simulate(tmp_path / "new", participants=2, effect=3, seed=1, tasks=TASKS, rate_hz=100)
    paths, expected = [tmp_path / f"{number}.model" for number in range(len(methods))], []
    for method, path in zip(methods, paths, strict=True):
        replace(model, method=method.fit(cohort)).save(path)
        expected.append(method.predict_proba(inktrace.load_cohort(people)).tolist())
        with zipfile.ZipFile(path) as opened:
            content = b"".join(map(opened.read, opened.namelist()))
        assert not any(
            who.encode(code) in content for who in cohort.participants for code in ("ascii", "utf-32-le")
        )

    finished = subprocess.run(
        [sys.executable, "-c", SCORE_ALL, people, *paths], capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout) == expected
    assert len(set(map(tuple, expected))) > len(METHODS) / 2


@pytest.mark.parametrize(
    ("name", "scores"),
    [("simulated", "scores"), *((name, name) for name in ("logistic", "svc", "stacked-logistic"))],
)
def test_a_model_of_format_1_gives_its_scores_also_when_saved_again(name, scores, tmp_path):
    import sklearn

    if name != "simulated" and not sklearn.__version__.startswith(STORED_SCIKIT_LEARN):
        pytest.skip(f"its estimator opens only with scikit-learn {STORED_SCIKIT_LEARN}x")
    load_model(STORED / f"{name}.model").save(again := tmp_path / "again.model")
    index = zipfile.ZipFile(again).read("model.json").decode()
    assert json.loads(index)["format"] == 2 and "inktrace." not in index
    expected = pd.read_csv(STORED / f"{scores}.csv")
    assert (expected["probability"] - 0.5).abs().min() > 0.015
    for path in (STORED / f"{name}.model", again):
        found = inktrace.predict(path, STORED / "people").table
        assert found["probability"].tolist() == pytest.approx(expected["probability"].tolist(), abs=0.01)


def test_features_that_a_later_release_adds_change_nothing(saved, monkeypatch):
    def scores():
        return load_model(saved).score(simulated_cohort(4, 3, 1, TASKS, rate_hz=100)).table

    before, values = scores(), extraction.recording_values
    monkeypatch.setattr(extraction, "RECORDING_FEATURES", ("added", *extraction.RECORDING_FEATURES))
    monkeypatch.setattr(extraction, "recording_values", lambda recording: np.r_[1e9, values(recording)])
    pd.testing.assert_frame_equal(scores(), before)


def test_a_model_whose_parts_no_longer_fit_is_refused(saved, cohort):
    model = load_model(saved)
    model.reference.names_[0] = "retired"
    with pytest.raises(InktraceError, match="no longer computes retired"):
        model.score(cohort)
    edit(saved, component("default"))
    with pytest.raises(InktraceError, match="does not work in this release"):
        load_model(saved).score(cohort)


def test_a_setting_that_a_later_release_adds_takes_its_default():
    assert unpack({"component": "random-forest", "state": {"trees": 7}}, None) == Forest(7)


plain_data = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | arrays.from_dtype(np.dtype("f4"))
    | arrays.arrays(
        st.sampled_from(["?", "u1", "i8", "f4", "f8", "U3"]), arrays.array_shapes(min_dims=0, min_side=0)
    ),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.sampled_from(["array", "dict"]), inner)
    ),
    max_leaves=8,
)


@given(plain_data)
def test_plain_data_comes_back_with_its_types(value):
    packer = Packer()
    text = json.dumps(packer.pack(value), allow_nan=False)
    with np.printoptions(floatmode="unique"):
        assert repr(unpack(json.loads(text), packer.blobs.__getitem__)) == repr(value)


def test_damage_anywhere_is_reported_or_harmless(saved, model):
    whole, reported = saved.read_bytes(), 0
    for place in np.linspace(0, len(whole) - 1, 25).astype(int):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
            saved.write_bytes(content)
            try:
                load_model(saved).save(saved)
                assert saved.read_bytes() == whole
            except InktraceError as error:
                assert str(error).startswith(f"{saved}: is damaged, or is not an inktrace model")
                reported += 1
    assert reported > 40


def method_is(node):
    return lambda index: index["parts"].update(method=node)


def component(name, **state):
    return method_is({"component": name, "state": state})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index: index.update(format=3), "format 3, and this inktrace reads up to format 2. Upgrade"),
        (lambda index: index.update(threshold=7), "is damaged"),
        (lambda index: index.pop("card"), "is damaged"),
        (component("better"), "uses a part called 'better'.*Upgrade"),
        (component("default", wisdom=1), "uses Default.wisdom.*Upgrade"),
        (component("default", predict_proba=1), "uses Default.predict_proba"),
        (component("default", __class__=1), "uses Default.__class__"),
        (component("builtins:print"), "uses a part called"),
        (component("inktrace.methods.default:Default"), "uses a part called"),
        (method_is({"array": 0, "dtype": "|O", "shape": [1]}), "other than plain data"),
        (method_is({"array": 0, "dtype": "<f8", "shape": [10**12]}), "is damaged"),
        (method_is([{"array": 0, "dtype": "|u1", "shape": [-1]}] * 2), "is damaged"),
        (method_is(json.loads("[" * 50 + "]" * 50)), "nested more than 32 deep"),
        (method_is({"estimator": 0, "scikit-learn": "0.24.2"}), r'pip install "scikit-learn==0.24.\*"'),
    ],
)
def test_a_newer_or_altered_file_is_refused_with_the_reason(saved, change, message):
    edit(saved, change)
    with pytest.raises(InktraceError, match=message):
        load_model(saved)


def test_a_file_that_unpacks_too_large_is_refused(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", saved.stat().st_size)
    with pytest.raises(InktraceError, match="is too large"):
        load_model(saved)


def test_code_is_neither_saved_nor_opened(cohort, model, tmp_path, monkeypatch):
    from sklearn.preprocessing import FunctionTransformer

    from inktrace.model import estimators

    @dataclass(kw_only=True)
    class Mine(Default):
        pass

    with pytest.raises(InktraceError, match="a Mine cannot be saved without code"):
        inktrace.train(cohort, tmp_path / "a.model", Mine())
    with_code = replace(model, method=Estimator(classifier=FunctionTransformer(json.dumps)))
    with pytest.raises(InktraceError, match=r"not known to be safe:\n  - json.dumps"):
        with_code.save(tmp_path / "a.model")
    with monkeypatch.context() as patch:
        patch.setattr(estimators, "_check_types", lambda content: None)
        with_code.save(tmp_path / "a.model")
    with pytest.raises(InktraceError, match="not known to be safe"):
        load_model(tmp_path / "a.model")


@pytest.mark.parametrize("boosted", [False, True])
def test_a_scikit_learn_tree_that_points_outside_itself_is_refused(boosted):
    from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

    from inktrace.model import estimators

    inputs = np.arange(60.0)[:, None]
    fitted = (
        HistGradientBoostingClassifier(max_iter=2) if boosted else GradientBoostingClassifier(n_estimators=2)
    )
    fitted.fit(inputs, inputs[:, 0] > 30)
    assert np.array_equal(
        estimators.load(*estimators.dump(fitted)).predict_proba(inputs), fitted.predict_proba(inputs)
    )
    children = (
        fitted._predictors[1][0].nodes["right"] if boosted else fitted.estimators_[1, 0].tree_.children_right
    )
    children[0] = 1000
    with pytest.raises(ValueError, match="points outside itself"):
        estimators.load(*estimators.dump(fitted))


def test_the_default_model_opens_and_scores_without_scikit_learn_or_torch():
    script = SCORE_ALL + "assert not {'sklearn', 'skops', 'torch'} & set(sys.modules)"
    arguments = [STORED / "people", STORED / "simulated.model"]
    finished = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
