"""Write the stored model of format 1, simulated recordings for it, and their scores.

    python tests/model/make_format_1.py

Once format 1 is released these files stay as they are: they stand for the models that users have saved.
"""

import shutil
from pathlib import Path

import inktrace
from inktrace.files import write_atomically
from inktrace.io.writing import plain_recording
from inktrace.simulation import simulate_participants
from inktrace.workflows.simulate import simulated_cohort

if __name__ == "__main__":
    folder = Path(__file__).with_name("format-1")
    shutil.rmtree(folder, ignore_errors=True)
    inktrace.train(simulated_cohort(16, 2, tasks=["word"], rate_hz=100), folder / "simulated.model", jobs=1)
    for person in simulate_participants(2, 2, seed=1, tasks=["word"], rate_hz=100):
        write_atomically(
            folder / "people" / person.name / "word.csv", plain_recording(person.recording("word"))
        )
    inktrace.predict(folder / "simulated.model", folder / "people", folder / "scores.csv")
