import shlex
from importlib.resources import files

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from reviews import options

from sentiment_lab.config.groups import find_groups
from sentiment_lab.config.overrides import Override, parse
from sentiment_lab.config.resolved import build_learner
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.runs.record import Record

GROUPS = find_groups()
RECIPES = ("auto", "imdb_best")  # they have their own tests
BUILT_GROUPS = [group for group in GROUPS if group != "search"]  # searches have their own tests


def config_of(*words):
    return make_plan(words, False).jobs[0].config


@pytest.mark.parametrize(
    ("group", "option"),
    [
        (group, option)
        for group in BUILT_GROUPS
        for option in options(group)
        if option not in RECIPES
    ],
)
def test_every_yaml_file_composes_and_builds(group, option, reviews_csv):
    config = config_of(f"{group}={option}", f"dataset.path={reviews_csv}")
    assert config["choices"][group] == option
    assert callable(build_learner(config).fit)


def test_no_config_group_is_left_out():
    folders = {path.name for path in files("sentiment_lab_conf").iterdir() if path.is_dir()}
    assert folders - {"__pycache__"} == {*GROUPS, "learner"}
    used = {config_of(f"model={model}")["learner"]["_target_"] for model in options("model")}
    learners = (files("sentiment_lab_conf") / "learner").iterdir()
    for path in learners:
        content = yaml.safe_load(path.read_text())
        assert content.get("learner", content)["_target_"] in used


@pytest.mark.parametrize("preset", sorted({*options("experiment")} - {*RECIPES}))
def test_a_preset_trains_on_other_data_with_further_overrides(preset, trained):
    epochs = ["trainer.max_epochs=1"] * ("trainer" in config_of(f"experiment={preset}"))
    vectors = ["embedding=random"] * (preset == "imdb_lstm_glove")  # GloVe is a download
    record = Record.read(trained(f"experiment={preset}", "dataset.limit=40", *epochs, *vectors))
    assert (record.status, record.rows["train"]) == ("finished", 40)


def test_a_preset_keeps_its_other_settings_when_one_part_is_replaced(reviews_csv):
    config = config_of("experiment=hotel_mlp", "model=gru", f"dataset.path={reviews_csv}")
    assert config["model"] == config_of("model=gru", "model.dropout=0")["model"]
    assert (config["batch_size"], config["dataset"]["test_share"]) == (16, 0.3)
    assert config_of("experiment=imdb_word2vec_gru", "embedding=random")["embedding"]["freeze"]


def test_a_baseline_lists_no_embedding_or_optimizer_and_runs_once():
    plan = make_plan(["model=cnn,naive_bayes", "embedding=random,glove"], True)
    assert [job.title for job in plan.jobs] == [
        "model=cnn embedding=random",
        "model=cnn embedding=glove",
        "model=naive_bayes",
    ]
    assert not {"embedding", "optimizer", "trainer"} & plan.jobs[2].config.keys()


@pytest.mark.parametrize("name", ["数据/评论 (1).csv", "a,b [x]=é&~#'.csv", "$HOME.csv", "2024"])
@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_a_path_needs_no_quoting_and_is_never_ignored(name, sweep, cli, reviews_csv, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(reviews_csv.read_bytes())
    assert cli(*sweep, "model=naive_bayes", f"dataset.path={name}").status == 0
    (record,) = (Record.read(path.parent) for path in tmp_path.glob("outputs/**/run.json"))
    assert sum(record.rows.values()) == 400
    assert config_of(*shlex.split(record.command)[3:])["dataset"]["path"] == str(tmp_path / name)


WORDS = st.text("ab 评é,:='\\[]{}()1%$#", min_size=1, max_size=6).filter(lambda w: w == w.strip())
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e3, 1e3) | WORDS


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["key", "dataset.path"]), SCALARS | st.lists(SCALARS, max_size=3))
def test_a_printed_override_reads_back_the_same(key, value):
    override = Override(key, value if key == "key" else str(value))
    assert parse([str(override)], True, list, "dataset.path".__eq__) == {key: [override]}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trainer.max_epoch=3", "Did you mean 'trainer.max_epochs'?"),
        ("+trainer.max_epoch=3", "Did you mean 'trainer.max_epochs'?"),
        ("lr=0.1", "Did you mean 'optimizer.lr'?"),
        ("epochs=3", "Did you mean 'trainer.max_epochs'?"),
        ("dataset=reviews.csv", "dataset.path=reviews.csv"),
        ("dataset.label_map=5:pos", "in quotes"),
        ("tokenizer=lemma tokenizer.language=xx", "tokenizer.language=xx"),
        ("train model=gru", "Training needs no command"),
        ("model=grue", "Did you mean 'gru'?"),
        ("model.pooling=last", "Choose from: max, max_mean, mean."),
        ("model.hidden_size=8", "'model.hidden_size' is not a setting of model=cnn"),
        ("model=nbsvm embedding=glove", "'embedding' is not a setting of model=nbsvm"),
        ("model.dropout=1.5 batch_size=0", "batch_size=0 is not valid. It should be greater"),
        ("model.kernel_sizes=[]", "model.kernel_sizes=[] is not valid"),
        ("model.kernel_sizes=3,4", "'model.kernel_sizes=[3,4]'"),
        ("optimizer.lr=nan", "optimizer.lr=NaN is not valid"),
        ("metric=f2", "Did you mean 'f1'?"),
        ("trainer.max_epochs=many", "trainer.max_epochs=many is not valid"),
        ("trainer.max_epochs=0", "trainer.max_epochs"),
        ("trainer.accelerator=gpuu", "gpuu"),
        ("embedding=glove embedding.dim=64", "50, 100, 200 or 300"),
        ("embedding=glove embedding.path=nowhere.txt", "nowhere.txt"),
        ("dataset.path=nowhere.csv", "nowhere.csv"),
        ("model=cnn,gru", "Add -m"),
        ("predcit", "Did you mean 'predict'?"),
        ("--config-dir nowhere", "nowhere'. Check --config-dir"),
    ],
)
def test_bad_input_is_named_before_any_training(words, message, cli, tmp_path):
    answer = cli(*words.split())
    assert (answer.status, answer.out) == (1, "")
    assert message in answer.err
    assert not list(tmp_path.glob("outputs/*"))
