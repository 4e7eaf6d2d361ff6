import pytest
from reviews import CUES, make_reviews

import sentiment_lab
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.embeddings import word2vec
from sentiment_lab.inference.neighbors import neighbors

WORDS = ("model=svc", "embedding=word2vec", "embedding.subsample=0", "embedding.dim=16")


@pytest.mark.parametrize("algorithm", ["skipgram", "cbow"])
def test_words_of_one_class_end_up_together(algorithm, trained):
    model = sentiment_lab.load(trained(*WORDS, f"embedding.algorithm={algorithm}"))
    assert {word for word, _ in neighbors(model, ["awful"], top=3)} <= set(CUES["negative"])


def test_it_learns_from_train_and_unlabelled_texts_only_and_once(
    trained, reviews_csv, tmp_path, monkeypatch
):
    corpus, seen, write = Dataset(path=str(reviews_csv)).load(), [], word2vec._write_corpus

    def spy(path, *arguments):
        size = write(path, *arguments)
        seen.append(path.read_text().splitlines())
        return size

    monkeypatch.setattr(word2vec, "_write_corpus", spy)
    extra = [f"{text} indeed" for text, _ in make_reviews(30, seed=9)]
    (tmp_path / "more.txt").write_text("\n".join(extra + corpus.test.texts + corpus.val.texts))
    for seed in (1, 2):
        trained(*WORDS, f"dataset.unlabelled_path={tmp_path / 'more.txt'}", f"seed={seed}")
    assert [sorted(lines) for lines in seen] == [sorted(corpus.train.texts + extra)]
