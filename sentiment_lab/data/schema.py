"""How a model's training data was read, so that a file of the same shape needs no options."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sentiment_lab.data.labels import (
    UnknownLabels,
    by_key,
    label_key,
    likely_map,
    order_classes,
    rename,
    tidy,
)
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.terminal import say


@dataclass(frozen=True)
class InputSchema:
    """The columns and the reading of labels that training used. It is saved with the model."""

    text: list[str] = field(default_factory=list)  # the columns or paths joined into the text
    label: str | list[str] = ""  # a list names columns of 0 and 1, one for each label
    group: str | None = None
    label_map: dict[str, str] = field(default_factory=dict)  # dataset.label_map; "" drops a label
    class_names: dict[str, str] = field(default_factory=dict)  # for a built-in corpus's numbers
    where: dict[str, list[str]] = field(default_factory=dict)  # the values that kept a row
    label_separator: str | None = None
    multilabel: bool | None = None

    def match(
        self,
        found: Collection[str],
        labels: Sequence[str],
        label_map: Mapping[str, str] | None = None,
        options: Options | None = None,
    ) -> dict[str, str]:
        """Which of a model's `labels` each label that was `found` stands for; "" drops it.

        Without a `label_map`, training's applies where it fits. Given a command's `options`,
        messages name its option for the map.
        """
        known = {label_key(name): name for name in (*labels, "")}
        for target in (label_map or {}).values():
            if label_key(target) not in known:
                raise UserError(
                    f"The label map gives '{target}', which is no label of this model. "
                    + suggest(target, labels)
                )
        label_map = label_map or self._map_of_training(found, labels)
        mapping = by_key(label_map)
        keys = {label: label_key(rename(label, mapping, {})) for label in found}
        if unknown := {key: tidy(label) for label, key in keys.items() if key not in known}:
            shown = order_classes(unknown.values())[:20]
            example = {**label_map, **likely_map(shown, labels)}
            remedy = "Rename each to one of those, or leave its rows out."
            if options:
                advice = "Map each to one of those, or to null to skip it"
                remedy = options.advise(advice, "label_map", example)
            raise UnknownLabels(
                f"There are labels that the model does not know: {', '.join(shown)}. "
                f"It knows: {', '.join(labels)}. {remedy}",
                [label for label, key in keys.items() if key in unknown],
            )
        return {label: known[key] for label, key in keys.items()}

    def _map_of_training(self, found: Collection[str], labels: Sequence[str]) -> dict[str, str]:
        """How training renamed these labels, if that gives exactly the model's.

        Anything less may be another scale: 0 and 1 of two classes are not 0 and 1 of five.
        """
        label_map = by_key(self.label_map)
        mapping = {tidy(one): rename(one, label_map, self.class_names) for one in sorted(found)}
        if set(map(label_key, filter(None, mapping.values()))) != set(map(label_key, labels)):
            return {}
        if changed := [f"{old}:{new or 'null'}" for old, new in mapping.items() if old != new]:
            say(f"Labels as in training: {','.join(changed)}")
        return mapping
