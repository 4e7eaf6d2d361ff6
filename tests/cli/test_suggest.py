"""`suggest`: which texts go on a sheet, and that the sheet trains."""

import json
import shlex
import shutil
import tracemalloc
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from reviews import CUES, make_reviews, mixed_reviews, noisy_reviews, nonce, write_csv
from sklearn.feature_extraction.text import TfidfVectorizer

import sentiment_lab
from sentiment_lab.analysis.gain import verdict
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.embeddings import text_cache
from sentiment_lab.experiment.labelled_run import LabelledRun
from sentiment_lab.inference.inputs import Input, from_texts
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.suggest.choice import choose
from sentiment_lab.inference.suggest.variety import tf_idf
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.multilabel import MultiLabel
from sentiment_lab.training.fit import fit, task_of

NOTHING = np.empty(0, np.int64)
NEW = dict(make_reviews(200, seed=1))
READERS = {
    ".csv": pd.read_csv,
    ".xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    ".parquet": pd.read_parquet,
    ".jsonl": lambda path: pd.read_json(path, lines=True),
}


@dataclass
class Stated:
    """A classifier for which a text's last word is its logit."""

    def outputs(self, texts):
        logits = np.array([[0, float(text.split()[-1])] for text in texts], np.float32)
        return Outputs(logits, np.ones(len(texts), bool))


def stated(threshold=None):
    return Model(Stated(), Classification(("negative", "positive"), threshold=threshold))


def picked(rows):
    return [row.text for row in rows if row.kind == "picked"]


def train(cli, *words):
    shutil.rmtree("outputs", ignore_errors=True)
    outcome = cli("model=nbsvm", *words)
    assert outcome.status == 0, outcome.err
    return next(Path("outputs").rglob("run.json")).parent


def suggest(cli, run, *words, source="new.csv", output="sheet.csv"):
    return cli("suggest", run, "--input", source, "--output", output, *words)


@pytest.fixture
def new(cli):
    pd.DataFrame({"id": range(len(NEW)), "text": list(NEW)}).to_csv("new.csv", index=False)


@pytest.mark.parametrize(("threshold", "edge"), [(None, 0), (0.88, 2)])
def test_picked_texts_lie_where_the_decision_turns(threshold, edge):
    texts = [f"{nonce(n)} {logit:.2f}" for n, logit in enumerate(np.linspace(-9, 9, 2000))]
    rows = choose(stated(threshold), from_texts(texts), NOTHING, 20, 10)
    assert [row.kind for row in rows] == ["random", "picked"] * 10
    distances = [abs(float(row.text.split()[1]) - edge) for row in rows]
    assert max(distances[1::2]) < 1 < np.median(distances[::2])


def test_with_several_labels_a_text_is_picked_for_any_one_near_its_threshold():
    class Two:
        def outputs(self, texts):
            logits = np.array([text.split()[1:] for text in texts], np.float32)
            return Outputs(logits, np.ones(len(texts), bool))

    logits = np.random.default_rng(0).uniform(-9, 9, (3000, 2))
    texts = [f"{nonce(n)} {a:.2f} {b:.2f}" for n, (a, b) in enumerate(logits)]
    model = Model(Two(), MultiLabel(("bags", "delay"), thresholds=(0.5, 0.12)))
    rows = choose(model, from_texts(texts), NOTHING, 20, 0)
    near = np.abs(Two().outputs(picked(rows)).logits - [0, -2]) < 0.7
    assert near.any(axis=1).all() and not near.all(axis=0).any()


def test_texts_are_compared_as_scikit_learn_would():
    texts = ["A good, good room", "a  bad\nroom", "房间很好", "房间 bad", "x", " "]
    counter = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    ours, theirs = tf_idf(texts).toarray(), counter.fit_transform(texts).toarray()
    assert np.allclose(ours @ ours.T, theirs @ theirs.T)


