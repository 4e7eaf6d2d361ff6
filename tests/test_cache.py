import errno
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sentiment_lab.cache import cache_folder, cached, digest_texts


@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[:-40], lambda old: old[:900] + b"\xff" + old[901:]],
    ids=["emptied", "cut", "one byte changed"],
)
def test_a_damaged_entry_is_rebuilt(damage, tmp_path):
    def load():
        return cached(tmp_path.name, "key", lambda: {"numbers": np.arange(1000)})["numbers"]

    load()
    (entry,) = (cache_folder() / tmp_path.name).glob("*.npz")
    sound = entry.read_bytes()
    entry.write_bytes(damage(sound))
    np.testing.assert_array_equal(load(), np.arange(1000))
    assert len(entry.read_bytes()) == len(sound)


def test_callers_at_the_same_time_share_one_build():
    builds = []

    def build():
        builds.append(time.sleep(0.1))
        return {"numbers": np.arange(3)}

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached("shared", "key", build), range(4)))
    assert [each["numbers"].tolist() for each in results] == [[0, 1, 2]] * 4
    assert len(builds) == 1


def test_moving_a_boundary_between_texts_changes_the_digest():
    assert digest_texts(["ab", "c"]) != digest_texts(["a", "bc"])


def numbers():
    return {"numbers": np.arange(1000)}


def test_an_entry_holds_only_what_was_built():
    cached("exact", "key", numbers)
    assert list(cached("exact", "key", pytest.fail)) == ["numbers"]


def test_training_goes_on_without_a_cache_and_says_so_once(cli, reviews_csv, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # permissions would not stop root
    monkeypatch.setenv("SENTIMENT_LAB_CACHE", str(tmp_path / "file" / "cache"))
    done = cli(f"dataset.path={reviews_csv}", "model=naive_bayes", "tokenizer=whitespace")
    assert done.status == 0
    assert done.err.count("SENTIMENT_LAB_CACHE") == 1


def test_a_read_only_cache_still_gives_what_it_holds(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    cached("read-only", "key", numbers)
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    assert len(cached("read-only", "key", pytest.fail)["numbers"]) == 1000


def test_a_full_cache_keeps_no_half_entry():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, before[1]))
    try:
        built = cached("full", "key", lambda: {"numbers": np.arange(1 << 20)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert len(built["numbers"]) == 1 << 20
    assert not list((cache_folder() / "full").glob("*.npz"))


def test_an_error_in_building_is_not_taken_for_the_caches():
    with pytest.raises(FileNotFoundError):
        cached("missing", "key", (cache_folder() / "absent").read_bytes)
