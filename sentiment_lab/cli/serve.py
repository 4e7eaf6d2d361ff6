"""`serve RUN [--host H] [--port P] [--sure P]`"""

import argparse
from dataclasses import replace

from sentiment_lab.cli.loading import add_device_argument, add_run_arguments, load_model
from sentiment_lab.cli.sure import add_sure_argument
from sentiment_lab.importing import import_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, and the address to listen on."""
    add_run_arguments(parser)
    add_device_argument(parser)
    add_sure_argument(parser)
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")


def run(arguments: argparse.Namespace) -> None:
    """Answer requests until Ctrl-C."""
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve")
    from sentiment_lab.inference.serve.app import serve

    serve(replace(load_model(arguments), sure=arguments.sure), arguments.host, arguments.port)
