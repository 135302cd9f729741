"""Paths, S3 addresses and the store of finished fits."""

import os
import pickle
import socket
import traceback
from pathlib import Path

import pandas as pd
import pytest

import inktrace
from inktrace.compute import store
from inktrace.compute.store import FitStore, key_of
from inktrace.errors import InktraceError, UsageError
from inktrace.files import locate, without_credentials, write_atomically


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    write_atomically(tmp_path / "a.txt", "old")

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(InktraceError, match=r"a\.txt: cannot be written \(No space left on device\)"):
        write_atomically(tmp_path / "a.txt", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes, and needs a privilege for links")
def test_writing_keeps_a_files_privacy_and_a_link(tmp_path):
    write_atomically(tmp_path / "deep/a.txt", "old")
    (tmp_path / "deep/a.txt").chmod(0o600)
    (tmp_path / "link").symlink_to("deep/a.txt")
    write_atomically(tmp_path / "link", "né")
    assert (tmp_path / "deep/a.txt").read_bytes() == b"n\xc3\xa9"
    assert (tmp_path / "deep/a.txt").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("http://ana:hunter2@127.0.0.1:9000/x", "http://***@127.0.0.1:9000/x"),
        ("see s3://AKIA:ab/c+d@bucket/x now", "see s3://***@bucket/x now"),
        ("s3://b/x?X-Amz-Credential=AKIA&X-Amz-Signature=ff&v=1", "s3://b/x?***&***&v=1"),
        ("s3://bucket/ana@clinic/x.csv", "s3://bucket/ana@clinic/x.csv"),
        ("data/ana@clinic", "data/ana@clinic"),
    ],
)
def test_addresses_lose_their_credentials(text, safe):
    assert without_credentials(text) == safe


@pytest.mark.parametrize(
    "address",
    [
        "s3://AKIA:hunter2@b/x",
        "s3://AKIA:hunter2/+x@b/x",
        "s3://b/x?X-Amz-Signature=hunter2",
        "ftp://a:hunter2@127.0.0.1/x",
    ],
)
def test_an_address_with_credentials_is_refused_and_not_repeated(address, aws, cli, tmp_path):
    done = cli("evaluate", address, "--out", tmp_path)
    assert done.status == 2
    assert "hunter2" not in done.err + done.out


def test_an_address_needs_a_bucket(aws):
    with pytest.raises(UsageError, match="is not the name of a bucket"):
        locate("s3:///cohort")


def test_a_file_on_s3_is_never_stale_and_its_path_holds_no_secret(bucket):
    path = locate(f"{bucket}/a b/é#1.txt")
    for text in ("one", "a longer second"):
        write_atomically(path, text)
        assert [entry.read_text() for entry in path.parent.iterdir()] == [text]
    assert b"dummy" not in pickle.dumps(path)
    assert locate(Path(str(path))) == path


def test_a_missing_bucket_is_named_and_not_created(aws):
    for _ in range(2):
        with pytest.raises(InktraceError, match="there is no bucket 'misspelt'"):
            write_atomically("s3://misspelt/out/a.txt", "")


def test_an_unreachable_server_is_named_without_its_password(bucket, closed_port, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://ana:hunter2@127.0.0.1:{closed_port}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(InktraceError, match=rf"S3 server at http://\*\*\*@127.0.0.1:{closed_port}") as caught:
        locate(f"{bucket}/cohort")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_never_answers_is_given_up(bucket, monkeypatch):
    monkeypatch.setattr("inktrace.files.BUCKET_ANSWER_S", 0.3)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InktraceError, match="cannot reach the S3 server"):
            locate(f"{bucket}/cohort")


def test_missing_credentials_are_named(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InktraceError, match=r"found no usable AWS credentials. Set AWS_ACCESS_KEY_ID"):
        locate(f"{bucket}/cohort")


def test_a_model_on_s3_predicts_as_the_local_one(bucket, cli, tmp_path):
    inktrace.simulate(tmp_path / "cohort", 24, effect=2, tasks=1, jobs=1)
    for place in (tmp_path, bucket):
        assert cli("train", tmp_path / "cohort", "--out", f"{place}/model").status == 0
        assert cli("predict", f"{place}/model", tmp_path / "cohort", "--out", f"{place}/p.csv").status == 0
    assert len(pd.read_csv(tmp_path / "p.csv")) == 24
    assert locate(f"{bucket}/p.csv").read_bytes() == (tmp_path / "p.csv").read_bytes()


def test_a_key_changes_with_each_part_and_with_the_code(monkeypatch):
    keys = {key_of("ab", "c"), key_of("a", "bc"), key_of("ab", "c", 0)}
    assert key_of({"a": 1, "b": 2}) == key_of({"b": 2, "a": 1})
    monkeypatch.setattr(store, "code_version", lambda: "changed")
    assert len({*keys, key_of("ab", "c")}) == 4


def test_a_store_gives_back_exact_values_here_and_on_s3(tmp_path, bucket):
    for fits in (FitStore(tmp_path / "fits"), FitStore(locate(f"{bucket}/fits"))):
        assert fits.get("k") is None
        fits.put("k", {"p": [0.1 + 0.2, 5e-324]})
        assert fits.get("k") == {"p": [0.1 + 0.2, 5e-324]}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"format": 1, "ke',
        b"[]",
        b"\xff",
        b'{"format": 2, "key": "k", "value": 1}',
        b'{"format": 1, "key": "j", "value": 1}',
    ],
)
def test_a_damaged_or_foreign_entry_counts_as_not_done(tmp_path, content):
    (tmp_path / "k.json").write_bytes(content)
    assert FitStore(tmp_path).get("k") is None
