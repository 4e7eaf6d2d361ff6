import numpy as np
import pandas as pd
import pytest
from reviews import make_reviews
from scipy.stats import pearson3

from sentiment_lab.cli.main import main
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.errors import UserError
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.rows import read_slices
from sentiment_lab.scoring.slices import skewed_tail


@pytest.fixture
def path(tmp_path):
    frame = pd.DataFrame(make_reviews(120), columns=["text", "label"])
    frame["id"], frame["Hotel"] = range(0, 240, 2), [f"hotel {n % 7}" for n in range(120)]
    frame.loc[3, "text"] = ""  # the rows after a skipped one keep their own cells
    frame.to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


@pytest.mark.parametrize("folds", ["true", "false"])
def test_held_out_rows_keep_their_slices(train_anew, path, tmp_path, folds):
    words = [f"dataset.path={path}", f"dataset.cross_validate={folds}"]
    sweep = train_anew("-m", "model=nbsvm,naive_bayes", "dataset.slice_columns=[hotel,id]", *words)
    assert main(["ensemble", str(sweep), "--output", str(tmp_path / "both")]) == 0
    for run in (next(sweep.glob("*nbsvm")), tmp_path / "both"):
        for answers in read_predictions(run, tuple(Record.read(run).labels)).values():
            assert read_slices(run, answers.ids) == {
                "hotel": [f"hotel {row % 7}" for row in answers.ids],
                "id": [str(2 * row) for row in answers.ids],
            }


def test_dates_are_grouped_before_anything_trains(path):
    frame = pd.read_csv(path).assign(created=pd.date_range("2025-01-30 09:00", periods=120))
    frame.to_csv(path, index=False)
    rows = Dataset(path=str(path), slice_columns=["created:month"]).load().labelled()
    assert rows.columns["created:month"][:3] == ["2025-01", "2025-01", "2025-02"]
    with pytest.raises(UserError, match="has no dates"):
        Dataset(path=str(path), slice_columns=["hotel:week"]).load()


def test_a_later_file_may_lack_the_column_and_the_first_may_not(path, tmp_path):
    (more := tmp_path / "b.csv").write_text("text,label\nA fine stay,positive\n")
    rows = Dataset(path=[str(path), str(more)], slice_columns="hotel").load().labelled()
    assert rows.columns["hotel"][-2:] == ["hotel 0", ""]
    with pytest.raises(UserError, match=r"no column 'hotle' \(dataset.slice_columns\)"):
        Dataset(path=str(path), slice_columns=["hotle"]).load()


def test_the_tail_of_a_skewed_distribution_is_scipys():
    deviations, skew = np.meshgrid(np.linspace(-6, 6, 24), [-3, -0.5, -1e-3, 0, 1e-7, 0.2, 4])
    assert skewed_tail(deviations, skew) == pytest.approx(pearson3.sf(deviations, skew), abs=1e-5)
