"""Each `trainer.*` setting has its effect, seen from a callback within the Trainer."""

import logging
import os

import pytest
import torch
from pytorch_lightning import Callback
from reviews import make_reviews, write_csv

import sentiment_lab
from sentiment_lab.errors import UserError
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import Record

SEEN = []  # a Watcher for each fit


class Watcher(Callback):
    def on_fit_start(self, trainer, module):
        SEEN.append(self)
        self.deterministic = torch.are_deterministic_algorithms_enabled()
        self.types, self.batches, self.gradients, self.sanity = set(), [], [], 0
        module.network.head.register_forward_hook(lambda _, __, out: self.types.add(out.dtype))

    def on_train_batch_start(self, trainer, module, batch, index):
        self.batches.append(batch[0][0].tolist())

    def on_train_batch_end(self, trainer, module, *_):
        self.steps = trainer.global_step
        grads = [weight.grad.to_dense().flatten() for weight in module.parameters()]
        self.gradients.append(torch.cat(grads))

    def on_validation_batch_end(self, trainer, *_):
        self.sanity += trainer.sanity_checking

    def on_train_end(self, trainer, module):
        module.network.head._forward_hooks.clear()
        self.saved = os.listdir(trainer.default_root_dir)  # noqa: PTH208


@pytest.fixture
def watch(train_anew, monkeypatch):
    """Trains for 2 epochs of 5 batches, and gives the Watcher, with the run's folder."""
    monkeypatch.setattr(sentiment_lab, "Watcher", Watcher, raising=False)

    def run(*words):
        SEEN.clear()
        usual = {"model": "mean", "trainer.max_epochs": 2, "embedding.dim": 8}
        given = [f"{k}={v}" for k, v in usual.items() if not any(f"{k}=" in w for w in words)]
        folder = train_anew(*given, "callbacks.watcher._target_=sentiment_lab.Watcher", *words)
        SEEN[0].folder, SEEN[0].epochs = folder, [row["epoch"] for row in read_history(folder)]
        return SEEN[0]

    return run


def test_without_settings(watch):
    seen = watch()
    assert (seen.steps, seen.epochs, seen.sanity, seen.types) == (10, [1, 2], 0, {torch.float32})
    assert seen.batches[:5] != seen.batches[5:] and not seen.deterministic
    assert min(gradient.abs().max() for gradient in seen.gradients) > 0.01
    assert "resume.ckpt" in seen.saved


@pytest.mark.parametrize("lazy", ["true", "false"])
@pytest.mark.parametrize(("algorithm", "order"), [("norm", 2), ("value", torch.inf)])
def test_gradients_are_clipped(watch, lazy, algorithm, order):
    words = ["trainer.gradient_clip_val=0.001", f"trainer.gradient_clip_algorithm={algorithm}"]
    sizes = [float(each.norm(order)) for each in watch(*words, f"optimizer.lazy={lazy}").gradients]
    assert sizes == pytest.approx([0.001] * 10, rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "batches", "steps", "epochs"),
    [
        ("trainer.accumulate_grad_batches=2", 10, 6, [1, 2]),
        ("trainer.limit_train_batches=3", 6, 6, [1, 2]),
        ("trainer.max_steps=7", 7, 7, [1, 2]),
        ("trainer.val_check_interval=0.5", 10, 10, [1, 1, 2, 2]),
        ("trainer.check_val_every_n_epoch=2 trainer.max_epochs=4", 20, 20, [2, 4]),
        ("trainer.max_epochs=-1 optimizer.lr=1e-12", 25, 25, [1, 2, 3, 4, 5]),
        ("trainer.min_epochs=7 trainer.max_epochs=9 optimizer.lr=1e-12", 35, 35, [*range(1, 8)]),
    ],
)
def test_limits_and_intervals(watch, settings, batches, steps, epochs):
    seen = watch(*settings.split())
    assert (len(seen.batches), seen.steps, seen.epochs) == (batches, steps, epochs)


