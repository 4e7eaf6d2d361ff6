"""Every setting takes effect or is refused, wherever it was written."""

import gc
import json
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pytest
import yaml
from reviews import make_reviews, write_csv

import sentiment_lab
from sentiment_lab.config.compose import resolve
from sentiment_lab.config.groups import BUILT_IN
from sentiment_lab.config.overrides import split_words
from sentiment_lab.config.resolved import build, build_learner, flatten
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.names import slug
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.runs.record import Record, find_runs

GLOBAL = "# @package _global_\n"
FORMAT_1 = Path(__file__).parents[1] / "formats/1"


@pytest.fixture
def mine(cli, tmp_path, reviews_csv):
    """Writes a file of the folder `mine`, in the folder that commands run in."""
    shutil.copy(reviews_csv, tmp_path / "reviews.csv")

    def write(name, text):
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)

    write("empty.txt", "")
    return write


def plan_of(line):
    return make_plan(shlex.split(line), True, Path("mine"))


def configs_of(line):
    return [job.config for job in plan_of(line).jobs]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            GLOBAL + "batchsize: 8",
            "x.yaml: 'batchsize' is not a setting of model=cnn. Did you mean",
        ),
        (GLOBAL + "smoothing: 0.1", "'smoothing' is not a setting"),
        (GLOBAL + "hooks:\n  a: {_target_: b.C}", "'hooks.a._target_' is not a setting"),
        (GLOBAL + "hooks:", "'hooks' is not a setting"),
        (GLOBAL + "hooks: {}", "'hooks' is not a setting"),
        (GLOBAL + "model: {hidden_size: 8}", "'model.hidden_size' is not a setting"),
        (GLOBAL + "model.dropout: 0.1", "one level to a line"),
        (GLOBAL + "model: gru", "- override /model: gru"),
        (GLOBAL + "logger: {uri: x}", "'logger.uri' is not a setting"),
        (GLOBAL + "learner: {batch_size: 8}", "'learner.batch_size' is not a setting"),
        (GLOBAL + "batch_size: 0", "batch_size=0 is not valid"),
        ("batch_size: 8", "# @package _global_"),
        ("defaults:\n- override /model: gru", "# @package _global_"),
        (GLOBAL + "defaults:\n- override /model: nbsvm\nbatch_size: 8", "of model=nbsvm"),
        (
            GLOBAL + "defaults:\n- override /model: nbsvm\n- override /embedding: glove",
            "'embedding'",
        ),
        (GLOBAL + "defaults:\n- override /search: cnn", "search=NAME"),
        (GLOBAL + "defaults:\n- override /hydra/sweeper: optuna", "search=NAME"),
        (GLOBAL + "hydra: {job: {chdir: true}}", "x.yaml: 'hydra.job.chdir' is not supported"),
        (GLOBAL + "hydra: {sweeper: {params: {batchsize: '8,16'}}}", "Did you mean 'batch_size'?"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--cfg"]])
def test_a_files_setting_that_would_have_no_effect_is_refused(cli, mine, text, message, flags):
    mine("experiment/x.yaml", text)
    answer = cli("--config-dir=mine", "experiment=x", *flags)
    assert (answer.status, answer.out) == (1, "") and message in answer.err


def test_a_files_setting_reaches_every_model_that_has_it(mine):
    choices = "defaults:\n- override /model: gru\n- override /embedding: glove\n"
    mine("experiment/x.yaml", GLOBAL + choices + "model: {hidden_size: 32}")
    jobs = plan_of("experiment=x model=gru,lstm,nbsvm").jobs
    assert [job.config["model"].get("hidden_size") for job in jobs] == [32, 32, None]
    assert configs_of(shlex.join(jobs[2].overrides)) == [jobs[2].config]  # its command repeats it
    with pytest.raises(UserError, match=r"add '~model\.hidden_size'"):
        plan_of("experiment=x model=cnn")


def test_a_files_class_gives_way_to_the_option_that_is_typed(mine):
    mine("experiment/x.yaml", GLOBAL + "model: {_target_: sentiment_lab.models.lstm.LSTM}")
    with pytest.raises(UserError, match=r"add '~model\._target_'"):
        plan_of("experiment=x model=gru")
    (config,) = configs_of("experiment=x model=gru ~model._target_")
    assert config["model"]["_target_"].endswith("GRU")


def test_a_saved_config_is_checked_too(cli, mine):
    saved = cli("model=nbsvm", "--cfg").out
    Path("config.yaml").write_text(saved + "batch_size: 8\n")
    answer = cli("--config", "config.yaml", "--cfg")
    assert "config.yaml: 'batch_size' is not a setting of model=nbsvm" in answer.err


def test_unlabelled_texts_go_to_the_jobs_that_read_them(mine):
    texts = "dataset.unlabelled_path=mine/empty.txt"
    with pytest.raises(UserError, match=r"Nothing reads dataset\.unlabelled_path"):
        plan_of(f"model=svc {texts}")
    jobs = plan_of(f"model=svc embedding=random,word2vec {texts}").jobs
    assert [bool(job.config["dataset"]["unlabelled_path"]) for job in jobs] == [False, True]
    assert configs_of(shlex.join(jobs[0].overrides)) == [jobs[0].config]


def test_a_files_sweep_and_launcher_give_way_to_the_command(mine):
    mine(
        "experiment/x.yaml",
        GLOBAL + "defaults:\n- override /hydra/launcher: joblib\n"
        "hydra:\n  launcher: {n_jobs: 2}\n"
        "  sweeper: {params: {model: 'naive_bayes,nbsvm', model.C: '1,2', seed: range(2)}}",
    )
    plan = make_plan(["experiment=x"], False, Path("mine"))
    assert len(plan.jobs) == 6
    assert plan.launcher == ["hydra/launcher=joblib", "++hydra.launcher.n_jobs=2"]
    for job in (plan.jobs[0], plan.jobs[-1]):  # its command repeats it alone
        assert configs_of(shlex.join(job.overrides)) == [job.config]
    assert plan_of("experiment=x hydra/launcher=basic").launcher == ["hydra/launcher=basic"]


def test_nested_objects_are_reached_checked_and_built(mine):
    mine(
        "nesting.py",
        "from dataclasses import dataclass\nfrom pathlib import Path\n"
        "@dataclass\nclass Part:\n"
        "    size: int\n    file: Path | None = None\n    inner: object = None\n",
    )
    mine("logger/a.yaml", "a: {_target_: nesting.Part, size: 1}")
    mine("logger/b.yaml", "b: {_target_: nesting.Part, _partial_: true}")
    words = "logger=[a,b] logger.a.inner.size=3 logger.a.inner._target_=nesting.Part"
    (config,) = configs_of(f"{words} logger.a.inner.file=a.txt")
    made = build(config["logger"])
    assert (made["a"].inner.size, made["a"].inner.file) == (3, str(Path("a.txt").absolute()))
    assert isinstance(made["b"], partial) and config["choices"]["logger"] == "a+b"
    assert configs_of(f"{words} ~logger.b")[0]["logger"].keys() == {"a"}
    for word, message in [
        ("logger.a.inner.size=big", "logger.a.inner.size=big is not valid"),
        ("logger.b.sise=1", "Did you mean 'logger.b.size'"),
        ("~logger.a.size", "logger.a.size has no default"),
    ]:
        with pytest.raises(UserError, match=message):
            plan_of(f"{words} {word}")


def test_a_class_is_a_setting_unless_the_chosen_option_names_it():
    lstm = "sentiment_lab.models.lstm.LSTM"
    assert not [key for key in flatten(resolve({"model": "lstm"})) if "_target_" in key]
    assert flatten(resolve({"model": "gru", "model._target_": lstm}))["model._target_"] == lstm


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("~embedding", "cannot do without its embedding"),
        ("~batch_size", "batch_size=null is not valid"),
        ("~trainer.max_steps", "removes nothing"),
        ("~seed=0", "write '~seed' alone"),
        ("model.dropout.rate=1", "'model.dropout.rate' is not a setting"),
        ("logger=[tensorboard,mlflow] model=[cnn,gru]", "would merge several classes"),
        ("output_dir=a hydra.run.dir=b", "not within output_dir"),
        ("output_dir=${hydra:runtime.output_dir}", "knows runtime.cwd"),
        ("--resolve", "Add --cfg job"),
        ("--info plugins", "Use --hydra-help"),
        ("--config-name nowhere", "nowhere"),
        (f"--config-path {FORMAT_1 / 'nbsvm'}", "Give that file to --config"),
    ],
)
def test_a_habit_that_cannot_work_is_refused(cli, words, message):
    answer = cli(*words.split())
    assert answer.status == 1 and message in answer.err


