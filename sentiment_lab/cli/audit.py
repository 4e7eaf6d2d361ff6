"""`audit [OVERRIDES]`"""

import argparse

from sentiment_lab.cli.train import add_config_arguments
from sentiment_lab.terminal import plain

add_arguments = add_config_arguments


def run(arguments: argparse.Namespace) -> None:
    """Print all that the audit finds in the data that the overrides describe."""
    from sentiment_lab.analysis.audit.text import details
    from sentiment_lab.experiment.audit import audit_config

    text = details(audit_config(arguments.overrides, arguments.config_dir))
    for line in text.split("\n"):
        print(plain(line))