@pytest.mark.parametrize(
    ("setting", "last"), [("val_check_interval=1", 5), ("check_val_every_n_epoch=2", 6)]
)
def test_patience_counts_epochs(watch, setting, last):
    assert (
        watch(f"trainer.{setting}", "trainer.max_epochs=30", "optimizer.lr=1e-12").epochs[-1]
        == last
    )


@pytest.mark.parametrize("model", ["cnn", "gru"])
@pytest.mark.parametrize(
    ("precision", "dtype"), [("bf16-mixed", torch.bfloat16), ("64-true", torch.float64)]
)
def test_precision(watch, model, precision, dtype):
    seen = watch(f"model={model}", f"trainer.precision={precision}", "trainer.max_epochs=6")
    assert seen.types == {dtype}
    assert Record.read(seen.folder).metrics["test"]["accuracy"] >= 0.9


def test_a_callback_gets_keys_that_are_numbers(watch):
    scheduler = "_target_=pytorch_lightning.callbacks.GradientAccumulationScheduler"
    assert watch(f"callbacks.more.{scheduler}", "callbacks.more.scheduling={1:5}").steps == 5 + 1


def test_overfitting_repeats_the_same_batches(watch):
    seen = watch("trainer.overfit_batches=2", "trainer.max_epochs=3")
    assert seen.batches == seen.batches[:2] * 3 and seen.batches[0] != seen.batches[1]


def test_switches_take_effect_and_leave_the_process_as_it_was(watch):
    def state():
        flags = torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.benchmark
        return flags, dict(os.environ), logging.getLogger("pytorch_lightning").level

    before = state()
    words = "deterministic=true benchmark=true num_sanity_val_steps=1 enable_checkpointing=false"
    seen = watch(*(f"trainer.{word}" for word in words.split()))
    assert seen.deterministic and seen.sanity == 1 and "resume.ckpt" not in seen.saved
    assert state() == before


def test_each_fit_of_a_small_file_has_its_own_callbacks(watch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_csv(tmp_path / "small.csv", make_reviews(60))
    stopping = "{_target_:pytorch_lightning.callbacks.EarlyStopping,monitor:val_loss}"
    seen = watch(
        f"dataset.path={path}",
        "callbacks=[lr_monitor,checkpoint]",
        f"trainer.callbacks=[{stopping}]",
        "trainer.profiler=simple",
        "trainer.logger=true",
        "optimizer.schedule={_target_:torch.optim.lr_scheduler.ReduceLROnPlateau,_partial_:true}",
    )
    assert len(set(map(id, SEEN))) == 16 and {each.steps for each in SEEN} == {2}
    assert read_history(seen.folder)[0]["lr-LazyAdam"] == pytest.approx(0.01)
    assert len(list(seen.folder.rglob("*.ckpt"))) == 1
    assert list(tmp_path.iterdir()) == [path]


def test_averaged_weights_are_the_ones_saved(watch):
    average = "callbacks.average._target_=pytorch_lightning.callbacks.EMAWeightAveraging"
    plain, averaged = (watch(*words).folder for words in ([], [average]))
    val = Record.read(averaged).metrics["val"]
    assert val != Record.read(plain).metrics["val"]
    best = read_history(averaged)[Record.read(averaged).training["best_epoch"] - 1]
    assert val["accuracy"] == pytest.approx(best["val_accuracy"])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("trainer.barebones=true", "trainer.enable_checkpointing=false"),
        ("trainer.num_nodes=2", "hydra/launcher"),
        ("trainer.profiler=fast", "Lightning refuses"),
        (
            "callbacks.swa={_target_:pytorch_lightning.callbacks.StochasticWeightAveraging,swa_lrs:0.1}",
            "Use Lightning's WeightAveraging",
        ),
        ("callbacks.mine._target_=builtins.object", "Name a Callback"),
    ],
)
def test_refusals_come_before_any_run(setting, message, tmp_path):
    with pytest.raises(UserError, match=message):
        sentiment_lab.train([setting, f"output_dir={tmp_path}"])
    assert not list(tmp_path.iterdir())
