"""Which jobs come next? A grid, a search and a recipe each have their own answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.runs.record import Record


@dataclass(frozen=True)
class Progress:
    """A plan that is being carried out, as its strategy sees it."""

    jobs: list[Job]  # the plan's own list
    folder: Path
    planner: Callable[[], Planner]  # a grid never asks, so it resumes without its config files
    pending: Sequence[int]  # the positions of those that are to be run or finished
    width: int  # how many jobs the launcher runs at a time
    began: float  # when this process took up the plan, on the clock of `time.monotonic`
    code: Path | None = None  # the folder of the user's own classes

    def add(self, job: Job) -> int:
        """Put a job at the end of the plan, and return its position."""
        self.jobs.append(self._placed(job))
        return len(self.jobs) - 1

    def has(self, job: Job) -> bool:
        """Whether a job of the plan has the same config."""
        return any(self._placed(job).config == each.config for each in self.jobs)

    def _placed(self, job: Job) -> Job:
        """With the settings that hold for a whole command, and so are its first job's."""
        shared = {key: self.jobs[0].config[key] for key in ("output_dir", "tags", "notes")}
        return replace(job, config=job.config | shared)


class Strategy:
    """A grid, whose jobs are all known from the start. A subclass adds more as results come in."""

    noun = "jobs"

    def rounds(self, progress: Progress) -> Iterator[Sequence[int]]:
        """The positions of the jobs to run next. A round has ended when the next is asked for."""
        yield progress.pending

    def most_at_once(self, jobs: Sequence[Job]) -> int | None:
        """How many workers could be kept busy; None for any number."""
        return len(jobs)

    def folder_name(self, models: str) -> str:
        """The end of its folder's name, given the names of the first jobs' models."""
        return models

    def opening(self, jobs: Sequence[Job], place: str) -> list[str]:
        """The lines that say what is about to be done."""
        count = "1 job" if len(jobs) == 1 else f"{len(jobs)} jobs"
        return [f"{count} in {place}", *(f"  {n}. {job.title}" for n, job in enumerate(jobs, 1))]

    def label(self, jobs: Sequence[Job], position: int) -> str:
        """What marks a job's lines on the terminal."""
        return f"{position + 1}/{len(jobs)}"

    def next_step(self, chosen: Record, place: str) -> list[str]:
        """What a user would do with the run that is chosen: a heading and a command."""
        return ["To use it:", f'  python -m sentiment_lab predict {place} "A text"']