def test_picked_texts_are_varied():
    topics = ["breakfast buffet coffee", "parking garage ticket", "swimming pool towels"]
    texts = [f"{nonce(n)} {topics[n % 3]} {n % 3 / 10}" for n in range(45)]
    rows = choose(stated(), from_texts(texts), NOTHING, 3, 0)
    assert {text.split()[1] for text in picked(rows)} == {"breakfast", "parking", "swimming"}


def test_a_classifiers_own_vectors_tell_what_is_alike():
    class Encoding(Stated):
        def vectors(self, texts):
            return np.eye(3, dtype=np.float32)[[int(text[-1]) for text in texts]]

    texts = [f"{nonce(n * 7919)} 0.0{n % 3}" for n in range(45)]
    rows = choose(Model(Encoding(), stated().task), from_texts(texts), NOTHING, 3, 0)
    assert sorted(text[-1] for text in picked(rows)) == ["0", "1", "2"]


def test_copies_neither_share_a_sheet_nor_crowd_others_out():
    copies = [f"RT @user{n}: the lift was out of order again 0" for n in range(900)]
    rows = choose(
        stated(), from_texts(copies + [f"{nonce(n)} 5" for n in range(9)]), NOTHING, 50, 5
    )
    assert len(rows) == 10
    assert sum("lift" in row.text for row in rows) == 1


def test_memory_does_not_grow_with_the_input():
    def peak(batches):
        starts = range(0, 300 * batches, 300)
        texts = ([f"{nonce(n)} {'long ' * 50} {n % 97}" for n in range(s, s + 300)] for s in starts)
        source = Input((Batch({"text": t}, Places("", range(300))) for t in texts), {"text": {str}})
        tracemalloc.start()
        choose(stated(), source, NOTHING, 5, 1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)  # imports
    assert peak(30) < 1.3 * peak(3)


@pytest.mark.parametrize("suffix", READERS)
def test_a_partly_filled_sheet_trains_beside_the_first_file(cli, new, suffix):
    first = pd.DataFrame(make_reviews(40), columns=["review", "verdict"])
    first.to_csv("first.csv", index=False)
    run = train(cli, "dataset.path=first.csv")
    outcome = suggest(cli, run, output=f"sheet{suffix}")
    sheet = READERS[suffix](f"sheet{suffix}")
    assert list(sheet) == ["id", "text", "suggested_as", "verdict"]
    assert sheet["verdict"].isna().all()
    assert sheet["text"].tolist() == [list(NEW)[int(row)] for row in sheet["id"]]
    assert sheet["suggested_as"].value_counts().to_dict() == {"picked": 40, "random": 10}

    sheet["verdict"] = sheet["text"][:25].map(NEW).str.title()
    {
        ".csv": lambda path: sheet.to_csv(path, index=False, sep=";", lineterminator="\r\n"),
        ".xlsx": lambda path: sheet.to_excel(path, index=False),
        ".parquet": sheet.to_parquet,
        ".jsonl": lambda path: sheet.to_json(path, orient="records", lines=True),
    }[suffix](f"sheet{suffix}")
    run = train(cli, *shlex.split(outcome.err.splitlines()[-1]))
    assert Record.read(run).rows == {"train": 65, "val": 45, "test": 45}

    refused = suggest(cli, run, output=f"sheet{suffix}")
    assert "is no blank sheet" in refused.err
    assert suggest(cli, run, "--count", 500, "--no-curve", output="next.csv").status == 0
    assert set(pd.read_csv("next.csv")["text"]) == set(NEW) - set(sheet["text"][:25])


