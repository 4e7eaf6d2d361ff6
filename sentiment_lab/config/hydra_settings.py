"""The `hydra.*` settings: those that work here, and what replaces each of the others."""

import re
from typing import Any

from sentiment_lab.errors import UserError

FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")
MODE = "hydra.mode"
SWEEPER_PARAMS = "hydra.sweeper.params"

HELP = {
    "hydra.run.dir": "the run's folder, which must be new or empty",
    "hydra.sweep.dir": "likewise, that of a sweep, a search or a recipe",
    MODE: "MULTIRUN is -m",
    SWEEPER_PARAMS: "in a YAML file, its sweep",
    "hydra/launcher": "basic, joblib, submitit_local, submitit_slurm or ray",
    "hydra.launcher.*": "the launcher's own settings, which --cfg hydra shows",
}
_OTHERWISE = "--hydra-help lists those of Hydra's settings that are."
GLOBAL_PACKAGE = "To set other keys, the file must start with the line '# @package _global_'."

# Stock settings that ask for what is always so here.
_AS_IT_IS = {"hydra.job.chdir": False, "hydra.output_subdir": None, "hydra/sweeper": "basic"}
_REPLACEMENTS = {
    "sweeper": f"A grid is -m KEY=a,b or an experiment file's {SWEEPER_PARAMS}; "
    "Optuna is search=NAME.",
    "sweep.subdir": "A job's folder is named by what sets it apart; hydra.sweep.dir names the "
    "sweep's.",
    "searchpath": "Name your folder with --config-dir.",
    "job.chdir": "The working directory never changes; hydra.run.dir names the run's folder.",
    "job.env": "Set the variable in the shell.",
    "job.": "Name the folder with hydra.run.dir, and the run with tags and notes.",
    "output": "Each run's folder holds its config.yaml.",
    "callbacks": "Lightning's callbacks go in the group callbacks.",
    "job_logging": "Progress goes to standard error, and logger= chooses where scores go.",
    "hydra_logging": "Progress goes to standard error, and logger= chooses where scores go.",
    "verbose": "--cfg prints the settings, and --info the files that they come from.",
}


def is_launcher_key(key: str) -> bool:
    """Whether the key is one that goes to Hydra's launcher as it is."""
    return key == "hydra/launcher" or key.startswith("hydra.launcher.")


def is_hydra_key(key: str) -> bool:
    """Whether the key is one of Hydra's own, and no setting of a job."""
    return key.startswith(("hydra.", "hydra/"))


def check_hydra_setting(key: str, value: Any, where: str = "") -> None:
    """Refuse a setting of Hydra's that would have no effect. `where` names its file, if any."""
    if key == MODE and value not in ("RUN", "MULTIRUN"):
        raise UserError(f"{where}{MODE}={value} is not valid. Choose from: RUN, MULTIRUN.")
    if key in (*FOLDERS, MODE) or is_launcher_key(key) or (key, value) in _AS_IT_IS.items():
        return
    raise UserError(f"{where}'{key}' is not supported. {_replacement(key) or _OTHERWISE}")


def advice_on(error: str) -> str:
    """What to do about one of Hydra's errors, where its own message does not say."""
    if re.search(r"Could not override '\w+@", error):
        return f"\n{GLOBAL_PACKAGE}"
    if "Could not override 'search'" in error:
        return "\nA search is chosen on the command line, with search=NAME."
    if twice := re.search(r"Multiple values for (\w+)", error):
        return f"\nIn an experiment's defaults list, write 'override /{twice[1]}: ...'."
    missing = re.search(r"Could not find '(hydra/\w+)", error)
    return f"\n{_replacement(missing[1])}".rstrip() if missing else ""


def _replacement(key: str) -> str:
    name = key[len("hydra.") :]
    return next((text for start, text in _REPLACEMENTS.items() if name.startswith(start)), "")
