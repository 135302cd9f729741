"""Whatever is done to a file, the result is data or the project's own error."""

import io
import os
import random
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pen_files import every_format, motion, put, workbook

from inktrace import InktraceError, load_cohort, read
from inktrace.extraction import recording_values

TRIES = int(os.environ.get("INKTRACE_MANGLINGS", 60))
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\n\r\t ,;.-+e\"'#!<>{}[]:09\xff"),
    b"1e999",
    b"9" * 30,
    b"nan",
    b"\xc3\xa9",
]
RECORDINGS = every_format(motion(30))
TABLES = {
    "wide.csv": "ID,a1,b1,a2,b2,class\np,1,2,3,4,P\nq,5,6.5,7,8,H\nr,9,1,,,H\n",
    "long.csv": "participant;task;length_unit;a;b;age;label\n"
    "p;x;mm;1,5;2;70;1\np;y;mm;3;4;70;1\nq;x;mm;5;6;61;0\n",
    "strokes.csv": "Id,Segment,Slant,Sex,Label,Task_ID\n"
    "1,1,.5,F,Sano,1\n1,2,.6,F,Sano,1\n2,1,.7,M,Malato,1\n",
    "samples.csv": "subject,group,time,x,y\n"
    "a,AD,0:00:00.1,1,1\na,AD,0:00:00.2,2,2\nb,HC,0:00:01,1,1\nb,HC,0:00:02,3,3\n",
    "t.parquet": pd.DataFrame({"ID": ["p", "q"], "a": [1.5, 2], "class": ["P", "H"]}).to_parquet(),
    "book.xlsx": workbook([["ID", "a", "class"], ["p", 1.5, "P"], ["q", 2, "H"]]),
}


def manglings(content):
    content = content.encode() if isinstance(content, str) else content
    rng = random.Random(0)
    for _ in range(TRIES):
        data = content
        for _ in range(rng.choice([1, 1, 2, 5])):
            at = rng.randrange(min(len(data), rng.choice([80, len(data)])) + 1)
            stop = at + rng.choice([0, 1, 1, 8, 60])
            data = rng.choice(
                [data[:at], data[:stop] + data[at:], *[data[:at] + rng.choice(SPLINTERS) + data[stop:]] * 4]
            )
        yield data


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_mangled_recording(name, tmp_path):
    for data in manglings(RECORDINGS[name]):
        try:
            values = recording_values(read(put(tmp_path, {name: data}) / name, rate_hz=100))
        except InktraceError as error:
            assert name in str(error)
        else:
            assert not np.isinf(values).any()


@pytest.mark.parametrize("name", TABLES)
def test_a_mangled_table(name, tmp_path):
    for data in manglings(TABLES[name]):
        try:
            cohort = load_cohort(put(tmp_path, {name: data}) / name)
        except InktraceError as error:
            assert name in str(error)
        else:
            assert cohort.people.index.is_unique
            assert (cohort.owners >= 0).all()


def test_a_workbook_with_a_mangled_worksheet(tmp_path):
    with zipfile.ZipFile(io.BytesIO(TABLES["book.xlsx"])) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    for data in manglings(parts["xl/worksheets/sheet1.xml"]):
        with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
            for name, content in (parts | {"xl/worksheets/sheet1.xml": data}).items():
                book.writestr(name, content)
        try:
            assert load_cohort(tmp_path / "book.xlsx").kind == "features"
        except InktraceError as error:
            assert "book.xlsx" in str(error)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_a_mangled_archive(kind, tmp_path):
    folder = put(tmp_path / "in", {f"{who}/a.svc": RECORDINGS["a.svc"] for who in "pq"})
    whole = Path(shutil.make_archive(tmp_path / "a", kind, folder))
    for number, data in enumerate(manglings(whole.read_bytes())):
        name = f"{number}{whole.name}"
        try:
            assert len(load_cohort(put(tmp_path, {name: data}) / name).records) == 2
        except InktraceError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("participants.csv", "participant,label,age,sex,mmse\np,AD,70,F,21\nq,HC,61.5,M,30\n"),
        ("cohort.toml", "pattern = '{participant}/{task:\\w+}.svc'\npositive = ['AD']\nrate_hz = 100\n"),
    ],
)
def test_a_mangled_label_sheet_or_settings_file(name, content, tmp_path):
    put(
        tmp_path,
        {f"{who}/a.svc": RECORDINGS["a.svc"] for who in "pq"} | {"participants.csv": "id,dx\np,AD\nq,HC\n"},
    )
    for data in manglings(content):
        try:
            assert load_cohort(put(tmp_path, {name: data})).participants == ["p", "q"]
        except InktraceError as error:
            assert str(tmp_path) in str(error) or "pattern" in str(error)
