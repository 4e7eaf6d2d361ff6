from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest
from reviews import make_reviews, nonce, write_csv

import sentiment_lab
from sentiment_lab.experiment import execution
from sentiment_lab.experiment.plan import Plan, make_plan
from sentiment_lab.experiment.recipes import bounds, file, steps
from sentiment_lab.experiment.recipes.estimates import Outlook
from sentiment_lab.runs.record import Record, find_runs
from sentiment_lab.runs.run import Run
from sentiment_lab.training.learners import probe


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr(steps, "_MOST_TRIALS", 2)


@pytest.fixture
def auto(reviews_csv, tiny_encoder):
    return ["experiment=auto", f"dataset.path={reviews_csv}", f"model.name={tiny_encoder}"]


def records(folder):
    return {run.name: Record.read(run) for run in find_runs(folder)}


def test_auto_ends_with_one_model_scored_on_test(cli, auto):
    answer = cli(*auto)
    chosen = Path(answer.out.splitlines()[-1])
    found = records(chosen.parent)
    assert answer.status == 0
    assert {r.model for r in found.values()} >= {"nbsvm", "cnn", "transformer", "ensemble"}
    assert len([name for name in found if name.startswith("trial")]) == 2
    assert [name for name, record in found.items() if "test" in record.metrics] == [chosen.name]
    assert found[chosen.name].metrics["test"]["accuracy"] >= 0.9
    assert "chose the ensemble" in (chosen.parent / "report.html").read_text("utf-8")
    assert "Leaving out student: it is only for when probe" in answer.err
    assert "add seeds" not in " ".join(answer.out.split())
    assert "tokenizer" not in found["8_transformer"].choices
    assert "2_draft" in found and not any(
        "draft" in r for r in found[chosen.name].settings["model.runs"]
    )
    assert not any(
        "large" in name for name in found
    )  # model.name makes them the same as the others
    found[chosen.name].metrics["val"]["accuracy"] = 0.5  # it is used even where it ranks lower
    found[chosen.name].write(chosen)
    assert sentiment_lab.load("outputs").folder.resolve() == chosen / "model"
    assert "ensemble" in cli("compare", "--top", "1", "--format", "csv").out
    assert f"predict outputs/{chosen.parent.name}/{chosen.name}" in answer.out


@pytest.mark.parametrize("stop_at", ["4_cnn", "trial_010", "11_ensemble"])
def test_auto_stopped_early_leaves_a_model_and_resumes(cli, auto, stop_at, monkeypatch, tmp_path):
    run_job = execution.run_job

    def interrupted(job, *others):
        if job.name == stop_at:
            raise KeyboardInterrupt
        return run_job(job, *others)

    with monkeypatch.context() as patch:
        patch.setattr(execution, "run_job", interrupted)
        answer = cli(*auto, "trainer.max_epochs=1")
    (folder,) = tmp_path.glob("outputs/2*")
    before = records(folder)
    assert (answer.status, "The best run so far" in answer.err) == (130, True)
    assert sentiment_lab.load(folder).predict("great lovely superb")[0]["label"] == "positive"
    assert cli("resume", folder).out.splitlines()[-1] == str(folder / "11_ensemble")
    after = records(folder)
    assert (len(after), {name: after[name] for name in before}) == (11, before)
    assert cli("resume", folder).status == 0
    assert records(folder) == after


def test_a_recipe_of_ones_own_goes_on_past_a_search_with_nothing_to_vary(
    cli, reviews_csv, tmp_path
):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/own.yaml").write_text(
        "overrides: min_count=1 model.alpha=1\n"
        "steps: {a: model=naive_bayes model.ngrams=1, b: model=naive_bayes model.ngrams=2, "
        "c: search, d: ensemble}"
    )
    answer = cli(
        "experiment=own", "--config-dir", tmp_path, f"dataset.path={reviews_csv}", "tags=t"
    )
    found = records(Path(answer.out.splitlines()[-1]).parent)
    assert {name: r.tags for name, r in found.items()} == {"1_a": ["t"], "2_b": ["t"], "4_d": ["t"]}


def test_a_spent_budget_still_gives_the_cheapest_model(cli, auto):
    chosen = Path(cli(*auto, "budget_minutes=0.001").out.splitlines()[-1])
    assert list(records(chosen.parent)) == [chosen.name] == ["1_nbsvm"]
    assert "test" in Record.read(chosen).metrics


def test_a_network_gets_the_time_that_is_left_or_is_passed_over(reviews_csv, tmp_path):
    words = [
        f"dataset.path={reviews_csv}",
        "trainer.max_epochs=100000",
        "early_stopping.patience=null",
    ]
    (job,) = make_plan([*words, f"output_dir={tmp_path}"], False).jobs
    short, none = (
        execution.run_job(replace(job, seconds=seconds), tmp_path / str(seconds))
        for seconds in (4, 1e-3)
    )
    assert (short.status, none.status) == ("finished", "pruned")
    assert short.training["chosen"]["trainer.max_time"]["seconds"] <= 4


@pytest.mark.parametrize(
    ("rare", "words", "metric"),
    [(90, [], None), (30, [], "macro_f1"), (30, ["metric=recall"], "recall")],
)
def test_the_metric_follows_the_balance(rare, words, metric, tmp_path):
    reviews = sorted(make_reviews(300), key=lambda review: review[1])[: 150 + rare]
    path = write_csv(tmp_path / "reviews.csv", reviews)
    plan = make_plan(["experiment=auto", f"dataset.path={path}", *words], False)
    assert plan.jobs[0].config["metric"] == metric


