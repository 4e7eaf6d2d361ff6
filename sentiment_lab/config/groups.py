"""Finding the config groups. Only folders are listed, so `--help` needs no Hydra."""

from importlib.resources import files
from pathlib import Path

BUILT_IN = Path(str(files("sentiment_lab_conf")))

# A model chooses its learner, and Hydra's own groups are Hydra's to list.
_NOT_CHOSEN = ("learner", "hydra")


def find_groups(config_dir: Path | None = None) -> dict[str, list[str]]:
    """Each folder of YAML files, built in or under `config_dir`, with the options in it.

    A file whose name starts with `_` is a base for other files, and no option.
    """
    roots = [BUILT_IN, *filter(None, [config_dir])]
    names = {path.parent.name for root in roots for path in root.glob("[!._]*/*.yaml")}
    return {
        name: sorted({option for root in roots for option in _options(root / name)})
        for name in sorted(names.difference(_NOT_CHOSEN))
    }


def _options(folder: Path) -> list[str]:
    found = folder.rglob("[!._]*.yaml")
    return [path.relative_to(folder).with_suffix("").as_posix() for path in found]
