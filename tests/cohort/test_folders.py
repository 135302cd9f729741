import pickle
import sys

import pytest
from pen_files import as_json, motion, plain, put, svc, workbook

from inktrace import InktraceError, load_cohort
from inktrace.cohort.loading import as_cohort
from inktrace.errors import UsageError

PEN, MM = svc(motion(30)), plain(motion(30))
SHEET = "participant,label,age,sex\n007,AD,71.5,F\nJosé,HC,68,M\nP10,HC,80,F\n"
PEOPLE = {"007": [1, 71.5, "F"], "José": [0, 68, "M"], "P10": [0, 80, "F"]}
SHEETS = {
    "italian.csv": "\ufeffCodice;Diagnosi;Età;Sesso\n"
    "7;Malato;71,5;Femminile \nJOSE; Sano;68;Maschile\np10;sano;80;F\n",
    "title.csv": "Participant list\nName,Memory study\n\n" + SHEET + ",,,\n",
    "windows.csv": SHEET.replace("\n", ",,\r\n").encode("cp1252"),
    "unicode.txt": SHEET.replace(",", "\t").encode("utf-16"),
    "decomposed.csv": SHEET.replace("é", "e\u0301").replace("68", "68 years"),
    "pasted.csv": SHEET + SHEET,
    "book.xlsx": workbook(
        [["Read me"]],
        [["Study"], [], [None, " ID", "Class", None, "AGE", "Gender"], [None, 7, 1, None, 71.5, "female"], [],
         [None, "José ", "0", None, "68", "m"], [None, "P10", 0, None, 80, "F\xa0"]],
    ),
}  # fmt: skip


@pytest.fixture
def folder(tmp_path):
    files = {f"{who}/{task}.svc": PEN for who in PEOPLE for task in ("t2", "t10")}
    return put(tmp_path / "study", {**files, "participants.csv": SHEET})


def keys(cohort):
    return cohort.records[["participant", "task", "visit", "repeat"]].to_numpy().tolist()


def test_the_plain_layout_needs_no_option(folder):
    put(folder, {"007/visit-2/t2.svc": PEN, "007/t2.repeat-2.svc": PEN})
    cohort = load_cohort(folder)
    assert (cohort.name, cohort.target.classes, cohort.notes, cohort.settings) == (
        "study",
        ("control", "AD"),
        (),
        {},
    )
    assert cohort.people.T.to_dict("list") == PEOPLE
    assert [key[1:] for key in keys(cohort)[:4]] == [
        ["t2", "", ""],
        ["t2", "", "2"],
        ["t10", "", ""],
        ["t2", "visit-2", ""],
    ]
    assert len(pickle.loads(pickle.dumps(cohort)).recording(7)) == 30


@pytest.mark.parametrize("name", SHEETS)
def test_label_sheets_as_people_keep_them(name, folder, tmp_path):
    cohort = load_cohort(folder, labels=put(tmp_path, {name: SHEETS[name]}) / name)
    assert cohort.people.T.to_dict("list") == PEOPLE


def test_one_accent_or_sign_does_not_change_the_encoding(folder):
    put(folder, {"participants.csv": "id,label,z\n007,1,\u22121\nJosé,0,2\nP10,0,3\n"})
    assert load_cohort(folder).participants == list(PEOPLE)


