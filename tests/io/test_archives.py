import io
import pickle
import shutil
import tarfile
import zipfile

import pytest
from pen_files import motion, put, svc

from inktrace import InktraceError, load_cohort
from inktrace.io import archives

FILES = {
    "participants.csv": "participant,label\nJosé,1\nq,0\n",
    "José/a.svc": svc(motion(40)),
    "q/a.svc": svc(motion(50)),
}


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def tarred(path, files):
    with tarfile.open(path, "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return path


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
@pytest.mark.parametrize("top", [".", "study"])
def test_an_archive_works_as_its_folder(kind, top, tmp_path):
    folder = put(tmp_path / "in" / top, FILES)
    cohort = load_cohort(shutil.make_archive(tmp_path / "packed", kind, tmp_path / "in"))
    assert (cohort.name, cohort.digest()) == ("packed", load_cohort(folder).digest())
    assert cohort.recording(0).source.startswith(str(tmp_path / "packed"))


def test_zips_from_windows_and_macos(tmp_path):
    files = {"study\\" + name.replace("/", "\\"): content for name, content in FILES.items()}
    path = zipped(tmp_path / "a.zip", {**files, "__MACOSX/study/._q": "junk"})
    assert load_cohort(path).participants == ["José", "q"]
    unflagged = zipped(
        tmp_path / "b.zip", {name.replace("é", "##"): content for name, content in FILES.items()}
    )
    unflagged.write_bytes(unflagged.read_bytes().replace(b"Jos##", "José".encode()))
    assert load_cohort(unflagged).participants == ["José", "q"]


def test_a_worker_that_cannot_see_the_scratch_folder_unpacks_its_own(tmp_path):
    source = load_cohort(zipped(tmp_path / "a.zip", FILES)).contents.sources[1]
    shutil.rmtree(source.folder.scratch)
    archives._unpacked.cache_clear()
    assert len(pickle.loads(pickle.dumps(source))()) == 50


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_cannot_leave_the_folder(pack, tmp_path):
    for number, name in enumerate([str(tmp_path / "outside"), "a/../../outside"]):
        path = pack(tmp_path / f"{number}.{'zip' if pack is zipped else 'tar'}", {name: "text"})
        with pytest.raises(InktraceError, match="points outside"):
            archives.unpack(path)
    assert not (tmp_path / "outside").exists()


def test_links_cannot_leave_the_folder(tmp_path):
    link = tarfile.TarInfo("out")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InktraceError, match="cannot be unpacked"):
        archives.unpack(tmp_path / "a.tar")


def test_expansion_is_limited(tmp_path):
    with pytest.raises(InktraceError, match="unpacks to more than 64 MB"):
        archives.unpack(zipped(tmp_path / "a.zip", {"zeros": bytes(65 * 2**20)}))


def test_an_archive_that_is_cut_short_loses_nobody_silently(tmp_path):
    whole = tarred(tmp_path / "whole.tar", FILES)
    with tarfile.open(whole) as archive:
        last = archive.getmembers()[-1].offset
    cut = {f"{end}.tar": whole.read_bytes()[:end] for end in (100, last, last + 100, last + 600)}
    cut["a.zip"] = zipped(tmp_path / "whole.zip", FILES).read_bytes()[:-30]
    for name in cut:
        with pytest.raises(InktraceError, match="cannot be unpacked"):
            archives.unpack(put(tmp_path, cut) / name)


@pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")
def test_a_python_without_tar_filters_unpacks_files_and_refuses_links(tmp_path, monkeypatch):
    monkeypatch.delattr(tarfile, "data_filter", raising=False)
    assert len(load_cohort(tarred(tmp_path / "a.tar", FILES)).records) == 2
    link = tarfile.TarInfo("out")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "b.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InktraceError, match="is a link"):
        archives.unpack(tmp_path / "b.tar")
