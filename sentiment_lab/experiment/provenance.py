"""Which code made a run."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version

_LIBRARIES = (
    "sentiment-lab torch pytorch-lightning torchmetrics hydra-core scikit-learn gensim numpy"
)


@cache
def versions() -> dict[str, str]:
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
