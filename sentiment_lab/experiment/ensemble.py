"""The job that combines finished runs into one."""

from collections.abc import Sequence
from pathlib import Path

from sentiment_lab.config.overrides import command_line
from sentiment_lab.config.resolved import Config, read_config
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import Job
from sentiment_lab.runs.record import ENSEMBLE, RECORD_FILE
from sentiment_lab.runs.run import Run, read_runs, usual_metric

_LEARNERS = "sentiment_lab.training.ensemble"


def candidates(folders: Sequence[Path]) -> list[Run]:
    """The finished runs under the folders, if they can be combined."""
    runs, others = read_runs(folders)
    for other in others:
        if other.folder in folders:
            raise UserError(f"'{other.folder}' is {other.status}. Name finished runs only.")
    # An ensemble's stored answers are not those of its final weights; its members' are theirs.
    runs = [run for run in runs if run.record.model != ENSEMBLE]
    if len(runs) < 2:
        raise UserError(
            f"An ensemble needs two finished runs that are not ensembles, and found {len(runs)}. "
            f"Name more runs' folders (each has a {RECORD_FILE}), or a sweep's."
        )
    first = runs[0]
    for run in runs:
        differences = {
            "labels": run.record.labels != first.record.labels,
            **{
                f"{name} rows": run.record.fingerprints[split] != first.record.fingerprints[split]
                for split, name in (("val", "validation"), ("test", "test"))
            },
        }
        if differing := [what for what, differs in differences.items() if differs]:
            raise UserError(
                f"'{first.folder}' and '{run.folder}' have different {' and '.join(differing)}. "
                "Combine runs of one data set, with the same dataset.* settings."
            )
    return runs


def ensemble_job(runs: Sequence[Run], folder: Path, recipe: str | None = None) -> Job:
    """`folder` is where the job will be. The data and the threshold are those of the best run."""
    metric = usual_metric(runs)
    best = max(runs, key=lambda run: run.record.metrics["val"][metric])
    like, paths = read_config(best.folder / "config.yaml"), [run.folder.resolve() for run in runs]
    # Runs that were tuned without test stay that way when combined.
    score_test = any("test" in run.record.metrics for run in runs)
    choices = {"dataset": like["choices"]["dataset"], "model": ENSEMBLE}
    config: Config = {
        "choices": choices | ({"experiment": recipe} if recipe else {}),
        "learner": {"_target_": f"{_LEARNERS}.EnsembleLearner", "uses": ["model"]},
        "model": {
            "_target_": f"{_LEARNERS}.Candidates",
            "name": folder.name,
            "runs": list(map(str, paths)),
        },
        **{key: like[key] for key in ("dataset", "threshold", "output_dir")},
        **{"seed": 0, "metric": metric, "score_test": score_test, "logger": {}},
    }
    command = command_line([ENSEMBLE, *map(str, paths), "--output", f"{folder}_again"])
    return Job(folder.name if recipe else ".", ENSEMBLE, [], command, config)
