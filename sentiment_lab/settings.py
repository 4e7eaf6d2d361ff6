"""Types for settings. A config is checked against its constructors' annotations before a run."""

from pathlib import Path
from typing import Annotated

from annotated_types import Ge, Gt, Lt

Count = Annotated[int, Ge(1)]
Natural = Annotated[int, Ge(0)]
Seed = Annotated[int, Ge(0), Lt(2**32)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Rate = Annotated[float, Ge(0), Lt(1)]
Share = Annotated[float, Gt(0), Lt(1)]
PathName = Annotated[str, Path]  # taken as typed, and made absolute
NameOrFolder = Annotated[str, "a name, or a folder if there is one"]
