import dataclasses
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import yaml
from data.samples import ROWS, as_csv, rows_of, splits_of, write

from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.data.source import Name
from sentiment_lab.errors import UserError

CONF = Path(__file__).parents[2] / "conf" / "dataset"


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTIMENT_LAB_DATA", str(tmp_path))


def test_the_configs_and_the_code_agree():
    base = yaml.safe_load((CONF / "_base.yaml").read_text())
    defaults = {field.name: field.default for field in dataclasses.fields(Dataset)}
    assert base | {"name": "file"} == defaults | {"_target_": f"{Dataset.__module__}.Dataset"}
    options = {path.stem: yaml.safe_load(path.read_text()) for path in CONF.glob("[!_]*.yaml")}
    assert set(options) == set(BUILTINS) == set(typing.get_args(Name))
    assert all(option["name"] == name for name, option in options.items())


def test_rotten_tomatoes_needs_no_download():
    corpus = Dataset("rotten_tomatoes").load()
    assert (corpus.name, corpus.labels) == ("rotten_tomatoes", ("negative", "positive"))
    assert sum(map(len, splits_of(corpus))) == 8_530


def test_loading_imports_nothing_heavy():
    code = (
        "import sys; from sentiment_lab.analysis.audit.findings import audit;"
        "from sentiment_lab.data.dataset import Dataset; audit(Dataset('rotten_tomatoes').load());"
        "print({'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def imdb(tmp_path):
    """Twenty films in each half, with three reviews of either class."""
    root = tmp_path / "aclImdb"
    for half in ("train", "test"):
        for label in ("neg", "pos"):
            films = [f"http://films.example/{half}{number // 3}" for number in range(60)]
            write(root / half / f"urls_{label}.txt", "\n".join(films))
            for number, film in enumerate(films):
                name = f"{number}_{1 if label == 'neg' else 7 + number % 2 * 3}.txt"
                write(root / half / label / name, f"{label} {number} {film}")
    write(root / "train" / "labeledBow.feat", "7 0:1")
    write(root / "train" / "unsup" / "0_0.txt", "Only here")
    write(root / "train" / "unsup" / "1_0.txt", "POS 0 http://films.example/test0!")
    return root


@pytest.mark.parametrize("name", ["imdb", "file"])
def test_imdb_validation_is_drawn_by_film(imdb, name):
    corpus = Dataset(name, path=str(imdb) if name == "file" else None).load()
    train, val = ({text.split()[-1] for text in split.texts} for split in splits_of(corpus)[:2])
    assert (len(train), len(val), len(train & val), len(corpus.test)) == (18, 2, 0, 120)


def test_imdb_has_its_ratings(imdb):
    corpus = Dataset("imdb", label_column="rating").load()
    assert (corpus.labels, corpus.ratings) == (("1", "7", "10"), (1, 7, 10))
    assert {label for text, label in rows_of(corpus) if text.startswith("pos 1 ")} == {"10"}
    assert len({text.split()[-1] for text in corpus.val.texts}) == 2


def test_goemotions_names_its_labels(tmp_path):
    for name in ("train", "dev", "test"):
        cells = enumerate(["27", "2,17", "17", "2"] * 5)
        lines = (f"what a {name} day, number {n}\t{cell}\tid{n}\n" for n, cell in cells)
        write(tmp_path / "goemotions" / f"{name}.tsv", "".join(lines))
    corpus = Dataset("goemotions").load()
    assert (corpus.labels, corpus.metric) == (("anger", "joy", "neutral"), "macro_f1")
    assert corpus.test.targets[:2].tolist() == [[False, False, True], [True, True, False]]
    assert Dataset("goemotions", multilabel=False).load().metric is None


def test_unlabelled_texts_are_read_late_and_hold_no_test_text(imdb):
    corpus = Dataset("imdb").load()
    write(imdb / "train" / "unsup" / "2_0.txt", "Added later")
    assert corpus.labels == ("negative", "positive")
    assert corpus.unlabelled() == ["Only here", "Added later"]


def test_sst5_names_its_classes_and_maps_by_number_or_name(tmp_path):
    for name in ("train", "dev", "test"):
        lines = (f"{number % 5} ||| a {name} film , number {number}\n" for number in range(20))
        write(tmp_path / "sst5" / f"{name}.txt", "".join(lines))
    assert Dataset("sst5").load().labels[::2] == ("very negative", "neutral", "very positive")
    binary = {"0": "negative", "neutral": None, "4": "positive"}
    assert Dataset("sst5", label_map=binary).load().labels == ("negative", "positive")


def test_a_path_says_where_a_built_in_corpus_is(tmp_path):
    path = write(tmp_path / "copy.csv", as_csv([(t, int(c == "positive")) for t, c in ROWS]))
    corpus = Dataset("hotel_zh", path=str(path)).load()
    assert (corpus.name, rows_of(corpus)) == ("hotel_zh", ROWS)


def test_booking_offers_its_hotels_as_groups(tmp_path):
    with pytest.raises(UserError, match=r"NLPLab.*dataset\.path"):
        Dataset("booking_zh")
    for number in range(200):
        hotel = f"{number % 20}號旅店"
        folder = tmp_path / ("positiveReviews" if number < 120 else "negativeReviews")
        write(folder / f"{hotel}{number}.txt", f"  \n{hotel} 第{number}晚")
    write(tmp_path / "crawl.py", "")
    write(tmp_path / "logs" / "run.txt", "started")
    corpus = Dataset("booking_zh", path=str(tmp_path), group_column="hotel", test_share=0.1).load()
    hotels = [{text.split(" ")[0] for text in split.texts} for split in splits_of(corpus)]
    assert corpus.labels == ("negative", "positive")
    assert [len(some) for some in hotels] == [16, 2, 2]
    assert len(set.union(*hotels)) == 20
