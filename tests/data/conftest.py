import pytest
from data.samples import load, write


@pytest.fixture
def read(tmp_path):
    """Save some content as a file, and load it."""

    def read(content, name="reviews.csv", **settings):
        return load(write(tmp_path / name, content), **settings)

    return read
