"""`python -m sentiment_lab [-m] OVERRIDES`"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.owning import owning_the_process
from sentiment_lab.importing import quick_imports

_CFG = ("job", "hydra", "all")
_INFO = ("all", "defaults", "searchpath")
_OTHER_INFO = {
    "config": "--cfg job",
    "defaults-tree": "--info defaults, which names each file's parent",
    "plugins": "--hydra-help, which names the launchers",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags, by the names that Hydra has for them."""
    add_config_arguments(parser)
    add = parser.add_argument
    add("-m", "--multirun", action="store_true", help="sweep: -m model=cnn,gru")
    add("-r", "--run", action="store_false", dest="multirun", help=argparse.SUPPRESS)
    add("--config", type=Path, metavar="FILE", help="start from a run's config.yaml")
    add(
        "-cn",
        "--config-name",
        default="config",
        type=lambda name: name.removesuffix(".yaml"),
        metavar="NAME",
        help="a primary config in your own folder",
    )
    add(
        "-c",
        "--cfg",
        nargs="?",
        choices=_CFG,
        help="print each job's settings instead of training; alone, it is --cfg job --resolve",
    )
    add("--resolve", action="store_true", help="with --cfg, show what each ${...} comes to")
    add("-p", "--package", metavar="KEY", help="with --cfg, show only this part")
    add(
        "-i",
        "--info",
        nargs="?",
        choices=_INFO,
        help="print the search path and the defaults list instead of training",
    )
    add(
        "-sc",
        "--shell-completion",
        metavar="install=SHELL",
        help='for bash or zsh: eval "$(python -m sentiment_lab -sc install=bash)"',
    )
    add("--hydra-help", action="store_true", help="list the hydra.* settings that work here")


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the overrides, and the folder of the user's own files."""
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="such as model=gru, dataset.path=reviews.csv or optimizer.lr=1e-3; ~KEY removes one",
    )
    parser.add_argument(
        "-cd",
        "--config-dir",
        "-cp",
        "--config-path",
        type=lambda path: Path(path).expanduser(),
        action=_OneFolder,
        metavar="DIR",
        help="a folder of your own configs and classes",
    )


def with_values(words: Sequence[str]) -> list[str]:
    """Spell out a bare --cfg or --info, which would take the override after it as its value."""
    spelled = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        spelled.append(word)
        if word in ("-c", "--cfg") and following not in _CFG:
            spelled += ["job", "--resolve"]
        elif word in ("-i", "--info") and following in _OTHER_INFO:
            raise UserError(f"--info {following} is not supported. Use {_OTHER_INFO[following]}.")
        elif word in ("-i", "--info") and following not in _INFO:
            spelled.append("all")
    return spelled


@owning_the_process()
def run(arguments: argparse.Namespace) -> int:
    """Train, or print what a flag asks for. Returns the exit status."""
    if arguments.shell_completion:
        from sentiment_lab.cli.completion import complete

        return complete(arguments.shell_completion)
    if (arguments.resolve or arguments.package) and not arguments.cfg:
        raise UserError("--resolve and --package change what --cfg prints. Add --cfg job.")
    with quick_imports():
        from sentiment_lab.cli import inspection
        from sentiment_lab.cli.outcome import print_outcome
        from sentiment_lab.experiment.execution import start
        from sentiment_lab.experiment.plan import make_plan

    if arguments.hydra_help:
        return inspection.print_hydra_help()
    sources = (arguments.config_dir, arguments.config, arguments.config_name)
    plan = make_plan(arguments.overrides, arguments.multirun, *sources)
    if arguments.info:
        return inspection.print_info(plan, arguments.info)
    if arguments.cfg:
        return inspection.print_configs(plan, arguments.cfg, arguments.resolve, arguments.package)
    return print_outcome(plan, start(plan))


class _OneFolder(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        folder: object,
        flag: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (None, folder):
            raise UserError(
                "--config-dir and --config-path both name your one folder of configs and classes. "
                "Put the files together, and give it once."
            )
        setattr(namespace, self.dest, folder)
