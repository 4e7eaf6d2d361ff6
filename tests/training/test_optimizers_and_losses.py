import math
from functools import partial

import pytest
import torch
from torch.nn import functional as F

import sentiment_lab
from sentiment_lab.errors import UserError
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import Record
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.training.lightning.losses import Criterion, TaskLoss
from sentiment_lab.training.lightning.optimizers import SGD, Adam, AdamW

SCHEDULERS = "optimizer.schedule._target_=torch.optim.lr_scheduler"


@pytest.mark.parametrize("decay", [0.0, 0.3])
@pytest.mark.parametrize(("ours", "torchs"), [(Adam, torch.optim.Adam), (AdamW, torch.optim.AdamW)])
def test_lazy_adam_is_torchs_on_the_rows_that_it_touches(ours, torchs, decay):
    start, touched = torch.randn(5, 3), torch.tensor([3, 1, 3])
    lazy, dense = (torch.nn.Parameter(start.clone()) for _ in range(2))
    settings = {"betas": (0.5, 0.9), "eps": 0.01, "weight_decay": decay}
    for weight, optimizer in (
        (lazy, ours(0.1, "constant", True, **settings).build([lazy])),
        (dense, torchs([dense], 0.1, **settings)),
    ):
        for _ in range(4):
            optimizer.zero_grad()
            F.embedding(touched, weight, sparse=weight is lazy).pow(3).sum().backward()
            optimizer.step()
    torch.testing.assert_close(lazy[touched], dense[touched])
    assert (lazy == start).all(dim=1).tolist() == [True, False, True, False, True]


def test_the_cosine_warms_up_and_then_falls():
    factors = map(SGD(0.1, "cosine", True, 0.0).rate_factor, [0.05, 0.1, 0.325, 0.55, 1, 1.2])
    assert list(factors) == pytest.approx([0.5, 1, (1 + math.cos(math.pi / 4)) / 2, 0.5, 0, 0])


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ("StepLR optimizer.schedule.step_size=2", [1, 1, 0.1, 0.1]),
        ("StepLR optimizer.schedule.step_size=5 optimizer.interval=step", [1, 0.1, 0.01, 0.001]),
        (
            "ReduceLROnPlateau optimizer.schedule.patience=0 optimizer.schedule.eps=0",
            [1, 1, 0.1, 0.01],
        ),
        ("OneCycleLR optimizer.schedule.max_lr=1e-9", [0.04, 1, 0.717, 0.188]),
    ],
)
def test_torchs_schedulers_set_the_rate(trained, settings, rates):
    words = ["model=bow", "callbacks=lr_monitor", "trainer.max_epochs=4", "optimizer.lr=1e-9"]
    run = trained(*words, *f"{SCHEDULERS}.{settings}".split())
    assert [row["lr-LazyAdam"] * 1e9 for row in read_history(run)] == pytest.approx(rates, rel=0.01)


@pytest.mark.parametrize("optimizer", ["adam", "adamw", "sgd"])
def test_weight_decay_shrinks_the_weights(trained, optimizer):
    def size(decay):
        words = f"optimizer={optimizer}", f"optimizer.weight_decay={decay}", "optimizer.lr=0.05"
        network = sentiment_lab.load(trained("model=bow", *words)).classifier.runner.network
        return sum(float(weight.norm()) for weight in network.parameters())

    assert size(3) < 0.7 * size(0)


def test_a_bare_torch_optimizer_keeps_its_own_rate(cli, reviews_csv, tmp_path):
    (tmp_path / "own/optimizer").mkdir(parents=True)
    text = "_target_: torch.optim.RMSprop\n_partial_: true\nlr: 0.02\n"
    (tmp_path / "own/optimizer/rms.yaml").write_text(text)
    words = ["model=bow", "optimizer=rms", "callbacks=lr_monitor", "hydra.run.dir=run"]
    assert cli("--config-dir=own", f"dataset.path={reviews_csv}", *words).status == 0
    assert {row["lr-RMSprop"] for row in read_history(tmp_path / "run")} == {0.02}
    assert Record.read(tmp_path / "run").metrics["test"]["accuracy"] >= 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("optimizer.interval=epoch", "for a torch scheduler"),
        (f"{SCHEDULERS}.StepLR", "step_size"),
        ("optimizer=torch optimizer.algorithm.lr=0.1", "Write optimizer.lr"),
        ("optimizer._target_=torch.optim.RMSprop", "write optimizer=torch"),
        ("optimizer=torch optimizer.lazy=true", "Set optimizer.lazy=false"),
        ("optimizer.schedule=cosin", "Did you mean 'cosine'"),
        ("loss.label_smoothing=1", "less than 1"),
    ],
)
def test_refusals(settings, message, tmp_path):
    with pytest.raises(UserError, match=message):
        sentiment_lab.train([*settings.split(), f"output_dir={tmp_path}"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("soft", [False, True])
def test_losses_agree_with_torch(soft):
    logits, weights = torch.randn(6, 3), torch.tensor([0.5, 1.0, 3.0])
    classes = torch.tensor([0, 1, 2, 2, 1, 0])
    targets = F.one_hot(classes).float() if soft else classes

    def rows(loss):
        return Criterion(loss, Classification(("a", "b", "c")))(logits, targets, weights)

    reference = partial(F.cross_entropy, logits, classes, weights, reduction="none")
    torch.testing.assert_close(rows(TaskLoss(0.2)), reference(label_smoothing=0.2))
    torch.testing.assert_close(rows(torch.nn.CrossEntropyLoss()), reference())
    torch.testing.assert_close(rows(F.cross_entropy).mean(), F.cross_entropy(logits, classes))
