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
