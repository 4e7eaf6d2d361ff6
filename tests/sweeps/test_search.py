import json
import shlex
from pathlib import Path
from unittest.mock import Mock

import optuna
import pytest
from reviews import make_reviews, options, write_csv

import sentiment_lab
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.experiment.search import trials
from sentiment_lab.runs.history import read_history

RATES = "optimizer.lr=tag(log,interval(1e-4,0.3))"


@pytest.fixture
def own_space(tmp_path):
    def write(text):
        (tmp_path / "mine/search").mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine/search/mine.yaml").write_text(text)
        return ["--config-dir=mine", "search=mine"]

    return write


@pytest.fixture
def small(network):
    return ["-m", *network, "search=gru", "model=gru", "model.hidden_size=4", RATES]


def study_of(folder):
    return optuna.load_study(study_name="search", storage=f"sqlite:///{folder / 'study.db'}")


@pytest.mark.parametrize("name", options("search"))
def test_each_ready_made_space_is_valid_and_starts_at_the_defaults(data, name):
    (first,) = make_plan([data, f"search={name}"], True).jobs
    (default,) = make_plan([data, f"model={name}", "score_test=false"], False).jobs
    assert first.config == default.config


def test_only_the_winner_sees_test_and_its_command_repeats_it(cli, sweep, small):
    done = cli(*small, "search.trials=9")
    assert done.status == 0 and "failed" not in done.err
    records, chosen = sweep().records, Path(done.out.splitlines()[-1])
    assert set(sweep().statuses) == {"finished", "pruned"} and len(records) == 9
    assert [name for name, r in records.items() if "test" in r["metrics"]] == [chosen.name]
    scores = [r["metrics"]["val"]["accuracy"] for r in records.values() if r["metrics"]]
    assert records[chosen.name]["metrics"]["val"]["accuracy"] == max(scores)
    for name, record in records.items():
        assert len((sweep().folder / name / "processes.txt").read_text().splitlines()) == 1
        if record["status"] == "pruned":
            assert len(read_history(sweep().folder / name)) < 4 and record["error"] is None
    study = study_of(sweep().folder)
    assert len(study.trials) == 9 and study.best_trial.user_attrs["run"] == chosen.name
    assert (sweep().folder / "report.html").exists()

    command = shlex.split(done.out.partition("To repeat it:")[2].splitlines()[1])
    assert cli(*command[3:], "output_dir=again").status == 0
    assert sweep("again").results == [("finished", records[chosen.name]["metrics"])]


@pytest.mark.parametrize(
    ("kind", "metric", "sign"), [("ratings", "mae", -1), ("labels", "micro_f1", 1)]
)
def test_a_baseline_is_searched_by_its_tasks_own_metric(cli, sweep, targets, kind, metric, sign):
    words = [word for word in targets[kind] if not word.startswith("metric=")]
    assert (
        cli("-m", "search=naive_bayes", "search.trials=2", *words, f"metric={metric}").status == 0
    )
    scores = [sign * record["metrics"]["val"][metric] for record in sweep().records.values()]
    assert [trial.value for trial in study_of(sweep().folder).trials] == scores


def test_a_resumed_search_takes_the_same_path(cli, sweep, small, tmp_path, monkeypatch):
    write_csv(tmp_path / "relative.csv", make_reviews(400))
    words = [*small, "dataset.path=relative.csv", "search.trials=13"]  # past the random ten
    assert cli(*words, "output_dir=whole").status == 0
    monkeypatch.setenv("FAULT", "SIGINT trial_012 1")
    assert cli(*words).status == 130
    monkeypatch.delenv("FAULT")
    (sweep().folder / "study.db").write_text("cut short")
    ended = sweep().stamps("trial_00?") | sweep().stamps("trial_01[01]")
    monkeypatch.chdir(tmp_path / "whole")
    done = cli("resume", sweep().folder)
    assert done.status == 0
    changed = {p.parent.name for p, stamp in ended.items() if p.stat().st_mtime_ns != stamp}
    assert changed <= {Path(done.out.splitlines()[-1]).name}
    assert done.err.count("/13]") == 4  # the start and the end of two trials
    assert sweep().results == sweep("whole").results
    points = [[t.params for t in study_of(s.folder).trials] for s in (sweep(), sweep("whole"))]
    assert points[0] == points[1]


def test_failed_trials_are_survived(cli, sweep, data, own_space):
    space = "space:\n  model: mean\n  optimizer.lr: [1e30, 1e35, 0.2]\n"
    done = cli("-m", data, *own_space(space), "optimizer=sgd", "trainer.max_epochs=2")
    assert done.status == 0
    assert sorted(sweep().statuses) == ["failed", "failed", "finished"]
    assert "2 of 3 jobs failed" in done.err


