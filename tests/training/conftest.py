import pytest
from reviews import write_csv

import sentiment_lab


@pytest.fixture
def train(tmp_path):
    def run(reviews, *words):
        path = write_csv(tmp_path / "reviews.csv", reviews)
        return sentiment_lab.train([f"dataset.path={path}", f"output_dir={tmp_path}", *words])

    return run