@pytest.mark.parametrize("form", ["lists", "separator", "columns"])
def test_on_a_sheet_of_several_labels_a_blank_row_is_unlabelled(cli, new, form):
    first = pd.DataFrame(mixed_reviews(60), columns=["text", "tags"])
    lists, flags = first["tags"].str.split("#"), first["tags"].str.get_dummies("#")
    table, settings, filled = {
        "lists": (first.assign(tags=lists), [], {"tags": ["negative, neutral", "[]"]}),
        "separator": (first, ["dataset.label_separator='#'"], {"tags": ["negative#neutral", "[]"]}),
        "columns": (
            first[["text"]].join(flags),
            [f"dataset.label_column=[{','.join(flags)}]"],
            {"negative": ["1", "0"], "neutral": ["1", ""]},
        ),
    }[form]
    table.to_csv("first.csv", index=False)
    outcome = suggest(cli, train(cli, "dataset.path=first.csv", *settings))
    assert "training rows" in outcome.out and "none does" in outcome.err
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.loc[:1, list(filled)] = pd.DataFrame(filled)
    sheet.to_csv("sheet.csv", index=False)

    run = train(cli, *settings, *shlex.split(outcome.err.splitlines()[-1]))
    audit = Record.read(run).audit
    assert audit["classes"]["train"] == (flags.sum() + np.array([1, 1, 0])).tolist()
    assert (audit["multilabel"]["labels_per_row"][0], audit["unlabelled"]) == (1, 48)
    assert suggest(cli, run, "--count", 500, "--no-curve", output="next.csv").status == 0
    assert set(pd.read_csv("next.csv")["text"]) == set(NEW) - set(sheet["text"][:2])


def test_picked_rows_do_not_move_the_classes_shares(cli):
    rows = [(*row, "") for row in noisy_reviews([30, 30])]
    rows += [(f"{nonce(n + 7000)} great", "positive", "picked") for n in range(120)]
    pd.DataFrame(rows, columns=["text", "label", "suggested_as"]).to_csv("all.csv", index=False)
    model = sentiment_lab.load(train(cli, "dataset.path=all.csv"))
    assert (model.task.metric, model.task.shares) == ("accuracy", (0.5, 0.5))
    fresh = [text for text, _ in noisy_reviews([200, 200], seed=1)]
    assert model.probabilities(fresh)[:, 1].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("logistic", "share"), [(False, 1), (True, 0.25)])
def test_picked_rows_vouch_for_a_logistic_intercept(tmp_path, logistic, share):
    def bias(picked_rows):
        rows = [(f"{nonce(n)} {n % 2 * 2 + n % 5 / 5}", n % 2, "random") for n in range(40)]
        rows += [(f"{nonce(n + 500)} 0", n % 2, "picked") for n in range(picked_rows)]
        pd.DataFrame(rows, columns=["text", "label", "suggested_as"]).to_csv(path, index=False)
        corpus = Dataset(path=str(path)).load()
        learner = SimpleNamespace(fit=lambda *_: Stated(), logistic=logistic)
        return fit(learner, corpus, task_of(corpus)).model.calibration.bias[0]

    path = tmp_path / "rows.csv"
    assert bias(0) > 0.3
    assert bias(120) == pytest.approx(share * bias(0))


def test_no_labelled_text_is_suggested(cli):
    unsure = ("Nobody could tell what this guest meant", "unsure")
    rows = [*noisy_reviews([60, 60]), unsure]
    write_csv(Path("first.csv"), rows)
    settings = ["dataset.test_share=0.2", "dataset.limit=20", "dataset.label_map={unsure:null}"]
    run = train(cli, "dataset.path=first.csv", "score_test=false", *settings)
    own = [
        ("Labelled right here, in the input", "positive"),
        ("labelled right here in the input!", ""),
    ]
    free = [("=1+1 is all it says", ""), ("A hidden label is none", "-1")]
    copies = [(f"RT @someone: {text.upper()}", "") for text, _ in rows]
    write_csv(Path("new.csv"), [*copies, *own, *free, ("", ""), ("nan", "")])
    assert "Only 2 different texts" in suggest(cli, run).err
    assert set(pd.read_csv("sheet.csv")["text"]) == {"'=1+1 is all it says", free[1][0]}

    write_csv(Path("new.csv"), [*copies, *own])
    assert "labelled already" in suggest(cli, run).err
    assert suggest(cli, run, "--label-column", "none").status == 0
    assert list(pd.read_csv("sheet.csv")) == ["text", "label_in_input", "suggested_as", "label"]


