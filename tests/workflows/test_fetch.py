import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from pen_files import put

from inktrace.workflows import fetch

TABLE = "ID,a1,a2,class\np,1.25E-05,2,P\nq,3,4,H\n"


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves files in a zip from a loopback server, and returns its address."""
    monkeypatch.setenv("INKTRACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def serve(files):
            shutil.make_archive(tmp_path / "darwin", "zip", put(tmp_path / "site", files))
            return f"http://127.0.0.1:{server.server_port}/darwin.zip"

        yield serve
        server.shutdown()


@pytest.fixture
def url(publish, tmp_path, monkeypatch):
    """The address of a small stand-in, packed and formatted otherwise than the copy that was hashed."""
    digest = fetch.content_digest(put(tmp_path, {"known.csv": TABLE}) / "known.csv")
    address = publish({"about.csv": "a,b\n1,2\n", "in/data.csv": TABLE.replace("1.25E-05", "0.0000125")})
    monkeypatch.setitem(fetch.DATASETS, "darwin", fetch.Dataset(address, digest, "Credit."))
    return address


def test_the_table_is_downloaded_once_and_mended_if_the_cache_is_damaged(url, cli, tmp_path):
    cached = tmp_path / "cache" / "data" / "darwin.csv"
    first, second = cli("fetch", "darwin"), cli("fetch", "darwin", "--out", tmp_path / "copy.csv")
    assert (first.out, "Downloading" in first.err, "Downloading" in second.err) == (
        f"{cached}\n",
        True,
        False,
    )
    cached.write_text(TABLE[:-8])
    assert "Downloading" in cli("fetch", "darwin").err
    assert cached.read_bytes() == (tmp_path / "copy.csv").read_bytes()


@pytest.mark.parametrize(
    "changed", [TABLE.replace("3,4", "3,5"), TABLE.replace("H", "P"), "<html>Moved</html>"]
)
def test_another_table_is_not_kept(changed, url, publish, cli, tmp_path):
    publish({"in/data.csv": changed})
    done = cli("fetch", "darwin")
    assert (done.status, "does not hold the expected table" in done.err) == (1, True)
    assert not (tmp_path / "cache").exists()


def test_a_failed_download_and_an_unknown_name(url, cli):
    done = cli("fetch", "darwin", "--url", url + ".gone")
    assert (done.status, "cannot be downloaded (404" in done.err) == (1, True)
    assert cli("fetch", "newton").status == 2


def test_the_real_table_passes(data, publish):
    content = (data / "darwin.csv").read_bytes()
    assert fetch.fetch("darwin", url=publish({"data.csv": content})).read_bytes() == content
