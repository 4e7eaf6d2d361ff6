import os

import pytest
from data.samples import ROWS, as_csv, load, rows_of, skipped_places, write, write_class_folders

from sentiment_lab.data.dataset import Dataset
from sentiment_lab.errors import UserError


def texts_in(name, rows=ROWS):
    return [text for text, label in rows if label == name]


def test_class_folders_among_clutter(tmp_path):
    write_class_folders(tmp_path)
    for name in (".DS_Store", "README", "urls_pos.txt", "unsup/0.txt", "__MACOSX/a", ".git/HEAD"):
        write(tmp_path / name, "not a review")
    for name in (".DS_Store", "README.md", "Thumbs.db", "._000.txt"):
        write(tmp_path / "positive" / name, b"\xff\x00")
    write(tmp_path / "negative" / "empty.txt", "\n")
    corpus = load(tmp_path)
    assert sorted(rows_of(corpus)) == sorted(ROWS)
    assert skipped_places(corpus) == {"no text": ["negative/empty.txt"]}


def test_a_text_file_in_another_encoding_is_named(tmp_path):
    write(write_class_folders(tmp_path) / "positive" / "x.txt", "Nice\ncafé".encode("latin-1"))
    with pytest.raises(UserError, match=r"(?s)Line 2 of .*x\.txt.*dataset\.encoding"):
        load(tmp_path)
    assert ("Nice\ncafé", "positive") in rows_of(load(tmp_path, encoding="latin-1"))


@pytest.mark.parametrize("pattern", ["{}.txt", "polarity.{}", "hotel_{}_reviews.txt"])
def test_one_file_per_class(tmp_path, pattern):
    for name in ("negative", "positive"):
        write(tmp_path / pattern.format(name), "\n\n".join(texts_in(name)))
    write(tmp_path / "README.txt", "Reviews, one a line")
    assert sorted(rows_of(load(tmp_path))) == sorted(ROWS)


@pytest.mark.parametrize("pattern", ["{}.csv", "{}/all.csv"])
def test_one_table_per_class(tmp_path, pattern):
    for name in ("negative", "positive"):
        write(tmp_path / pattern.format(name), as_csv(enumerate(texts_in(name)), ("id", "text")))
    assert sorted(rows_of(load(tmp_path))) == sorted(ROWS)


def test_a_folder_of_labelled_tables_is_one_table(tmp_path):
    write(tmp_path / "part-0.csv", as_csv(ROWS[:20]))
    write(tmp_path / "part-1.csv", as_csv(ROWS[20:]))
    assert rows_of(load(tmp_path)) == ROWS


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "dev.csv", "test.csv"),
        ("wrap/Hotels_Train.csv", "wrap/Hotels_Valid.csv", "wrap/Hotels_Test.csv"),
        ("train/data.csv", "validation/data.csv", "test/data.csv"),
    ],
)
def test_a_folder_of_splits(tmp_path, names):
    for name, rows in zip(names, (ROWS[:20], ROWS[20:26], ROWS[26:]), strict=True):
        write(tmp_path / name, as_csv(rows))
    corpus = load(tmp_path)
    assert rows_of(corpus) == ROWS
    assert (len(corpus.train), len(corpus.val), len(corpus.test), corpus.drawn) == (20, 6, 14, ())


def test_splits_in_shards_or_by_class(tmp_path):
    write(tmp_path / "train-00000-of-00002.csv", as_csv(ROWS[:10]))
    write(tmp_path / "train-00001-of-00002.csv", as_csv(ROWS[10:30]))
    for name in ("negative", "positive"):
        write(tmp_path / f"test_{name}.txt", "\n".join(texts_in(name, ROWS[30:])))
    corpus = load(tmp_path)
    assert sorted(rows_of(corpus)) == sorted(ROWS)
    assert (len(corpus.test), corpus.drawn) == (10, ("val",))


def test_two_candidates_for_a_split(tmp_path):
    for name in ("train.csv", "train_clean.csv"):
        write(tmp_path / name, as_csv())
    with pytest.raises(UserError, match=r"train\.csv, train_clean\.csv"):
        load(tmp_path)


@pytest.mark.parametrize("header", [("id", "review"), ("label", "review")])
def test_a_test_file_without_labels_is_unlabelled(tmp_path, header, capsys):
    rows = [(n, *row) for n, row in enumerate(ROWS)]
    write(tmp_path / "train.csv", as_csv(rows, ("id", "review", "label")))
    write(tmp_path / "test.csv", as_csv([("", "Not yet judged"), ("", "Nor is this")], header))
    corpus = load(tmp_path)
    assert (rows_of(corpus), corpus.unlabelled()) == (ROWS, ["Not yet judged", "Nor is this"])
    assert "test is drawn" in capsys.readouterr().err


def test_a_test_file_of_another_shape_is_refused(tmp_path):
    write(tmp_path / "train.csv", as_csv())
    write(tmp_path / "test.csv", as_csv([("", text) for text, _ in ROWS], ("id", "review")))
    with pytest.raises(UserError, match=r"test\.csv.*dataset\.path"):
        load(tmp_path)


def test_any_path_works_and_a_missing_one_is_named(tmp_path):
    path = write(tmp_path / "数据" / "评论 (1) [é].csv", as_csv())
    assert load(path).name == path.name
    with pytest.raises(UserError, match="Did you mean '评论"):
        load(path.with_name("评论 (2) [é].csv"))
    with pytest.raises(UserError, match=r"dataset\.path"):
        Dataset()


def test_the_stamp_changes_with_the_data_and_the_settings(tmp_path):
    dataset = Dataset(path=str(write_class_folders(tmp_path)))
    stamps = [dataset.stamp(), Dataset(path=str(tmp_path), split_seed=1).stamp()]
    assert dataset.stamp() == stamps[0]
    os.utime(tmp_path / "positive" / "000.txt", (0, 0))
    stamps.append(dataset.stamp())
    write(tmp_path / "positive" / "new.txt", "New")
    assert len({*stamps, dataset.stamp()}) == 4


@pytest.mark.parametrize("setting", ["path", "test_path", "unlabelled_path"])
def test_the_stamp_sees_an_edit_that_keeps_size_and_time(tmp_path, setting):
    path = write(tmp_path / "a.txt", as_csv())
    dataset = Dataset(**{"path": str(write(tmp_path / "b.csv", as_csv())), setting: str(path)})
    before, state = dataset.stamp(), path.stat()
    write(path, as_csv().replace("lovely", "filthy"))
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert dataset.stamp() != before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_of_unlabelled_texts(tmp_path, encoding, end):
    texts, extra = ["房间很干净", "Fine, I suppose", "so so"], tmp_path / "more.txt"
    extra.write_bytes(end.join([*texts, "", " "]).encode(encoding))
    (tmp_path / "reviews.csv").write_bytes(as_csv(ROWS).encode(encoding))
    settings = {"unlabelled_path": str(extra), "encoding": encoding.removesuffix("-sig")}
    assert load(tmp_path / "reviews.csv", **settings).unlabelled() == texts


def test_a_table_is_refused_as_unlabelled_texts(tmp_path):
    path = write(tmp_path / "reviews.csv", as_csv(ROWS))
    with pytest.raises(UserError, match="is not plain text"):
        load(path, unlabelled_path=str(path))
