"""A block's figures: exact for programs, and as short cells for people."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sentiment_lab.analysis.leaderboard.board import Block, Row, brief
from sentiment_lab.analysis.leaderboard.pools import splits_of
from sentiment_lab.scoring.metrics import ERRORS
from sentiment_lab.scoring.statistics import Estimate

COSTS = ("fit", "params", "texts/s")  # the columns that are no scores
MARKS = "*†‡"
DIFFERS, _ONE_SEED, _ON_VALIDATION = tuple(MARKS)
_FOOTNOTES = {
    _ONE_SEED: "One seed: this covers the choice of examples only, not the luck of training.",
    _ON_VALIDATION: "On validation, because test was left unscored.",
}


@dataclass(frozen=True)
class Cell:
    """One figure of a table."""

    text: str
    value: float | None = None  # to sort by
    is_best: bool = False


def facts(block: Block, row: Row) -> dict[str, Any]:
    """A row as `--format json` prints it."""
    against = row.comparison
    reported = "test" if row.test else "val"
    return {
        "dataset": block.record.dataset,
        "block": block.title,
        "rank": row.rank,
        "model": row.model,
        "settings": row.settings,
        "metric": block.metric,
        "seeds": len({folds[0].seed for folds in row.configuration.seeds}),
        "splits": len(splits_of(row.configuration)),
        "folds": block.record.folds or len(row.configuration.seeds[0]),
        **_estimate_facts("val", row.val),
        **_estimate_facts("test", row.test),
        "test_unseen": row.recorded("test_unseen", block.metric),
        "is_reference": row is block.reference,
        "p_value": against.p_value if against else None,
        "p_split": against.split if against else None,
        "covers_seeds": against.covers_seeds if against else row.covers_seeds(row.reported),
        **{
            name: row.recorded(reported, name)
            for name in ("log_loss", "calibration_error", "roc_auc")
        },
        "fit_seconds": row.mean(lambda record: record.seconds.get("fit")),
        "parameters": round(row.mean(lambda record: record.parameters) or 0),
        "texts_per_second": row.mean(lambda record: record.texts_per_second),
        **(
            {"group_rows": len(row.stands_for), "group_val": fmean(row.stands_for)}
            if row.stands_for
            else {}
        ),
        "runs": [str(run.folder) for run in row.configuration.runs],
    }


def figures(block: Block) -> dict[str, list[Cell]]:
    """The columns of numbers by heading, without those that are empty."""
    rows = [_cells(block, row) for row in block.rows]
    columns = {heading: [row[heading] for row in rows] for heading in rows[0]}
    return {name: cells for name, cells in columns.items() if any(cell.text for cell in cells)}


def name_columns(block: Block) -> dict[str, list[str]]:
    """Each row's rank and model."""
    return {"#": [str(row.rank) for row in block.rows], "model": [row.title for row in block.rows]}


def setting_columns(block: Block) -> dict[str, list[str]]:
    """The settings that differ, by key; empty for a row that lacks one."""
    keys = dict.fromkeys(key for row in block.rows for key in row.settings)
    return {
        key: [brief(row.settings[key]) if key in row.settings else "" for row in block.rows]
        for key in keys
    }


def caption(block: Block) -> str:
    """The metric, and how many rows it was taken on."""
    record = block.record
    sizes = f"{record.rows['val']:,} val, {record.rows.get('test', 0):,} test rows"
    if record.folds:
        sizes = f"{record.rows['val']:,} rows, cross-validated in {record.folds} folds by each run"
    elif len(block.ranked[0].configuration.seeds[0]) > 1:
        sizes += " a fold"
    elif len(splits_of(block.ranked[0].configuration)) > 1:
        sizes += " a split"
    return f"{metric_text(block.metric)}, ranked on validation; {sizes}"


