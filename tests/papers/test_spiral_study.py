import numpy as np
import pandas as pd
import pytest
from drawings import TINY, spiral_cohort, tiny  # noqa: F401
from scipy.spatial.distance import pdist
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.errors import InktraceError
from inktrace.evaluation import balanced_samplings
from inktrace.images.backbones import load_backbone
from inktrace.images.descriptors import describe
from inktrace.images.ranges import fit_canvas
from inktrace.images.tracks import track_of
from inktrace.methods.learners import inner_folds
from inktrace.papers.spiral import study as spiral
from inktrace.papers.spiral.figures import pictures
from inktrace.papers.spiral.svm import COSTS, WIDTHS
from inktrace.papers.spiral.tables import CHOSEN

BEST = ("pressure", "altitude", "velocity")


@pytest.fixture(scope="module")
def run(tiny):  # noqa: F811
    return lambda cohort, **options: spiral.run(cohort, quick=True, runner=Runner(1), **tiny, **options)


@pytest.fixture(scope="module")
def study(run):
    return run(spiral_cohort())


def table(study, name):
    return next(table.rows for table in study.tables if table.name == name)


def column(study, method, name="prediction"):
    return study.evaluation.of(method).table()[name].to_numpy()


def test_writes_the_ten_tables_beside_the_papers(study):
    names = ["choosing-the-best", *(f"table-{number}" for number in range(1, 11)), "joined-descriptors"]
    assert [table.name for table in study.tables] == names
    assert [len(table.rows) for table in study.tables] == [3, 6, 6, 6, 6, 6, 6, 6, 4, 4, 6, 6]
    row = table(study, "table-6").iloc[2]
    assert list(row[["layer", "paper's layer", "paper's accuracy", "paper's sensitivity"]]) == [
        *("layer2", "conv3", "81.5 ± 7.1", "84.0 ± 6.6")
    ]
    assert table(study, "table-9")["paper's specificity"].iloc[-1] == "82.0 ± 16.6"
    assert study.headline == ("vote of pressure+altitude+velocity, layer2", CHOSEN)


def test_only_the_view_that_holds_the_difference_finds_it(study):
    assert study.accuracy.loc[["pressure", "input channels"]].to_numpy() == pytest.approx(100)
    assert study.accuracy.loc[["raw", "velocity"]].mean(axis=None) < 75
    assert table(study, "choosing-the-best")["accuracy"][1] == "100.0 ± 0.0"


def test_a_table_holds_the_mean_and_spread_of_its_predictions(study):
    rows = study.evaluation.of("raw, layer1").table().query("label == 1")
    each = 100 * rows.groupby("repeat")["prediction"].mean()
    assert table(study, "table-1")["sensitivity"][1] == f"{each.mean():.1f} ± {each.std():.1f}"


@pytest.mark.parametrize(
    ("vote", "layers"), [("layer3", ["layer3"]), ("layer2+layer4+pooled", ["layer2", "layer4", "pooled"])]
)
def test_votes_are_majorities(study, vote, layers):
    votes = np.mean([column(study, f"{view}, {layer}") for view in BEST for layer in layers], axis=0)
    assert 0 < votes[0] < 1 or 0 < votes[1] < 1
    assert (column(study, f"vote of pressure+altitude+velocity, {vote}") == (votes > 0.5)).all()


@pytest.mark.parametrize(
    ("name", "images"),
    [("velocity", [["velocity"]]), ("joined", [[v] for v in BEST]), ("input channels", [BEST])],
)
def test_experts_decide_as_grid_search_on_the_full_descriptors(study, tiny, name, images):  # noqa: F811
    cohort, backbone = spiral_cohort(), load_backbone(TINY, tiny["weights"])
    split = balanced_samplings(cohort, 1)[0]
    train, test = cohort.subset(split.train), cohort.subset(split.test)
    canvases = [[fit_canvas(view, train.measured(track_of)) for view in views] for views in images]
    known, new = (
        np.hstack(
            [describe(backbone, each, part.measured(track_of), [4])[0] for each in canvases], dtype=float
        )
        for part in (train, test)
    )
    grid = {"C": COSTS, "gamma": np.array(WIDTHS) / pdist(known, "sqeuclidean").mean()}
    search = GridSearchCV(SVC(), grid, cv=PredefinedSplit(inner_folds(train.labels, 5, 0)))
    search.scoring = lambda svc, x, y: np.mean([np.mean(svc.predict(x[y == k]) == k) for k in set(y)])
    expected = search.fit(known, train.labels).predict(new)
    assert (column(study, f"{name}, layer4")[: len(test)] == expected).all()