def test_imdb_best_runs_on_other_data(reviews_csv, tmp_path):
    chosen = sentiment_lab.train(
        [
            "experiment=imdb_best",
            f"dataset.path={reviews_csv}",
            f"output_dir={tmp_path}",
            "trainer.max_epochs=1",
            "score_test=false",
        ]
    )
    found = records(chosen.parent)
    assert len(found) == len(Plan.read(chosen.parent).recipe.steps)
    assert {(r.status, *r.metrics) for r in found.values()} == {("finished", "val")}
    assert found[chosen.name].model == "ensemble"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=gru", "chooses its own models"),
        ("seed=1,2", "Give seed one value"),
        ("budget_minutes=0", "Error: budget_minutes=0 is not valid"),
        ("budget_minute=2", "Did you mean 'budget_minutes'?"),
        ("batch_sise=3", "Did you mean 'batch_size'?"),
        ("dataset.path=nowhere.csv", "nowhere.csv"),
    ],
)
def test_bad_input_is_named_before_any_training(cli, auto, words, message, tmp_path):
    answer = cli(*auto, words)
    assert (answer.status, message in answer.err) == (1, True)
    assert not (tmp_path / "outputs").exists()


def outlook_of(train_anew, tmp_path, estimates):
    """After a model that reads word order, and one that cannot, on texts that need it."""
    pairs = [
        (f"{a} {b} {nonce(n)}", a) for n in range(300) for a, b in permutations(("up", "down"))
    ]
    data = f"dataset.path={write_csv(tmp_path / 'order.csv', pairs)}"
    runs = {n: train_anew("model=nbsvm", f"model.ngrams={n}", data) for n in ("1", "2")}
    finished = {name: Run(folder, Record.read(folder)) for name, folder in runs.items()}
    for run in finished.values():
        run.record.seconds = {"data": 5, "fit": 10}
    return Outlook(estimates, finished)


def test_steps_go_by_what_their_kind_adds_for_its_time(train_anew, tmp_path):
    estimates = {
        "idle": {"like": "1", "time": 1, "gain": 1},
        "useful": {"like": "2", "time": 4, "gain": 1},
        "slower": {"like": "2", "time": 5, "time_in_folds": 2, "gain": 1},
    }
    outlook = outlook_of(train_anew, tmp_path, estimates)
    assert outlook.seconds("useful") == 40
    assert [outlook.best(list(estimates), left) for left in (60, 10, 1)] == ["useful", "idle", None]
    outlook.finished["2"].record.folds = 5
    assert outlook.best(list(estimates), 60) == "slower"


def test_a_probe_learns_from_the_rows_that_there_is_time_for(auto, tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "_TEXTS_AT_ONCE", 40)
    monkeypatch.setattr(probe, "time_to_train", lambda *_: 0)
    (job,) = make_plan(["model=probe", *auto[1:], f"output_dir={tmp_path}"], False).jobs
    held = execution.run_job(replace(job, seconds=60), tmp_path / "held")
    again = Record.read(sentiment_lab.train([*job.overrides, "model.max_rows=40"]))
    assert held.training["chosen"]["model.max_rows"] == 40
    assert held.metrics == again.metrics


def test_a_missing_extra_is_named_at_the_start(cli, reviews_csv, monkeypatch):
    monkeypatch.setattr(file, "find_spec", lambda _: None)
    opening = cli("experiment=auto", f"dataset.path={reviews_csv}", "budget_minutes=0.001").err
    assert "pip install -e '.[transformer]'" in opening.partition("[1_nbsvm]")[0]
    assert "probe" not in opening


@pytest.fixture
def two_sizes(reviews_csv, tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/own.yaml").write_text(
        "steps: {small: model=naive_bayes model.ngrams=1, large: model=cnn, both: ensemble}"
    )
    return ["experiment=own", "--config-dir", tmp_path, f"dataset.path={reviews_csv}"]


def test_a_recipe_ends_with_a_model_within_its_bounds(cli, two_sizes, tmp_path):
    chosen = Path(cli(*two_sizes, "max_megabytes=0.15").out.splitlines()[-1])
    measured = Plan.read(chosen.parent).recipe.bounds.measured
    assert measured["1_small"][0] < 0.15 < measured["2_large"][0]
    assert [Path(run).name for run in Record.read(chosen).training["members"]] == ["1_small"]
    assert cli("export", "outputs", "--compact", "--output", "shipped").status == 0
    assert sum(path.stat().st_size for path in (tmp_path / "shipped").rglob("*.*")) < 150_000


def test_bounds_that_no_run_meets_are_an_error(cli, two_sizes):
    answer = cli(*two_sizes, "min_texts_per_second=1e12")
    assert (answer.status, "No run meets" in answer.err) == (1, True)


def test_a_model_beyond_the_bounds_teaches_one_within_them(cli, auto, monkeypatch):
    def footprint(run, code):
        return [50 if run.record.model == "probe" else 1, 1000]

    monkeypatch.setattr(bounds, "_footprint", footprint)
    monkeypatch.setattr(steps, "_MOST_TRIALS", 1)
    chosen = Path(cli(*auto, "max_megabytes=1.5", "trainer.max_epochs=1").out.splitlines()[-1])
    found = records(chosen.parent)
    assert found["9_student"].settings["teacher"] == str(chosen.parent / "7_probe")
    assert "transformer" not in {record.model for record in found.values()}
    (member,) = found[chosen.name].training["members"]
    assert Record.read(Path(member)).model != "probe"