def test_a_search_in_which_all_fails_stops(cli, sweep, data, tmp_path):
    three = write_csv(tmp_path / "three.csv", make_reviews(90, classes=3))
    done = cli("-m", "search=naive_bayes", f"dataset.path={three}", "threshold=0.4")
    assert done.status == 1 and "A threshold needs two classes" in done.err.splitlines()[-1]
    assert sweep().statuses == ["failed"] * 10


def test_an_own_space_over_models_runs_each_config_once(cli, sweep, data, own_space):
    space = "space:\n  model: [naive_bayes, nbsvm]\n  model.C: 0.1,1\n  min_count: 1\n"
    done = cli("-m", data, *own_space(space), "score_test=false")
    assert done.status == 0
    found = [(r["model"], r["settings"].get("model.C", 0)) for r in sweep().records.values()]
    assert sorted(found) == [("naive_bayes", 0), ("nbsvm", 0.1), ("nbsvm", 1.0)]
    assert all(r["metrics"].keys() == {"val"} for r in sweep().records.values())


def test_a_budget_in_minutes_ends_the_search_and_holds_after_a_resume(
    cli, sweep, data, monkeypatch
):
    def monotonic():  # each trial takes a minute
        return 60.0 * len(list(Path("outputs").rglob("run.json")))

    monkeypatch.setattr(trials, "time", Mock(monotonic=monotonic))
    assert cli("-m", data, "search=naive_bayes", "budget_minutes=3.5").status == 0
    assert len(sweep().records) == 3
    assert cli("resume", sweep().folder).status == 0
    assert len(sweep().records) == 3


def test_python_runs_a_search_in_rounds(data, tmp_path):
    words = [data, "search=naive_bayes", "search.trials=5", "search.parallel=2"]
    folder = sentiment_lab.train([*words, f"output_dir={tmp_path / '结果 50% (1)?'}"])
    points = [job["point"] for job in json.loads((folder / "plan.json").read_text())["jobs"]]
    assert len({json.dumps(point) for point in points}) == 5
    assert (folder / "study.db").exists()


def test_cutoffs_are_medians_of_the_trials_that_got_as_far():
    assert trials.cutoffs([[0.5, 0.6, 0.7], [0.6, 0.8, 0.9]]) == []
    curves = [[0.5, 0.6, 0.7], [0.6, 0.8, 0.9], [0.7, 0.7, 0.8], [0.1], [0.2], []]
    assert trials.cutoffs(curves) == [0.5, 0.7]  # none for the last epoch, which is paid for


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("search=nbsvn", "Did you mean 'nbsvm'?"),
        ("search=nbsvm,svc", "one search"),
        ("search=nbsvm search.trails=3", "Did you mean 'trials'?"),
        ("search=nbsvm search.trials=0", "search.trials=0 is not valid"),
        ("search=nbsvm seed=1,2", "cannot choose 'seed'"),
        ("search=nbsvm model=naive_bayes", "'model.C' is not a setting of model=naive_bayes"),
        ("search=nbsvm model.C=interval(0,1)", "model.C=0.0 is not valid"),
        ("search=nbsvm model.C=interval(2,1)", "Write interval(LOW, HIGH)"),
        ("search=nbsvm model.C=tag(log,interval(0,1))", "LOW above zero"),
        ("search=nbsvm min_count=interval(1,5)", "int(interval("),
        ("search=svc model.C=1 model.gamma=1", "nothing to search"),
    ],
)
def test_a_bad_search_is_refused_before_it_starts(cli, data, tmp_path, words, message):
    done = cli("-m", data, *words.split())
    assert done.status == 1 and message in done.err
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize("text", ["", "optimizer.lr: 1,2", "space: [a", "space:\n  model.c: 1,2"])
def test_a_bad_file_is_refused(cli, data, own_space, text):
    done = cli("-m", data, *own_space(text))
    assert done.status == 1 and done.err.startswith("Error:")


@pytest.mark.parametrize("choosing", ["search=naive_bayes search.trials=3", "experiment=own"])
def test_only_the_chosen_run_is_refitted(cli, sweep, data, tmp_path, choosing):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/own.yaml").write_text(
        "steps: {a: model=naive_bayes, b: model=nbsvm}"
    )
    done = cli("--config-dir=mine", "refit=true", "score_test=false", data, *choosing.split())
    records, chosen = sweep().records, Path(done.out.splitlines()[-1]).name
    assert [name for name, record in records.items() if record["refit"]] == [chosen]
    assert all("test" not in record["metrics"] for record in records.values())
    assert records[chosen]["overrides"][-2:] == ["score_test=false", "refit=true"]
