"""One sentence on what a block shows, and the commands that would settle what it does not."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from sentiment_lab.analysis.leaderboard.board import Block, Row, assignments
from sentiment_lab.runs.configurations import grouped

_AHEAD = "is ahead of {}"
_UNPROVEN = "is far better than every seed of {} (too few seeds to prove it)"
_LEVEL = "cannot be told apart from {}"
_BEHIND = "is behind {} on test"
_MOST_NAMED = 4
_MOST_SETTINGS = 2  # after a model's name
_MOST_COMMANDS = 3

Command = tuple[str, ...]


def verdict(block: Block) -> str:
    """What the tests say of the top row, or of the baseline, against the others."""
    top = block.reference
    others = [row for row in block.ranked if row is not top]
    if not others:
        return f"{_named([top])} is the only configuration, so there is nothing to compare."
    if _is_one_recipe(block):
        return (
            f"experiment={block.chosen.settings['experiment']} chose the ensemble "
            f"(#{block.chosen_row.rank}). It combines the useful runs, which is safer than "
            "taking the top one, because the best of many validation scores is partly luck."
        )
    opening = _named([top])
    if any(row.configuration.first.stands_in_for(top.configuration.first) for row in others):
        opening = (
            "A recipe's ensemble stands in for its runs, so predict takes "
            f"{_named([block.chosen_row])}. {opening}"
        )
    findings = [
        finding.format(_named(rows, "or" if finding == _LEVEL else "and"))
        for finding in (_AHEAD, _UNPROVEN, _LEVEL, _BEHIND)
        if (rows := [row for row in others if _finding(row) == finding])
    ]
    standing = "is the baseline" if block.baseline else "has the best validation score"
    sentence = _listed(findings) if findings else standing
    if undecided := [row for row in others if _finding(row) is None]:
        sentence += (
            f", but one seed cannot show whether it is better than {_named(undecided, 'or')}"
        )
        return f"{opening} {sentence}; to find out, add seeds:"
    return f"{opening} {sentence}."


def seed_commands(block: Block) -> list[str]:
    """Sweeps that give three seeds to the best of the rows that have one and need more."""
    others = [row for row in block.ranked if row is not block.reference]
    if _is_one_recipe(block) or all(map(_finding, others)):
        return []
    lacking = [row for row in block.ranked if not row.covers_seeds(row.reported)]
    commands = [
        tuple(word for word in shlex.split(run.record.command) if not word.startswith("seed="))
        for row in lacking
        for run in row.configuration.seeds[0]
    ]
    lines = []
    for words in _merged(commands)[:_MOST_COMMANDS]:
        start = next((at for at, word in enumerate(words) if "=" in word), len(words))
        lines.append(shlex.join([*words[:start], "-m", *words[start:], "seed=1,2,3"]))
    if len(lines) > 1 or len(lacking) < len(block.ranked):  # no one sweep shows all the rows
        folders = {row.configuration.first.settings.get("output_dir", ".") for row in block.ranked}
        outer = [f for f in sorted(folders) if not folders & set(map(str, Path(f).parents))]
        lines.append(shlex.join(["python", "-m", "sentiment_lab", "compare", *outer]))
    return lines


def _is_one_recipe(block: Block) -> bool:
    """Whether the block holds just a recipe's closing ensemble and the runs before it."""
    if block.baseline or not block.chosen.closes_recipe:
        return False
    others = [row.configuration.first for row in block.ranked if row is not block.chosen_row]
    return all(map(block.chosen.stands_in_for, others))


def _finding(row: Row) -> str | None:
    """What can be said of the reference against this one."""
    against = row.comparison
    if against is None or not against.covers_seeds:
        return None
    if not against.differs:
        return _UNPROVEN if against.lopsided else _LEVEL
    return _AHEAD if against.lead > 0 else _BEHIND


def _merged(commands: list[Command]) -> list[Command]:
    """Join commands that differ in one value, key after key, which rebuilds a grid."""
    keys = {word.partition("=")[0] + "=" for words in commands for word in words if "=" in word}
    for key in sorted(keys):
        if not key.startswith("-"):
            commands = _joined_on(key, commands)
    return commands


def _joined_on(key: str, commands: list[Command]) -> list[Command]:
    def blanked(words: Command) -> frozenset[str]:
        return frozenset(key if word.startswith(key) else word for word in words)

    joined = []
    for group in grouped(commands, blanked):
        values = {word[len(key) :] for words in group for word in words if word.startswith(key)}
        swept = key + ",".join(sorted(values))
        joined.append(tuple(swept if word.startswith(key) else word for word in group[0]))
    return joined


def _name(row: Row) -> str:
    """A search's rows differ in too many settings to list, so their rank says which is meant."""
    if len(row.variant) <= _MOST_SETTINGS:
        return row.name
    return f"{row.title} (#{row.rank}: {', '.join(assignments(row.variant)[:_MOST_SETTINGS])}, …)"


def _named(rows: Sequence[Row], conjunction: str = "and") -> str:
    names = list(map(_name, rows))
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
    return _listed(names, conjunction)


def _listed(parts: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
