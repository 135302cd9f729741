import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inktrace.errors import InktraceError
from inktrace.protocols import load_protocol, protocol_text, split_subtasks
from inktrace.recording import Recording


def test_the_25_tasks_have_the_categories_and_subtasks_of_table_2():
    protocol = load_protocol("darwin")
    assert [task.number for task in protocol.tasks] == list(range(1, 26))
    assert "".join(task.category for task in protocol.tasks) == "MGGGGCCCCCCCCMCCCMCMGCMGC"
    assert {task.number: task.subtasks for task in protocol.tasks if task.subtasks} == {
        14: (32, 33, 34),
        17: (26, 27, 28, 29, 30, 31),
    }
    assert [protocol.find(number).guides[0].diameter for number in (4, 5)] == [60, 30]


@pytest.mark.parametrize("name", ["T17", "17", 17, "task_17", "Task017", "T28"])
def test_a_task_is_found_by_any_usual_spelling_or_by_its_subtask(name):
    assert load_protocol("darwin").find(name).number == 17


@pytest.mark.parametrize("name", ["spiral", "35", "test17"])
def test_other_names_find_nothing(name):
    assert load_protocol("darwin").find(name) is None


def test_an_edited_copy_saved_by_notepad_loads(tmp_path):
    text = protocol_text("spiral").replace("turns = 4", "turns = 3").replace("\n", "\r\n")
    (tmp_path / "mine.toml").write_bytes(text.encode("utf-8-sig"))
    assert load_protocol(tmp_path / "mine.toml").tasks[0].guides[0].turns == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "T02"', 'name = "../T02"', "tasks 2 name: String should match"),
        ('name = "T02"', 'name = "t01"', "more than one task is called t01"),
        ("diameter = 60", "diametre = 60", "tasks 4 guides 1 circle diametre"),
        ("format = 1", "format = 2", "format: Input should be 1"),
        ("format = 1", "format = ", r"not valid TOML.*line 9"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(protocol_text("darwin").replace(old, new))
    with pytest.raises(InktraceError, match=message):
        load_protocol(tmp_path / "mine.toml")


def test_an_unknown_protocol_lists_the_shipped_ones():
    with pytest.raises(InktraceError, match="one of: spiral, darwin"):
        load_protocol("clock")


def written(letters_per_word, words_per_line):
    """Printed words whose writer pauses longest inside each, and goes back to dot the first letter."""
    rows, word_of = [], []
    for word, letters in enumerate(letters_per_word):
        left, base = 60 * (word % words_per_line), -20 * (word // words_per_line)
        marks = [[(left + 6 * i, base), (left + 6 * i + 4, base + 8)] for i in range(letters)]
        for number, mark in enumerate([*marks, [(left + 2, base + 11)]]):
            samples = [(*mark[0], 0)] * (30 if number == 1 else 2) + [(x, y, 1) for x, y in mark]
            rows += samples
            word_of += [word] * len(samples)
    x, y, down = np.array(rows, float).T
    return Recording(np.arange(len(x)) / 100, x, y, down > 0, start_clock_s=5.0), np.array(word_of)


@given(st.lists(st.integers(1, 7), min_size=1, max_size=6), st.integers(1, 3))
def test_words_are_split_by_place_and_keep_every_sample(letters, words_per_line):
    recording, word_of = written(letters, words_per_line)
    parts = split_subtasks(recording, len(letters))
    assert [len(part) for part in parts] == np.bincount(word_of).tolist()
    assert np.array_equal(np.concatenate([part.x for part in parts]), recording.x)
    assert all(part.t[0] == 0 for part in parts)
    assert np.allclose(np.concatenate([part.t + part.start_clock_s for part in parts]), recording.t + 5)


def test_fewer_marks_than_words_is_refused():
    with pytest.raises(InktraceError, match="touches down 2 times, so it cannot be split into 3"):
        split_subtasks(written([1], 1)[0], 3)
