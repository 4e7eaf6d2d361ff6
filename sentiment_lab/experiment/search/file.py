"""Reading a search from its file in `search/` and from the command's words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sentiment_lab.config.checks import check_arguments
from sentiment_lab.config.compose import Composer
from sentiment_lab.config.merging import merge
from sentiment_lab.config.overrides import Override, parse
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.experiment.search.space import as_typed
from sentiment_lab.experiment.search.trials import Search
from sentiment_lab.settings import Count, Positive

_DEFAULT_TRIALS = 30
_OWN_WORD = re.compile(r"\+{0,2}(search(\.[\w.]+)?|budget_minutes)=")


@dataclass(frozen=True)
class Limits:
    """The `search.*` settings."""

    trials: Count | None = None
    budget_minutes: Positive | None = None
    prune: bool = True
    parallel: Count | None = None  # trials at a time; None leaves it to the launcher


def read_search(words: Sequence[str], composer: Composer) -> Search | None:
    """The search that the words name, if any. They take precedence over its file."""
    own = [word for word in words if _OWN_WORD.match(word)]
    typed = parse(own, True, composer.options)
    if several := [key for key, values in typed.items() if len(values) > 1]:
        raise UserError(f"A command runs one search. Give {several[0]} one value.")
    settings = {key.removeprefix("search."): values[0].value for key, values in typed.items()}
    name, names = settings.pop("search", None), composer.options("search")
    if name is None:
        if settings:
            raise UserError(
                f"'{own[-1]}' needs experiment=auto or search=NAME. The names: {', '.join(names)}."
            )
        return None
    if name not in names:
        raise UserError(f"There is no search '{name}'. {suggest(name, names)}")
    whole = merge(composer.loader.defaults(f"search/{name}", [])[0])
    stored = whole.pop("search", None) or {}
    entries = stored.pop("space", None)
    if not isinstance(entries, dict) or whole:
        raise UserError(
            f"search/{name}.yaml needs 'space:', with a line for each setting below it."
        )
    settings = stored | settings
    check_arguments(Limits, settings, "search.")
    limits = vars(Limits(**settings))
    if not limits["trials"] and not limits["budget_minutes"]:
        limits = limits | {"trials": _DEFAULT_TRIALS}
    return Search([*_words(entries), *(word for word in words if word not in own)], **limits)


def _words(entries: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, entry in entries.items():
        key = f"{prefix}{name}"
        if isinstance(entry, dict):
            yield from _words(entry, f"{key}.")
        elif isinstance(entry, list):
            yield f"{key}=choice({','.join(as_typed(Override(key, each)) for each in entry)})"
        else:
            yield f"{key}={entry}" if isinstance(entry, str) else str(Override(key, entry))
