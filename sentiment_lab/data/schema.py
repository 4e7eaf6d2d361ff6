"""How a model's training data was read, so that a file of the same shape needs no options."""

from dataclasses import dataclass, field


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