def test_a_named_folder_is_never_overwritten(cli, mine):
    words = ["model=naive_bayes", "dataset.path=reviews.csv", "hydra.run.dir=first"]
    assert cli(*words).status == 0
    before = Path("first/run.json").read_text()
    assert "never overwritten" in cli(*words, "seed=1").err
    assert cli("--config", "first/config.yaml").status == 0
    assert find_runs(Path("first")) == [Path("first")]
    assert Path("first/run.json").read_text() == before


def test_now_is_one_moment_for_all_jobs(mine):
    configs = configs_of("model=naive_bayes seed=1,2 output_dir=${now:%f} tags=[${now:%f}]")
    assert {Path(each["output_dir"]).name for each in configs} == {
        each["tags"][0] for each in configs
    }


def test_a_file_with_an_interpolation_in_its_name_is_read_at_every_stage(cli, mine, monkeypatch):
    Path("${here}").mkdir()
    shutil.copy("reviews.csv", "${here}/${seed}.csv")
    monkeypatch.chdir("${here}")
    assert cli("model=naive_bayes", "dataset.path=${seed}.csv", "notes=${5}").status == 0
    (run,) = find_runs(Path("outputs"))
    assert cli("--config", run / "config.yaml").status == 0
    (run / "run.json").unlink()
    assert cli("resume", run).status == 0
    found = [Record.read(each) for each in find_runs(Path("outputs"))]
    assert [(each.dataset, each.notes) for each in found] == [("${seed}.csv", "${5}")] * 2