def test_a_run_whose_data_is_gone_still_knows_its_texts(cli):
    rows = noisy_reviews([40, 40])
    first = write_csv(Path("first.csv"), rows)
    run = train(cli, "dataset.path=first.csv", "dataset.test_share=0.2")
    first.unlink()
    Path("new.txt").write_text("\n".join([*(text for text, _ in rows), "A new one"]))
    assert (
        "cannot be told. The run's data cannot be read" in suggest(cli, run, source="new.txt").out
    )
    assert pd.read_csv("sheet.csv")["text"].tolist() == ["A new one"]


def test_a_sheet_follows_the_settings_of_the_first_file(cli):
    pd.DataFrame(make_reviews(40), columns=["body", "verdict"]).to_csv("first.csv", index=False)
    settings = ["dataset.encoding=cp1252", "dataset.text_column=body"]
    run = train(cli, "dataset.path=first.csv", *settings)
    table = pd.DataFrame({"body": list(NEW), "reply": [f"{text} café" for text in NEW]})
    table.to_csv("new.csv", index=False)
    assert suggest(cli, run, "--text-column", "reply").status == 0
    sheet = pd.read_csv("sheet.csv", encoding="cp1252")
    assert sheet["body"].equals(sheet["reply"])
    assert sheet["body_in_input"].isin(NEW).all()

    table.assign(note="房间").to_csv("new.csv", index=False)
    assert "Write .xlsx or .parquet instead" in suggest(cli, run).err


def test_a_model_without_labels_gets_enough_random_rows_to_be_scored(cli, new, tiny_encoder):
    words = ["model=probe", f"model.name={tiny_encoder}", "dataset.classes=[negative,positive]"]
    outcome = suggest(cli, sentiment_lab.train([*words, "dataset.path=new.csv"]))
    assert "This model had no labels" in outcome.out
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(label=sheet["text"].map(NEW)).to_csv("sheet.csv", index=False)
    run = sentiment_lab.train([*words, "dataset.path=[new.csv,sheet.csv]"])
    assert Record.read(sentiment_lab.train(["model=nbsvm", "dataset.path=sheet.csv"])).folds == 5
    assert Record.read(run).rows == {"train": 50, "val": 30, "test": 30}
    assert "training rows" in suggest(cli, run, output="next.csv").out


def test_a_probe_encodes_each_text_once(cli, new, trained, reviews_csv, monkeypatch):
    from sentiment_lab.models.transformer import Pooled

    run, forward, encoded = trained("model=probe"), Pooled.forward, []
    monkeypatch.setattr(Pooled, "forward", lambda *a: encoded.append(len(a[1])) or forward(*a))
    model = sentiment_lab.load(run)
    cached = LabelledRun.of(model).cached_model()
    texts = Dataset(path=str(reviews_csv)).load().train.texts
    expected = model.probabilities(texts[:50])
    assert suggest(cli, run, "--no-curve").status == 0
    text_cache._recent.values.clear()  # as in a new process
    encoded.clear()
    assert suggest(cli, run, "--no-curve").status == 0
    assert cached.probabilities(texts[:50]) == pytest.approx(expected, abs=0.05)
    assert sum(encoded) == 1  # the text by which loading checks a model


@pytest.mark.parametrize("model", ["svc", "cnn", "ensemble", "transformer"])
def test_any_saved_model_can_suggest(cli, new, model):
    assert suggest(cli, Path(__file__).parents[1] / "formats" / "1" / model).status == 0
    assert len(pd.read_csv("sheet.csv")) == 50


