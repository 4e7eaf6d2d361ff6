"""`--over KEY`: one row for the configurations that differ only in that setting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sentiment_lab.analysis.leaderboard.conditions import require_setting
from sentiment_lab.errors import UserError
from sentiment_lab.runs.configurations import Configuration, grouped, spelled


@dataclass(frozen=True)
class Pool(Configuration):
    """Several configurations as one. Its `seeds` are those of them all."""

    parts: list[Configuration]
    key: str

    @classmethod
    def of(cls, parts: list[Configuration], key: str) -> "Pool":
        """In the order of their held-out rows, so that two pools pair up split by split."""
        parts = sorted(parts, key=lambda part: spelled(part.held_out))
        newest = max((part.newest for part in parts), key=lambda run: run.order)
        return cls([seed for part in parts for seed in part.seeds], newest, parts, key)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those that all its parts share."""
        return {
            key: value
            for key, value in self.parts[0].settings.items()
            if key != self.key and all(part.settings.get(key) == value for part in self.parts)
        }

    @property
    def held_out(self) -> tuple[Any, ...]:
        """Equal for pools of the same splits."""
        return tuple(dict.fromkeys(part.held_out for part in self.parts))


def pools(found: list[Configuration], key: str) -> list[Configuration]:
    """Join the configurations that read the same data and were given the same other settings."""
    require_setting(key, {name for each in found for name in each.first.given})
    if key in ("model", "dataset"):
        raise UserError(f"Scores cannot be pooled over {key}. To see each of them, use --pivot.")

    def identity(each: Configuration) -> str:
        # As given, since what a null comes to follows the training rows.
        run, record = each.first, each.first.record
        others = [name for name in each.settings if not f"{name}.".startswith(f"{key}.")]
        given = {name: run.given[name] for name in others if run.given.get(name) is not None}
        return spelled([given, record.labels, record.code, record.format, record.audit.get("read")])

    return [Pool.of(parts, key) for parts in grouped(found, identity)]


def splits_of(each: Configuration) -> list[Configuration]:
    """Its runs, parted by the rows that they were scored on."""
    if not isinstance(each, Pool):
        return [each]
    return [Pool.of(same, each.key) for same in grouped(each.parts, lambda part: part.held_out)]