def test_lists_of_paths_are_swept_and_named(mine):
    shutil.copy("reviews.csv", "更多 (2).csv")
    plan = plan_of("model=naive_bayes 'dataset.path=[reviews.csv,更多 (2).csv],reviews.csv'")
    assert [job.name for job in plan.jobs] == ["1_reviews+更多-2", "2_reviews"]
    paths = [str(Path(name).absolute()) for name in ("reviews.csv", "更多 (2).csv")]
    assert plan.jobs[0].config["dataset"]["path"] == paths
    assert configs_of(shlex.join(plan.jobs[0].overrides)) == [plan.jobs[0].config]


def test_a_folders_name_ends_with_a_whole_word():
    models = ["naive_bayes", "nbsvm", "transformer", "imdb_word2vec_gru", "imdb_lstm_glove"]
    assert slug(models) == "+".join(models[:4])
    assert slug(["customer reviews " * 20]).rpartition("-")[2] in ("customer", "reviews")
    assert len(slug(["评" * 200]).encode()) <= 100


def test_python_values_resolve_without_data_and_follow_edits(mine):
    mine("model/own.yaml", "_target_: sentiment_lab.models.cnn.CNN\nnum_filters: 5")
    given = {"model": "own", "model.kernel_sizes": (2, 3), "optimizer.lr": np.float64(0.5)}
    config = resolve(given, Path("mine"))
    assert (config["model"]["kernel_sizes"], config["optimizer"]["lr"]) == ([2, 3], 0.5)
    mine("model/own.yaml", "_target_: sentiment_lab.models.cnn.CNN\nnum_filters: 6")
    assert resolve(given, Path("mine"))["model"]["num_filters"] == 6
    with pytest.raises(UserError, match=r"Did you mean 'optimizer\.lr'"):
        resolve({"lr": 0.1})


def test_a_line_of_overrides_keeps_its_backslashes():
    line = r"dataset.path=C:\data\x.csv 'output_dir=D:\my runs' dataset.label_separator=#"
    assert split_words(line) == [
        r"dataset.path=C:\data\x.csv",
        r"output_dir=D:\my runs",
        "dataset.label_separator=#",
    ]


def test_a_library_call_leaves_the_collector_and_optunas_logging_alone(mine):
    optuna.logging.set_verbosity(optuna.logging.INFO)
    gc.freeze()
    try:
        frozen = gc.get_freeze_count()
        sentiment_lab.train("search=naive_bayes search.trials=2 dataset.path=reviews.csv")
        assert 0 < gc.get_freeze_count() <= frozen
    finally:
        gc.unfreeze()
    assert optuna.logging.get_verbosity() == optuna.logging.INFO


@pytest.mark.parametrize("model", ["nbsvm", "svc", "bow", "cnn"])
def test_a_config_of_format_1_is_a_start(cli, mine, model):
    saved = FORMAT_1 / model / "config.yaml"
    config = yaml.safe_load(
        cli("--config", saved, "dataset.path=reviews.csv", "tags=old", "--cfg").out
    )
    before = flatten(yaml.safe_load(saved.read_text()))
    same = {
        key: value
        for key, value in before.items()
        if key != "dataset.path" and "_target_" not in key
    }
    assert same.items() <= flatten(config).items()
    assert (config["tags"], config["refit"]) == (["old"], False)