def test_the_chosen_setting_is_the_best_on_the_inner_folds(study):
    details = study.evaluation.details
    chosen = details[CHOSEN][0]
    assert chosen["inner_accuracy"] == max(fits[0]["inner_accuracy"] for fits in details.values())
    assert (column(study, CHOSEN, "probability") == column(study, chosen["chosen"], "probability"))[:6].all()


def test_a_test_participant_moves_no_one_else_unless_as_published(run, study):
    outlier = balanced_samplings(spiral_cohort(), 1)[0].test[0]

    def others(result):
        return result.evaluation.predictions.query(
            "repeat == 0 and participant != @outlier", local_dict={"outlier": outlier}
        )

    def pressing():
        return spiral_cohort(
            change=lambda name, task: {"pressure": np.full(300, 9000)} if name == outlier else {}
        )

    pd.testing.assert_frame_equal(others(run(pressing())), others(study), check_exact=True)
    published = [run(cohort, as_published=True) for cohort in (spiral_cohort(), pressing())]
    assert not others(published[0]).equals(others(published[1]))
    assert "the tested ones included" in published[0].cautions[-1]


def test_missing_views_people_and_repeats_are_left_out_with_a_note(run):
    whole = spiral_cohort(
        8, change=lambda name, task: {"altitude": None} | ({"pressure": None} if name == "S01" else {})
    )
    triples = [(f"S{k:02}", "loop", whole.recording(k)) for k in (0, 0, 1, 2, 3, 4, 5, 6)]
    study = run(Cohort.from_recordings(whole.people, triples))
    assert [table.name[6:] for table in study.tables[1:]] == ["1", "4", "5", "8", "9"]
    assert study.headline[0] == "velocity, layer2"
    assert study.selection == (
        "Only each person's first recording of the task 'loop' is used. That leaves out 1 participant with "
        "none."
    )
    assert study.notes[1:] == (
        "The tablet did not record pressure for S01, so that view is left out of all tables.",
        "The tablet did not record altitude, so that view is left out of all tables.",
    )


def test_two_views_still_fuse(run):
    study = run(spiral_cohort(6, change=lambda name, task: {"altitude": None}))
    assert list(table(study, "table-8")["views"]) == ["pressure", "velocity", "pressure+velocity"]
    assert list(table(study, "table-8")["paper's accuracy"]) == ["77.0 ± 9.5", "74.5 ± 5.4", "81.0 ± 7.7"]
    assert study.accuracy.loc["input channels"].min() == 100


def test_every_recording_without_ink_is_named(run):
    cohort = spiral_cohort(6, change=lambda name, task: {"pen_down": np.full(300, name > "S01")})
    with pytest.raises(InktraceError, match=r"(?s)S00/spiral\.csv: has no on-paper.*S01/spiral\.csv"):
        run(cohort)


def test_defaults_to_alexnet_and_to_nothing_else(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("offline")

    monkeypatch.setattr("torchvision.models.AlexNet_Weights.get_state_dict", offline)
    with pytest.raises(InktraceError, match="The weights of AlexNet could not be downloaded"):
        spiral.run(spiral_cohort(6))


def test_pictures_show_the_accuracies_and_each_class(study):
    heat_map, *galleries = pictures(study)
    controls, patients = (picture.figure.axes[0].images[0].get_array() for picture in galleries)
    assert heat_map.texts.astype(float).to_numpy() == pytest.approx(study.accuracy.to_numpy(), abs=0.05)
    pressure_row = slice(228, 456)
    assert controls[pressure_row].sum() > patients[pressure_row].sum()
