import logging
import os
import sys

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data
from tensorboard.util.tensor_util import make_ndarray

from sentiment_lab.runs.history import read_history
from sentiment_lab.training import loggers

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture
def logged(cli, sweep, network, monkeypatch):
    """A network that is interrupted and resumed, and a baseline."""

    def run(logger):
        monkeypatch.setenv("FAULT", "SIGINT 1_mean 3")
        assert (
            cli("-m", *network, "model=mean,naive_bayes", "min_count=2", f"logger={logger}").status
            == 130
        )
        monkeypatch.delenv("FAULT")
        done = cli("resume", sweep().folder)
        assert done.status == 0 and "logger failed" not in done.err
        assert len(sweep().records) == 2
        return {sweep().folder / name: record for name, record in sweep().records.items()}

    return run


def curve(run):
    return [(epoch["epoch"], pytest.approx(epoch["val_loss"])) for epoch in read_history(run)]


def test_tensorboard_reads_settings_epochs_and_scores(logged):
    for run, record in logged("tensorboard").items():
        events = EventAccumulator(str(run / "tensorboard"), tensor_size_guidance={"scalars": 0})
        events.Reload()
        (content,) = events.PluginTagToContent("hparams").values()
        settings = parse_session_start_info_plugin_data(content).hparams
        assert settings["model"].string_value == record["model"]
        assert settings["min_count"].number_value == record["settings"]["min_count"]
        points = [(e.step, float(make_ndarray(e.tensor_proto))) for e in events.Tensors("val_loss")]
        assert points == curve(run)
        (score,) = events.Tensors("test/log_loss")
        expected = record["metrics"]["test"]["log_loss"]
        assert make_ndarray(score.tensor_proto) == pytest.approx(expected)


def test_mlflow_reads_settings_epochs_and_scores(logged, tmp_path):
    from mlflow import MlflowClient

    records = logged("mlflow")
    assert [path.name for path in tmp_path.iterdir()] == ["outputs"]
    client = MlflowClient(f"sqlite:///{tmp_path}/outputs/mlflow.db")
    found = client.search_runs([client.get_experiment_by_name("reviews.csv").experiment_id])
    assert len(found) == 2
    for run, record in records.items():
        (tracked,) = (each for each in found if each.data.tags["folder"] == str(run))
        assert tracked.info.status == "FINISHED"
        assert tracked.data.params["model"] == record["model"]
        assert tracked.data.params["min_count"] == str(record["settings"]["min_count"])
        assert tracked.data.metrics["test/log_loss"] == record["metrics"]["test"]["log_loss"]
        history = client.get_metric_history(tracked.info.run_id, "val_loss")
        assert [(point.step, point.value) for point in history] == curve(run)


def test_mlflow_leaves_the_process_as_it_was(cli, data, monkeypatch):
    import mlflow

    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    log = logging.getLogger(mlflow.__name__)
    monkeypatch.setattr(log, "level", logging.ERROR)
    before = dict(os.environ)
    assert cli(data, "model=naive_bayes", "logger=mlflow").status == 0
    assert (dict(os.environ), log.level) == (before, logging.ERROR)


def test_a_search_over_a_baseline_imports_no_torch(process, data):
    words = ["-m", data, "search=naive_bayes", "search.trials=2", "logger=[tensorboard,mlflow]"]
    done = process(*words, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "numpy" in imported
    assert not imported & {"torch", "pytorch_lightning", "ray"}


def test_a_logger_that_breaks_does_not_cost_the_run(cli, sweep, data, monkeypatch):
    monkeypatch.setattr(loggers._EventFile, "write", lambda *_: 1 / 0)
    done = cli(data, "model=naive_bayes", "logger=tensorboard")
    assert sweep().statuses == ["finished"] and "The logger failed" in done.err


@pytest.mark.parametrize("logger", ["tensorboard", "mlflow"])
def test_a_missing_logger_names_its_extra(cli, data, monkeypatch, tmp_path, logger):
    monkeypatch.setitem(sys.modules, logger, None)
    assert f".[{logger}]" in cli(data, "model=nbsvm", f"logger={logger}").err
    assert not (tmp_path / "outputs").exists()
