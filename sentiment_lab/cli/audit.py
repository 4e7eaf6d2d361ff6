"""`audit [OVERRIDES]`"""

import argparse

from sentiment_lab.cli.train import add_config_arguments
from sentiment_lab.terminal import plain

add_arguments = add_config_arguments


def run(arguments: argparse.Namespace) -> None:
    from sentiment_lab.analysis.audit.text import details
    from sentiment_lab.experiment.audit import audit_config

    for line in details(audit_config(arguments.overrides, arguments.config_dir)).split("\n"):
        print(plain(line))
