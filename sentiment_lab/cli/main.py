"""The entry point: find the command, run it, and turn the user's mistakes into messages."""

import argparse
import atexit
import gc
import importlib
import os
import sys
import textwrap
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path

from sentiment_lab.cli.train import with_values
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.terminal import say
from sentiment_lab.training.lightning.allocator import allow_tuning

# Each is a module here with `add_arguments(parser)` and `run(arguments)`, imported only when used.
COMMANDS = {
    "resume": "finish an interrupted run, sweep or search",
    "audit": "describe and check a data set without training",
    "compare": "print the leaderboard of the runs under some folders",
    "report": "write that leaderboard, with plots and examples, as one HTML page",
    "ensemble": "combine finished runs into a better one",
    "predict": "label new texts, and explain the labels",
    "evaluate": "score saved models on another labelled file, and compare them",
    "summarize": "estimate each class's share among unlabelled texts, by group or over time",
    "suggest": "write the next texts worth labelling, as a sheet to fill in",
    "export": "write a model as ONNX, to run without torch",
    "serve": "answer over HTTP, with a page to try it on",
    "neighbors": "list the nearest words in a run's embedding",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, or else in the process's arguments. Returns the exit status."""
    if isinstance(sys.stdout, TextIOWrapper):  # escape what the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    if argv is None:  # the process is ours
        allow_tuning()
        # torch's threads spin while they wait for each other. With the usual 300,000 turns, a
        # busy machine slows a network dozens of times.
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
        atexit.register(gc.freeze)  # spares the exit a last collection over every library
    words = list(sys.argv[1:] if argv is None else argv)
    program = "python -m sentiment_lab"
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        parser = argparse.ArgumentParser(f"{program} {name}", description=COMMANDS[name])
    else:
        name = "train"
        parser = argparse.ArgumentParser(
            program,
            description="Train one sentiment classifier, or with -m a sweep of them.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            add_help=False,  # it waits for --config-dir, to list the user's own options too
        )
        parser.add_argument("-h", "--help", action="store_true", help="show this help and exit")
    command = importlib.import_module(f"sentiment_lab.cli.{name}")
    command.add_arguments(parser)
    try:
        if name == "train" and words and words[0].isalpha():
            raise UserError(
                f"There is no command '{words[0]}'. {suggest(words[0], COMMANDS)}\n"
                f"Training needs no command: {program} model=gru"
            )
        arguments = parser.parse_intermixed_args(with_values(words) if name == "train" else words)
        if name == "train" and arguments.help:
            parser.epilog = _groups_and_commands(arguments.config_dir)
            parser.print_help()
            return 0
        return command.run(arguments) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        say(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def _groups_and_commands(config_dir: Path | None) -> str:
    from sentiment_lab.config.groups import find_groups

    lines = ["config groups, chosen with GROUP=OPTION:"]
    for group, options in find_groups(config_dir).items():
        name = f"  {group:<11} "
        lines += textwrap.wrap(
            ", ".join(options), 80, initial_indent=name, subsequent_indent=" " * 14
        )
    lines += ["", "other commands, each with its own --help:"]
    return "\n".join([*lines, *(f"  {command:<12}{does}" for command, does in COMMANDS.items())])