def footnotes(block: Block, columns: dict[str, list[Cell]], group_by: str | None) -> list[str]:
    """What a reader needs to know of the marks, names and rows that this table has."""
    shown = "".join(cell.text for cells in columns.values() for cell in cells)
    notes = [f"{mark} {note}" for mark, note in _FOOTNOTES.items() if mark in shown]
    if any(row.title != row.model for row in block.rows):
        notes.append("+ratios: also reads Naive Bayes log-count ratios; ratio_ngrams=0 omits them.")
    if "unseen" in columns:
        notes.append("unseen: the score on those test rows that do not also occur in train.")
    if any("code" in row.settings for row in block.rows):
        notes.append("code: a hash of your class's source, which changed between these runs.")
    notes += block.notes
    if block.baseline and "p" in columns:
        notes.append(f"p: against the baseline, {block.baseline.name}.")
    reused = block.record.folds or len(splits_of(block.ranked[0].configuration)) > 1
    if reused and len(block.ranked) > 1:
        notes.append(
            "val and test come from the same rows, so the best row's score is slightly flattered."
        )
    if group_by:
        notes.append(f"Each row is the best for one value of {group_by}; see also their means.")
    if len(block.rows) < len(block.ranked):
        notes.append(f"{len(block.rows)} of {len(block.ranked)} rows shown.")
    return notes


def metric_text(metric: str) -> str:
    """A metric's name, with how to read its scores."""
    return f"{metric} (lower is better)" if metric in ERRORS else f"{metric} in %"


def score_cell(metric: str, scored: Estimate, sign: str = "±") -> Cell:
    """The mean, and the standard deviation if there are several runs."""
    spread = "" if scored.spread is None else sign + score_text(metric, scored.spread)
    return Cell(score_text(metric, scored.mean) + spread, scored.mean)


def marks(row: Row) -> str:
    """Those that say what the row's reported score rests on."""
    return _marks(row.covers_seeds(row.reported), "test" if row.test else "val")


def score_text(metric: str, score: float | None) -> str:
    """A score in percent, or an error as it is."""
    if score is None:
        return ""
    return f"{score:.3f}" if metric in ERRORS else f"{100 * score:.1f}"


def _estimate_facts(split: str, scored: Estimate | None) -> dict[str, float | None]:
    values = (scored.mean, scored.spread, *scored.interval) if scored else (None,) * 4
    return dict(zip((split, f"{split}_sd", f"{split}_low", f"{split}_high"), values, strict=True))


def _cells(block: Block, row: Row) -> dict[str, Cell]:
    known, metric = facts(block, row), block.metric
    split = "test" if row.test else "val"
    scores = {name: Cell(score_text(metric, known[name]), known[name]) for name in ("val", "test")}
    scores[split] = score_cell(metric, row.reported)
    interval = "–".join(score_text(metric, known[f"{split}_{end}"]) for end in ("low", "high"))
    interval += marks(row)
    p = ""
    if against := row.comparison:
        p = "<.001" if against.p_value < 0.001 else f"{against.p_value:.3f}".removeprefix("0")
        p += _marks(against.covers_seeds, against.split)
    seeds, folds = len(row.configuration.seeds), len(row.configuration.seeds[0])
    return {
        "runs": Cell(f"{seeds}×{folds}" if folds > 1 else str(seeds), seeds * folds),
        **scores,
        "95% CI": Cell(interval, known[f"{split}_low"]),
        "unseen": Cell(score_text(metric, known["test_unseen"]), known["test_unseen"]),
        "p": Cell(p, known["p_value"]),
        "fit": Cell(_duration(known["fit_seconds"]), known["fit_seconds"]),
        "params": Cell(_count(known["parameters"]), known["parameters"]),
        "texts/s": Cell(_count(known["texts_per_second"]), known["texts_per_second"]),
    }


def _marks(covers_seeds: bool, split: str) -> str:
    return ("" if covers_seeds else _ONE_SEED) + (_ON_VALIDATION if split == "val" else "")


def _duration(seconds: float | None) -> str:
    return _scaled(seconds, ((5400, 3600, "h"), (120, 60, "m"), (0, 1, "s")))


def _count(count: float | None) -> str:
    if count is not None and count < 999.5:
        return f"{count:.0f}"
    return _scaled(count, ((999.5e6, 1e9, "B"), (999.5e3, 1e6, "M"), (0, 1e3, "k")))


def _scaled(amount: float | None, units: tuple[tuple[float, float, str], ...]) -> str:
    if amount is None:
        return ""
    amount, unit = next((amount / size, unit) for least, size, unit in units if amount >= least)
    return f"{amount:.{int(amount < 9.95)}f}{unit}"