def test_stray_files_do_no_harm_and_are_named(folder):
    clean = load_cohort(folder).digest()
    strays = {"readme.txt": "Hello", "007/photo.jpg": "x", "007/notes.txt": "Tired on 3 May, 2024.\n"}
    results = {"out/report.html": "x", "out/results.json": "{}", "out/tables/table-1.csv": "a,b"}
    hidden = {".DS_Store": "x", "007/._t2.svc": "x", "~$participants.xlsx": "x", ".git/a.csv": "x"}
    put(folder, strays | results | hidden | {"007/practice.svc": PEN})
    (folder / "007" / "loop").symlink_to(folder)
    cohort = load_cohort(folder, ignore="practice*")
    assert cohort.digest() == clean
    assert all(name in " ".join(cohort.notes) for name in [*strays, "out/", "007/practice.svc"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse to make such a name")
def test_a_name_that_is_not_utf8_is_named(folder):
    with pytest.raises(InktraceError, match=r"(?s)not UTF-8.*Ren"):
        load_cohort(put(folder, {"Ren\udce9/t2.svc": PEN}))


def test_every_unmatched_person_is_named_at_once(folder):
    put(
        folder,
        {
            "extra/t2.svc": PEN,
            "participants.csv": SHEET.replace("José,HC", "José,") + "gone,AD,,\nlost,HC,,\n",
        },
    )
    with pytest.raises(InktraceError) as error:
        load_cohort(folder)
    offenders = [
        "José: has data and no label",
        "extra: has data",
        "gone: has a label and no data",
        "lost: has a",
    ]
    assert all(offender in str(error.value) for offender in offenders)
    for options in ({"skip_unmatched": True}, {"exclude": ["jose", "extra", "gone", "lost"]}):
        cohort = load_cohort(folder, **options)
        assert (cohort.participants, len(cohort.records)) == (["007", "P10"], 4)
        assert all(name in " ".join(cohort.notes) for name in ("extra", "gone", "lost"))
    everyone = load_cohort(folder, labelled=False)
    assert (len(everyone), everyone.labelled, everyone.people["age"]["José"]) == (4, False, 68)


def test_every_unreadable_recording_is_named_at_once(folder):
    put(folder, {"007/t2.svc": "", "P10/t2.svc": PEN[:-9]})
    with pytest.raises(InktraceError, match=r"(?s)2 recordings.*007/t2.svc: is empty.*P10/t2.svc, line 31"):
        load_cohort(folder).measured(len)


def test_unclear_demographics_are_missing_and_named(folder):
    put(folder, {"participants.csv": SHEET.replace("71.5,F", "1950,2")})
    cohort = load_cohort(folder)
    assert cohort.people.loc["007", ["age", "sex"]].isna().all()
    assert [note.rsplit(": ")[-1] for note in cohort.notes] == ["1950.", "2."]


def test_millimetres_and_device_units_do_not_mix(folder):
    put(folder, {"José/t3.csv": MM})
    with pytest.raises(InktraceError, match=r"t3.csv: is in millimetres.*mm_per_unit"):
        load_cohort(folder).measured(len)
    assert load_cohort(folder, mm_per_unit=0.001).measured(lambda recording: recording.x[0]) == [23] * 7


def test_a_mouse_never_passes_for_a_pen(folder):
    put(folder, {"José/t3.json": as_json(x=[1, 2], y=[1, 2], time=[0, 8], pointerType="mouse")})
    with pytest.raises(InktraceError, match=r"t3\.json: was drawn with a mouse"):
        load_cohort(folder).measured(len)
    allowed = load_cohort(folder, allow_mouse=True)
    assert (len(allowed.measured(len)), "mouse" in allowed.notes[0]) == (7, True)


def test_a_pattern_names_every_part(tmp_path):
    names = ["Rome/AD/x/y/p1_v1_copy_word-2.SVC", "Rome/AD/p1_v2_spiral-1.svc", "Oslo/HC/p2_v1_spiral-1.svc"]
    put(tmp_path, dict.fromkeys(names, PEN))
    cohort = load_cohort(tmp_path, pattern="{site}/{label}/**/{participant}_v{visit:\\d}_{task}-{repeat}.svc")
    assert keys(cohort) == [
        ["p1", "copy_word", "1", "2"],
        ["p1", "spiral", "2", "1"],
        ["p2", "spiral", "1", "1"],
    ]
    assert (cohort.people.T.to_dict("list"), cohort.notes) == ({"p1": [1, "Rome"], "p2": [0, "Oslo"]}, ())


def test_a_pattern_that_fits_in_two_ways_says_which_it_took(tmp_path):
    cohort = load_cohort(put(tmp_path, {"P_1_word.svc": PEN}), pattern="{participant}_{task}.svc")
    assert "participant 'P', task '1_word'" in cohort.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "{task}.svc"}, "needs {participant}"),
        ({"pattern": "{participant}/{test}.svc"}, "unknown part {test}"),
        ({"pattern": "{participant}.svc"}, r"(?s)no file fits.*007/t10.svc"),
        ({"pattern": "{participant}/*.svc"}, r"(?s)same task.*007/t10.svc and 007/t2.svc"),
        ({"exclude": "nobody"}, "nobody to exclude"),
        ({"columns": {"label": "Dx"}}, "no column 'Dx'"),
        ({"columns": {"colour": "Dx"}}, "'colour' is none of"),
        ({"rate": 5}, "no setting 'rate'"),
        ({"labels": "absent.csv"}, "absent.csv: there is no such file"),
    ],
)
def test_wrong_options_are_named(options, message, folder):
    with pytest.raises(InktraceError, match=message):
        load_cohort(folder, **options)


