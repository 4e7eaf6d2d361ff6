"""The choice of a device, on pretended machines. tests/gpu needs a real one."""

import pytest
import torch

import sentiment_lab
from sentiment_lab.config.compose import resolve
from sentiment_lab.config.resolved import build_learner
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.launchers import Launcher
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.models.devices import choose_device, if_present, trainer_request
from sentiment_lab.runs.record import Record, find_runs
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.training.fit import fit
from sentiment_lab.training.learner import Context, Deadline, Pruned


@pytest.fixture
def machine(monkeypatch):
    def pretend(kind):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: kind == "two_gpus")
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 2 if kind == "two_gpus" else 0)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: kind == "mac")

    return pretend


@pytest.mark.parametrize(
    ("kind", "wanted", "small", "large"),
    [
        ("plain", "auto", "cpu", "cpu"),
        ("plain", None, "cpu", "cpu"),
        ("two_gpus", None, "cpu", "cuda:0"),
        ("two_gpus", "auto", "cuda:0", "cuda:0"),
        ("two_gpus", "cpu", "cpu", "cpu"),
        ("two_gpus", "cuda:1", "cuda:1", "cuda:1"),
        ("mac", "auto", "cpu", "mps"),
        ("mac", "gpu", "mps", "mps"),
    ],
)
def test_a_request_comes_to_a_device(machine, kind, wanted, small, large):
    machine(kind)
    assert (choose_device(wanted, False), choose_device(wanted, True)) == (small, large)


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [("plain", "gpu"), ("two_gpus", "cuda:2"), ("two_gpus", "mps"), ("mac", "cuda")],
)
def test_a_missing_device_is_named(machine, kind, wanted):
    machine(kind)
    with pytest.raises(UserError, match=f"no device '{wanted}'"):
        choose_device(wanted, True)
    assert if_present(wanted) == "cpu"


@pytest.mark.parametrize(
    ("accelerator", "devices", "device"),
    [("cpu", 2, "cpu"), ("auto", [1], "cuda:1"), ("gpu", "1,0", "cuda:1"), ("cuda", -1, "cuda:0")],
)
def test_the_trainers_settings_choose(machine, accelerator, devices, device):
    machine("two_gpus")
    assert choose_device(trainer_request(accelerator, devices), True) == device


@pytest.mark.parametrize("given", [None, "bf16-mixed"])
def test_recurrent_layers_on_cuda_get_loss_scaling(machine, given):
    learner = build_learner(resolve({"trainer.precision": given}))
    machine("two_gpus")
    context = Context()
    assert learner.precision(torch.nn.Linear(1, 1), Context()) == "bf16-mixed"
    assert learner.precision(torch.nn.Sequential(torch.nn.GRU(1, 1)), context) == "16-mixed"
    assert context.notes["chosen"] == {"trainer.precision": "16-mixed"}


def test_gpu_jobs_are_planned_without_a_gpu(machine, cli, reviews_csv, tmp_path):
    machine("plain")
    words = [f"dataset.path={reviews_csv}", "trainer.accelerator=gpu", "trainer.devices=[1]"]
    assert len(make_plan([*words, "model=cnn,gru", "trainer.precision=16-mixed"], True).jobs) == 2
    done = cli(*words)
    assert done.status == 1 and "no device 'gpu:1'" in done.err
    assert Record.read(*find_runs(tmp_path)).status == "failed"


def test_a_mac_trains_a_small_network_on_its_cpu(machine, train_anew):
    machine("mac")
    assert Record.read(train_anew("model=bow")).device == "cpu"


def test_a_transformer_stays_on_the_cpu_if_told_to(machine, train_anew, monkeypatch):
    machine("mac")  # any move to that device would fail here
    record = Record.read(train_anew("model=transformer", "trainer.accelerator=cpu"))
    assert record.device == "cpu" and "test" in record.metrics


@pytest.fixture
def moves(machine, monkeypatch):
    """The GPUs to which networks are sent, on a machine with two. They stay where they are."""
    machine("two_gpus")
    found = []
    monkeypatch.setattr(torch.nn.Module, "to", lambda self, to: found.append(to) or self)
    return lambda: [each for each in found if str(each).startswith("cuda")]


@pytest.mark.parametrize(
    ("model", "device", "expected"),
    [
        ("cnn", None, []),
        ("cnn", "cuda:1", ["cuda:1"]),
        ("ensemble", "gpu", ["cuda:0"]),
        ("nbsvm", "cuda", []),
        ("transformer", None, ["cuda:0"]),
        ("transformer", "cpu", []),
    ],
)
def test_a_loaded_model_goes_to_its_device(trained, request, model, device, expected):
    run, moves = trained(f"model={model}"), request.getfixturevalue("moves")
    sentiment_lab.load(run, device=device)
    assert moves() == expected


def test_commands_take_a_device(trained, cli, reviews_csv, request):
    run, moves = trained("model=cnn"), request.getfixturevalue("moves")
    assert cli("predict", run, "great", "--device", "cuda:1").status == 0
    assert cli("evaluate", run, "--input", reviews_csv, "--device", "cuda").status == 0
    assert moves() == ["cuda:1", "cuda:0"]
    assert "no device 'cuda:7'" in cli("serve", run, "--device", "cuda:7").err
    assert "Choose from" in cli("predict", trained("model=nbsvm"), "a", "--device", "gpuu").err


def test_a_failure_on_the_gpu_is_not_called_damage(trained, machine, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    run = trained("model=cnn")
    machine("two_gpus")
    monkeypatch.setattr(torch.nn.Module, "to", full)
    with pytest.raises(UserError, match=r"is sound.*out of memory\n.*--device cpu"):
        sentiment_lab.load(run, device="cuda")


@pytest.mark.parametrize(("words", "times"), [([], 20), (["hydra.launcher.max_num_timeout=0"], 0)])
def test_slurm_queues_a_job_again_at_its_time_limit(words, times):
    plan = make_plan(["model=nbsvm", "hydra/launcher=submitit_slurm", *words], True)
    assert Launcher(plan).config.hydra.launcher.max_num_timeout == times  # it starts nothing


def test_a_budget_times_scoring_on_the_device(reviews_csv, request):
    learner, corpus = build_learner(resolve({})), Dataset(path=str(reviews_csv)).load()
    task, moves = (
        Classification.of(corpus.labels, corpus.train.targets),
        request.getfixturevalue("moves"),
    )
    with pytest.raises(Pruned):  # after the timing, and before any Trainer
        fit(learner, corpus, task, Context(deadline=Deadline(0, 0)))
    assert moves() == ["cuda:0"]
