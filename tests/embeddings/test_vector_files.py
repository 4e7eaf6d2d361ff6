import gzip
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from reviews import CUES, FILLER, write_csv

import sentiment_lab
from sentiment_lab.embeddings.files import read_vectors
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record

WORDS = [*CUES["negative"], *CUES["positive"], *FILLER, "naïve", "好"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 6)).round(3).astype(np.float32)
HEADER = f"{len(WORDS)} 6\n".encode()


def as_text(words=WORDS, end="\n"):
    lines = (f"{w} {' '.join(map(str, row))}{end}" for w, row in zip(words, VECTORS, strict=False))
    return "".join(lines).encode()


def as_binary(end=b""):
    rows = zip(WORDS, VECTORS, strict=True)
    return HEADER + b"".join(word.encode() + b" " + row.tobytes() + end for word, row in rows)


def save(path, content):
    path.write_bytes(content)
    return path


FORMS = {
    "glove.txt": as_text(),
    "word2vec.txt": HEADER + as_text(),
    "fasttext.vec": HEADER + as_text(end=" \n"),
    "windows.txt": b"\xef\xbb\xbf" + HEADER + as_text(end="\r\n") + b"\r\n",
    "unended.txt": as_text().rstrip(),
    "tabs.tsv": as_text().replace(b" ", b"\t"),
    "word2vec.bin": as_binary(),
    "newlines.bin": as_binary(b"\n"),
    "glove.txt.gz": gzip.compress(as_text()),
    "news.gz": gzip.compress(as_binary()),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_matrix(name, tmp_path):
    read = read_vectors(save(tmp_path / name, FORMS[name]), ["absent", *WORDS])
    assert read["found"].tolist() == list(range(1, len(WORDS) + 1))
    np.testing.assert_array_equal(read["vectors"], VECTORS)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
    ],
)
def test_real_files_read_as_gensim_reads_them(name, options):
    reference = KeyedVectors.load_word2vec_format(datapath(name), **options)
    read = read_vectors(Path(datapath(name)), reference.index_to_key)
    np.testing.assert_array_equal(read["vectors"], reference.vectors)


def test_a_token_may_hold_spaces(tmp_path):
    words = [". . .", "at\u00a0home", "route 66", "route"]
    read = read_vectors(save(tmp_path / "v.txt", as_text(words)), words)
    np.testing.assert_array_equal(read["vectors"], VECTORS[:4])


def test_cased_vectors_serve_lower_case_words_and_the_exact_form_wins(tmp_path):
    path = save(tmp_path / "v.txt", as_text(["Paris", "PARIS", "Good", "good"]))
    np.testing.assert_array_equal(read_vectors(path, ["paris", "good"])["vectors"], VECTORS[[0, 3]])


def test_a_folded_word_takes_the_vector_of_its_most_frequent_spelling(tmp_path):
    path = save(tmp_path / "v.txt", as_text(["kırık", "kirik", "İyi", "Straße"]))
    found = read_vectors(path, ["kirik", "iyi", "strasse"])
    np.testing.assert_array_equal(found["vectors"], VECTORS[[0, 2, 3]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", as_text()[:-20], f"Line {len(WORDS)} .* not 6"),
        ("v.txt", HEADER + as_text(WORDS[:3]), "promises 27 words and ends at line 4"),
        ("v.bin", as_binary()[:-5], "promises 27 words and ends after 26"),
        ("v.gz", gzip.compress(as_text())[:-30], "cut short"),
        ("v.txt", b"awful 1 2\ndull 1 nan\n", "vector of 'dull'"),
        ("v.txt", b"text,label\n", "Line 1"),
        ("v.txt", as_text(end="\r"), "bare CR"),
        ("v.txt", b"", "no vectors"),
    ],
)
def test_a_damaged_file_is_named(name, content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_vectors(save(tmp_path / name, content), WORDS)


def test_gensims_pickle_loads_only_when_named(tmp_path):
    saved, path = KeyedVectors(6), tmp_path / "vectors.kv"
    saved.add_vectors(WORDS, VECTORS)
    saved.save(str(path))
    with pytest.raises(UserError, match=r"embedding\.format=gensim"):
        read_vectors(path, WORDS)
    np.testing.assert_array_equal(read_vectors(path, WORDS, "gensim")["vectors"], VECTORS)


def test_an_edited_file_is_read_again(tmp_path):
    path = save(tmp_path / "v.txt", b"good 1 2\n")
    read_vectors(path, ["good"])
    assert read_vectors(save(path, b"good 3 4\n"), ["good"])["vectors"].tolist() == [[3, 4]]


@pytest.fixture(scope="module")
def vectors_file(tmp_path_factory):
    return save(tmp_path_factory.mktemp("vectors") / "v.txt", as_text())


@pytest.mark.parametrize("option", ["glove", "word2vec", "word2vec_news"])
@pytest.mark.parametrize("freeze", [True, False])
def test_a_run_starts_from_the_file_and_freezing_keeps_it(option, freeze, trained, vectors_file):
    words = (f"embedding={option}", f"embedding.path={vectors_file}", f"embedding.freeze={freeze}")
    run = trained("model=mean", "trainer.max_epochs=1", *words)
    assert Record.read(run).training["coverage"] == 1
    classifier = sentiment_lab.load(run).classifier
    learned = classifier.word_vectors()[[classifier.vocabulary.index[w] for w in WORDS[:-2]]]
    centred = VECTORS[:-2] - VECTORS[:-2].mean(axis=0)
    assert np.allclose(learned, 0.4 * centred / centred.std(), atol=1e-5) == freeze


def test_a_contradicting_dim_names_both_sizes(cli, reviews_csv, vectors_file):
    words = ("embedding=glove", f"embedding.path={vectors_file}", "embedding.dim=50")
    answer = cli(f"dataset.path={reviews_csv}", "model=svc", *words)
    assert answer.status == 1
    assert "embedding.dim is 50, but the file's vectors have 6" in answer.err


def test_vectors_of_another_language_give_their_coverage(cli, tmp_path, vectors_file):
    reviews = [
        (f"{'好坏'[row % 2]}房间很大，服务员{chr(0x4E00 + row)}", row % 2) for row in range(60)
    ]
    corpus = write_csv(tmp_path / "zh.csv", reviews)
    words = ("embedding=glove", f"embedding.path={vectors_file}")
    answer = cli(f"dataset.path={corpus}", "model=svc", *words)
    assert answer.status == 1
    assert "cover only 5.6%" in answer.err


def test_neighbors_and_analogies(cli, trained, tmp_path):
    axes = {"great": "1 1 0", "awful": "1 -1 0", "clean": "0 1 1", "dirty": "0 -1 1"}
    lines = [f"{word} {axes.get(word, '-0.1 0 -0.1')}\n" for word in WORDS]
    path = save(tmp_path / "v.txt", "".join(lines).encode())
    run = trained("model=svc", "embedding=glove", f"embedding.path={path}")
    answer = cli("neighbors", run, "Clean", "awful", "--minus", "great", "--top", "1")
    assert answer.out.split()[-2] == "dirty"
    assert "Did you mean 'great'?" in cli("neighbors", run, "graet").err
    assert "no word vectors" in cli("neighbors", trained("model=nbsvm"), "great").err
