import functools
import hashlib
import http.server
import logging
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pooch
import pytest
from data.samples import write

from sentiment_lab.data.downloads import Download, data_folder
from sentiment_lab.errors import UserError


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves its `folder` on loopback, and lists what was asked for in `asked`."""
    monkeypatch.setenv("SENTIMENT_LAB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.asked.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as served:
        served.folder, served.asked = tmp_path / "served", []
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def offer(server, name, file, algorithm="sha256"):
    digest = hashlib.new(algorithm, (server.folder / file).read_bytes()).hexdigest()
    return Download(name, f"http://127.0.0.1:{server.server_port}/{file}", f"{algorithm}:{digest}")


def test_a_file_is_fetched_once_however_many_ask(server):
    write(server.folder / "vectors.gz", "content")
    download = offer(server, "set/news.gz", "vectors.gz", "md5")
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(Download.fetch, [download] * 4))
    assert paths == {data_folder() / "set" / "news.gz"}
    assert (paths.pop().read_text(), server.asked) == ("content", ["/vectors.gz"])


def test_what_is_there_is_used_as_it_is(server):
    write(server.folder / "a.csv", "theirs")
    write(data_folder() / "a.csv", "mine")
    assert offer(server, "a.csv", "a.csv").fetch().read_text() == "mine"
    assert not server.asked


def test_members_of_a_zip_share_one_download(server, tmp_path):
    for name in ("50d.txt", "100d.txt"):
        write(tmp_path / "packed" / name, name)
    shutil.make_archive(server.folder / "vectors", "zip", tmp_path / "packed")
    assert offer(server, "50d.txt", "vectors.zip").fetch().read_text() == "50d.txt"
    assert not (data_folder() / "100d.txt").exists()
    assert offer(server, "100d.txt", "vectors.zip").fetch().read_text() == "100d.txt"
    assert len(server.asked) == 1


def test_offline_the_message_says_what_to_put_where_and_that_works(server, tmp_path):
    write(tmp_path / "packed" / "corpus" / "pos" / "1.txt", "good")
    archive = shutil.make_archive(server.folder / "corpus_v1", "gztar", tmp_path / "packed")
    download = offer(server, "corpus", "corpus_v1.tar.gz")
    server.shutdown()
    server.server_close()
    with pytest.raises(UserError, match="no connection") as raised:
        download.fetch()
    assert download.url in str(raised.value)
    assert f"put it at {data_folder() / 'corpus_v1.tar.gz'}" in str(raised.value)
    shutil.copy(archive, data_folder())
    assert (download.fetch() / "pos" / "1.txt").read_text() == "good"


def test_a_changed_or_missing_file_leaves_nothing(server):
    path = write(server.folder / "a.csv", "original")
    download = offer(server, "a.csv", "a.csv")
    path.write_text("changed")
    with pytest.raises(UserError, match="checksum"):
        download.fetch()
    path.unlink()
    with pytest.raises(UserError, match="404"):
        download.fetch()
    assert not list(data_folder().glob("[!.]*"))


def test_a_download_leaves_poochs_logging_as_it_was(server):
    write(server.folder / "a.csv", "content")
    pooch.get_logger().setLevel(logging.INFO)
    offer(server, "a.csv", "a.csv").fetch()
    assert pooch.get_logger().level == logging.INFO