def test_an_experiment_lists_several_loggers_and_callbacks(mine):
    lists = (
        "defaults:\n  - override /logger: [tensorboard, mlflow]\n  - override /callbacks: [a, b]"
    )
    mine("experiment/watched.yaml", GLOBAL + lists)
    mine("callbacks/a.yaml", "_target_: pytorch_lightning.callbacks.Timer")
    mine("callbacks/b.yaml", "rate: {_target_: pytorch_lightning.callbacks.LearningRateMonitor}")
    (config,) = configs_of("experiment=watched logger.mlflow.experiment=mine")
    assert config["callbacks"].keys() == {"a", "rate"}
    assert build(config["logger"])["mlflow"].experiment == "mine"
    assert config["choices"]["logger"] == "tensorboard+mlflow"


def test_a_key_can_be_removed_for_another_class(mine):
    (config,) = configs_of("loss._target_=torch.nn.MultiMarginLoss ~loss.label_smoothing")
    assert config["loss"] == {"_target_": "torch.nn.MultiMarginLoss"}


def test_files_copied_from_the_conf_of_format_1_work(mine):
    primary = yaml.safe_load((BUILT_IN / "config.yaml").read_text())
    primary = {key: node for key, node in primary.items() if key not in ("refit", "tags", "notes")}
    mine("config.yaml", json.dumps(primary | {"learner_settings": ["tokenizer"], "batch_size": 8}))
    mine(
        "learner/network.yaml",
        GLOBAL + "learner:\n  _target_: sentiment_lab.training.neural.NeuralLearner\n"
        "  uses: [model, tokenizer, optimizer, trainer, early_stopping, batch_size, max_length,\n"
        "    keep, min_count, word_dropout, class_weights]\n  adam_lr: 0.01\n"
        "model: {_partial_: true}",
    )
    bow, nbsvm = configs_of("model=bow,nbsvm tags=old")
    assert (build_learner(bow).embedding, bow["batch_size"], nbsvm["tags"]) == (None, 8, ["old"])


def test_a_cross_validated_file_is_audited(cli, mine):
    answer = cli("audit", "dataset.path=reviews.csv", "dataset.cross_validate=true", "max_length=4")
    assert answer.status == 0 and "max_length=4" in answer.out


def test_a_sweeps_functions_take_named_arguments(mine):
    configs = configs_of("model=glob(n*,exclude=nbsvm) seed=range(start=1,stop=3)")
    assert [(c["choices"]["model"], c["seed"]) for c in configs] == [
        ("naive_bayes", 1),
        ("naive_bayes", 2),
    ]


def test_a_search_of_format_1_goes_on_with_the_defaults_of_its_time(cli, mine):
    """Today its few, lopsided rows would be cross-validated, and ranked by macro F1."""
    write_csv(Path("few.csv"), sorted(make_reviews(300), key=lambda row: row[1])[:180])
    config = yaml.safe_load((FORMAT_1 / "nbsvm/config.yaml").read_text())
    config["dataset"]["path"], config["output_dir"] = (
        str(Path("few.csv").absolute()),
        str(Path.cwd()),
    )
    job = {
        "name": "trial_001",
        "title": "",
        "overrides": [],
        "command": "",
        "point": {"model.C": "1"},
    }
    limits = {"trials": 2, "budget_minutes": None, "prune": True, "parallel": None}
    stored = {
        "jobs": [job | {"config": config | {"score_test": False}}],
        "search": {"words": ["model=nbsvm", "dataset.path=few.csv", "model.C=1,2"], **limits},
        **{"launcher": [], "config_dir": None, "saved": None, "recipe": None},
    }
    Path("old").mkdir()
    Path("old/plan.json").write_text(json.dumps(stored))
    assert cli("resume", "old").status == 0
    found = [Record.read(run) for run in find_runs(Path("old"))]
    assert [(r.status, r.metric, r.folds) for r in found] == [("finished", "accuracy", 0)] * 2


def test_a_group_of_ones_own_may_fill_a_node_that_has_none(mine):
    mine("trainer/long.yaml", "max_epochs: 7")
    (config,) = configs_of("trainer=long")
    assert build_learner(config).trainer.keywords["max_epochs"] == 7
