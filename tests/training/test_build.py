import pytest
import torch
from pytorch_lightning import Trainer
from reviews import make_reviews, write_csv

from sentiment_lab import build
from sentiment_lab.errors import UserError


def trainer(folder, **settings):
    return Trainer(default_root_dir=folder, accelerator="cpu", logger=False, **settings)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["gru", "bow", "transformer"])
def test_a_stock_trainer_fits_validates_tests_and_predicts(model, reviews_csv, tmp_path, request):
    words = [f"model={model}", f"dataset.path={reviews_csv}"]
    if model == "transformer":
        words += [f"model.name={request.getfixturevalue('tiny_encoder')}", "optimizer.lr=0.003"]
    module, data = build(words)
    (before,) = trainer(tmp_path).validate(module, data)
    fitting = trainer(tmp_path, max_epochs=6)
    fitting.fit(module, data)
    (after,), (test,) = fitting.validate(module, data), fitting.test(module, data)
    assert after["val_loss"] < before["val_loss"] and test["test_accuracy"] >= 0.9
    probabilities = torch.cat(fitting.predict(module, data))
    assert (probabilities.argmax(1).numpy() == data.test.targets).mean() >= 0.9

    fresh, _ = build(words)
    saved = torch.load(fitting.checkpoint_callback.best_model_path, weights_only=True)
    fresh.load_state_dict(saved["state_dict"])
    torch.testing.assert_close(torch.cat(trainer(tmp_path).predict(fresh, data)), probabilities)


def test_a_small_file_is_split_and_its_loader_reshuffles_without_a_trainer(tmp_path):
    path = write_csv(tmp_path / "small.csv", make_reviews(200))
    _, data = build([f"dataset.path={path}"])
    assert [len(part.targets) for part in (data.train, data.val, data.test)] == [160, 20, 20]
    loader = data.train_dataloader()
    first, second = (torch.cat([targets for _, targets in loader]).tolist() for _ in range(2))
    assert first != second and sorted(first) == sorted(second)


@pytest.mark.parametrize(
    ("word", "message"),
    [("model=nbsvm", "no network"), ("trainer.max_epochs=2", "your own Trainer")],
)
def test_refusals(word, message):
    with pytest.raises(UserError, match=message):
        build([word])
