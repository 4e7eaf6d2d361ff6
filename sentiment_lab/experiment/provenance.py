"""Which code made a run."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sentiment_lab.config.resolved import target_of
from sentiment_lab.registry import source_hash

_LIBRARIES = (
    "sentiment-lab torch pytorch-lightning torchmetrics hydra-core scikit-learn gensim numpy"
)


@cache
def versions() -> dict[str, str]:
    """Of Python, and of the libraries that decide a result."""
    return {"python": platform.python_version()} | {
        name: version(name) for name in _LIBRARIES.split()
    }


def git_commit() -> str | None:
    """The working directory's commit, with "-dirty" if tracked files have changed since."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):  # no git, or no repository
        return None


def own_code(node: Any, folder: Path | None) -> dict[str, str]:
    """A hash of each class that a config names in the user's folder."""
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    found = {name: own for child in children for name, own in own_code(child, folder).items()}
    if folder and (target := target_of(node)):
        top = target.__module__.partition(".")[0]
        if top != "sentiment_lab" and ((folder / f"{top}.py").exists() or (folder / top).is_dir()):
            found[node["_target_"]] = source_hash(target)
    return found