def test_folders_named_for_classes(tmp_path):
    put(tmp_path, {"control/1.svc": PEN, "patient/1.svc": PEN})
    with pytest.raises(InktraceError, match=r"pattern='\{label}/\{participant}.svc'"):
        load_cohort(tmp_path)
    with pytest.raises(InktraceError, match=r"(?s)1: control and patient.*ids_within_class=True"):
        load_cohort(tmp_path, pattern="{label}/{participant}.svc")
    cohort = load_cohort(tmp_path, pattern="{label}/{participant}.svc", ids_within_class=True)
    assert cohort.people["label"].to_dict() == {"control-1": 0, "patient-1": 1}


def test_settings_are_relative_to_their_file_and_options_win(folder, tmp_path, monkeypatch):
    settings = "labels = '../dx.csv'\npositive = 2\nsimulated = true\nmm_per_unit = 0.001\n"
    put(tmp_path, {"study/cohort.toml": settings, "dx.csv": "id,dx\n7,2\nJosé,1\nP10,1\n"})
    monkeypatch.chdir(tmp_path)
    cohort = load_cohort("study", mm_per_unit=0.002)
    assert load_cohort("study/cohort.toml", positive="1").labels.tolist() == [0, 1, 1]
    monkeypatch.chdir(folder / "007")
    assert (cohort.labels.tolist(), cohort.simulated, cohort.recording(0).x[0]) == ([1, 0, 0], True, 46)
    assert (cohort.settings["positive"], cohort.settings["mm_per_unit"]) == (["2"], 0.002)


@pytest.mark.parametrize(
    ("text", "message"), [("pattern = {", "not valid TOML"), ("version = 2", "version should be 1, not 2")]
)
def test_wrong_settings_are_named(text, message, folder):
    with pytest.raises(InktraceError, match=rf"(?s)cohort\.toml.*{message}"):
        load_cohort(put(folder, {"cohort.toml": text}))


def test_one_file_one_participants_folder_and_loose_files(folder, tmp_path):
    assert keys(load_cohort(folder / "007" / "t2.svc")) == [["t2", "t2", "", ""]]
    assert keys(load_cohort(folder / "007")) == [["007", "t2", "", ""], ["007", "t10", "", ""]]
    loose = put(tmp_path / "loose", {"participants.csv": SHEET, **{f"{who}.csv": MM for who in PEOPLE}})
    assert load_cohort(loose).people.T.to_dict("list") == PEOPLE


def test_a_loaded_cohort_takes_no_reading_options(folder):
    cohort = load_cohort(folder)
    assert as_cohort(cohort) is cohort
    assert not as_cohort(cohort, labelled=False).labelled
    with pytest.raises(UsageError, match="already loaded"):
        as_cohort(cohort, swap_xy=True)