def test_a_student_may_suggest_the_unlabelled_texts_that_it_learned_from(cli, new):
    write_csv(Path("first.csv"), [*make_reviews(200), *((text, "") for text in NEW)])
    teacher = train(cli, "dataset.path=first.csv", "dataset.val_share=0.2")
    student = sentiment_lab.train(f"teacher={teacher} model=mean made_up_texts=0 output_dir=small")
    assert "Ask about its teacher" in suggest(cli, student, source="first.csv").out
    assert pd.read_csv("sheet.csv")["text"].isin(NEW).sum() == 50


def test_a_model_alone_says_what_it_cannot_know(cli, new, trained):
    shutil.copytree(trained("model=nbsvm") / "model", "alone")
    outcome = suggest(cli, "alone")
    assert "Cannot check" in outcome.err
    assert "cannot be told" in outcome.out
    assert len(pd.read_csv("sheet.csv")) == 50


def test_a_runs_config_calls_nothing_foreign(cli, new, trained):
    run = shutil.copytree(trained("model=nbsvm"), Path("run"))
    config = (run / "config.yaml").read_text()
    (run / "config.yaml").write_text(config.replace("sentiment_lab.models.nbsvm.NBSVM", "mine.Own"))
    assert "The run uses 'mine.Own'" in suggest(cli, run).out


@pytest.mark.parametrize("settings", [["dataset.val_share=0.3"], ["dataset.cross_validate=true"]])
def test_the_curve_rises_where_each_label_teaches_a_word(cli, new, settings):
    labels = list(CUES)[:2]
    rows = [(f"{nonce(n % 150)} {nonce(n + 9000)}", labels[n % 2]) for n in range(450)]
    write_csv(Path("first.csv"), rows)
    run = train(cli, "dataset.path=first.csv", "min_count=1", *settings)
    *_, quarter, half, whole, said = suggest(cli, run).out.splitlines()
    sizes, scores = zip(*(line.split()[:2] for line in (quarter, half, whole)), strict=True)
    assert int(sizes[2]) == pytest.approx(4 * int(sizes[0]), abs=4)
    assert float(scores[0][:-1]) + 10 < float(scores[2][:-1])
    assert said.startswith("More labels still pay")

    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"seconds": {"fit": 600}}))
    assert "add --curve" in suggest(cli, run).out


@pytest.mark.parametrize(
    ("rows", "said"), [(30, "cannot be told from 30 held-out rows"), (3000, "no longer pay")]
)
def test_no_gain_counts_only_on_enough_rows(rows, said):
    truth = np.arange(rows) % 2
    answers = Predictions(np.arange(rows), truth, truth, np.eye(2)[truth] * 0.8 + 0.1)
    assert said in verdict("accuracy", answers, answers)


def test_a_falling_error_is_a_gain():
    truth, ids = np.arange(300) % 3, np.arange(300)
    half, whole = (
        Predictions(ids, truth, said, np.eye(3)[said] * 0.7 + 0.1, ratings=(1, 2, 3))
        for said in (np.ones_like(truth), truth)
    )
    assert "still pay. From half of the labels to all, mae changed by -0.667" in verdict(
        "mae", half, whole
    )
    assert "no longer pay" in verdict("mae", whole, half)


def test_a_sheet_is_scored_on_its_random_rows_and_says_how_many(cli, tmp_path):
    rows, sheet = pd.DataFrame(make_reviews(50), columns=["text", "label"]), tmp_path / "sheet.csv"
    rows.assign(suggested_as=["random"] * 30 + ["picked"] * 20).to_csv(sheet, index=False)
    assert "The scores are on 30 rows" in cli("model=nbsvm", f"dataset.path={sheet}").err
    words = "--input", sheet, "--all-rows", "--by", "suggested_as", "--format", "json"
    slices = json.loads(cli("evaluate", "outputs", *words).out)["slices"]
    assert [(each["value"], each["rows"]) for each in slices] == [("random", 30)]
