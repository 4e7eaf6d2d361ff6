"""`audit [OVERRIDES]`"""

import argparse

from sentiment_lab.cli.train import add_config_arguments
from sentiment_lab.terminal import plain

add_arguments = add_config_arguments


def run(arguments: argparse.Namespace) -> None:
    """Print all that the audit finds in the data that the overrides describe."""
    from sentiment_lab.analysis.audit.findings import audit_multilabel
    from sentiment_lab.analysis.audit.text import details, multilabel_details
    from sentiment_lab.data.source import SeveralLabels
    from sentiment_lab.experiment.audit import audit_config

    try:
        text = details(audit_config(arguments.overrides, arguments.config_dir))
    except SeveralLabels as refusal:
        text = multilabel_details(audit_multilabel(refusal.contents))
    for line in text.split("\n"):
        print(plain(line))
