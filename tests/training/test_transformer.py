import json
import shutil
import sys

import numpy as np
import pytest
import torch
from encoders import build_encoder
from reviews import in_chinese, make_reviews, write_csv

import sentiment_lab
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.models.transformer import TransformerClassifier
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import Record, find_runs
from sentiment_lab.tasks.calibration import softmax
from sentiment_lab.text.language import is_english
from sentiment_lab.training.learners import lower_layers, pretrained, transformer
from sentiment_lab.training.lightning.module import SentimentModule

ENGLISH = [
    "The room was clean, and the staff could not have been kinder.",
    "@united thanks for that",
]


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (ENGLISH, True),
        (["房间很干净，服务也很好。"], False),
        ([*ENGLISH * 5, "房间很干净，服务也很好。"], False),
        (["La camera era pulita e il personale molto gentile."], False),
        (["De kamer was schoon en het personeel is erg aardig."], False),
        (["😀", "123"], False),
    ],
)
def test_english_is_told_from_other_languages(texts, english):
    assert is_english(texts) is english


@pytest.fixture
def chinese_csv(tmp_path):
    return write_csv(tmp_path / "zh.csv", in_chinese(make_reviews(200)))


def test_the_default_encoder_follows_the_language(
    cli, chinese_csv, tiny_encoder, monkeypatch, tmp_path
):
    monkeypatch.setattr(pretrained, "MULTILINGUAL", str(tiny_encoder))
    assert (
        cli("model=transformer", f"dataset.path={chinese_csv}", "trainer.max_steps=1").status == 0
    )
    (run,) = find_runs(tmp_path / "outputs")
    assert f"name: {tiny_encoder}" in (run / "config.yaml").read_text()


def test_an_english_encoder_is_refused_for_chinese(cli, chinese_csv, tmp_path):
    build_encoder(tmp_path / "english", chinese=False)
    answer = cli("model=transformer", "model.name=english", f"dataset.path={chinese_csv}")
    assert answer.status == 1
    assert "does not know 100% of their tokens" in answer.err


def test_an_encoder_cannot_bring_code(cli, tiny_encoder, reviews_csv, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    answer = cli("model=transformer", "model.name=encoder", f"dataset.path={reviews_csv}")
    assert answer.status == 1
    assert "Cannot use the encoder" in answer.err
    assert not (tmp_path / "ran").exists()


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "pip install -e '.[transformer]'" in cli("model=transformer").err


def test_frozen_it_ships_the_head_that_it_trained(trained, reviews_csv):
    run = trained("model=transformer", "model.freeze=true")
    kept = read_history(run)[Record.read(run).training["best_epoch"] - 1]
    model, val = sentiment_lab.load(run), Dataset(path=str(reviews_csv)).load().val
    shipped = softmax(model.classifier.outputs(val.texts).logits)[np.arange(len(val)), val.targets]
    assert -np.log(shipped).mean() == pytest.approx(kept["val_loss"], abs=0.01)


def test_with_few_rows_it_starts_from_the_probes_head(train_anew):
    run = train_anew("model=transformer", "dataset.limit=16", "trainer.max_steps=1")
    assert Record.read(run).metrics["test"]["accuracy"] >= 0.9


def test_the_fast_linear_layers_agree_with_torch(tiny_encoder):
    network = TransformerClassifier.pretrained(tiny_encoder, 3, 20).network.eval()
    inputs = torch.randint(5, 20, (4, 9)), torch.tensor([9, 2, 5, 1])
    with torch.no_grad():
        fast = network(*inputs)
    torch.testing.assert_close(fast, network(*inputs))


def test_a_saved_run_needs_no_encoder_folder(cli, tiny_encoder, reviews_csv, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    cli(
        "model=transformer",
        "model.name=encoder",
        "optimizer.lr=3e-3",
        f"dataset.path={reviews_csv}",
    )
    shutil.rmtree(folder)
    answer = cli("predict", "outputs", "great lovely room", "--format", "jsonl", "--explain")
    assert json.loads(answer.out)["label"] == "positive"


@pytest.mark.parametrize("room", [0, 1 << 20])
def test_upper_layers_over_cached_ones_agree_with_the_whole_encoder(room, tmp_path, monkeypatch):
    monkeypatch.setattr(lower_layers, "_MOST_BYTES", room)
    folder = build_encoder(tmp_path / "deep", layers=4)
    whole = TransformerClassifier.pretrained(folder, 2, 20).network.encoder.eval()
    upper, calls = lower_layers.upper_part(whole, 2), []
    ids, lengths = torch.randint(5, 20, (4, 9)), torch.tensor([9, 2, 5, 1])
    expected = whole(ids, lengths)
    assert upper.training
    whole.pretrained.encoder.layer[0].register_forward_hook(lambda *_: calls.append(1))
    torch.testing.assert_close(upper(ids[:2], lengths[:2]), expected[:2])
    for _ in range(2):  # with some texts that it has seen, and then with all
        torch.testing.assert_close(upper(ids, lengths), expected)
    assert len(calls) == (2 if room else 3)


def test_fine_tuning_changes_only_the_upper_layers(cli, reviews_csv, tmp_path):
    folder = build_encoder(tmp_path / "deep", layers=4)
    words = ["model=transformer", f"model.name={folder}", f"dataset.path={reviews_csv}"]
    tuned = sentiment_lab.load(sentiment_lab.train([*words, "trainer.max_steps=3"])).classifier
    before, after = (
        [layer.output.dense.weight for layer in each.network.encoder.pretrained.encoder.layer]
        for each in (TransformerClassifier.pretrained(folder, 2, 20), tuned)
    )
    assert list(map(torch.equal, before, after)) == [True, True, False, False]
    assert "leaves none of this encoder's 4 layers" in cli(*words, "model.frozen_layers=4").err


def test_long_texts_train_in_parts_of_a_batch(train_anew, monkeypatch):
    monkeypatch.setattr(transformer, "_TOKENS_AT_ONCE", 150)
    sizes, step = [], SentimentModule.training_step

    def watched(module, batch):
        sizes.append(len(batch[1]))
        return step(module, batch)

    monkeypatch.setattr(SentimentModule, "training_step", watched)
    train_anew("model=transformer", "trainer.max_steps=2")
    assert sizes == [8] * 8
