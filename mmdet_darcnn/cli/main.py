"""Entry point of `darcnn`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from mmdet_darcnn import __version__
from mmdet_darcnn.compat.opencv import explain_missing_libraries
from mmdet_darcnn.errors import InputError

# Each is a module of this package with a docstring, `add_arguments(parser)` and `run(args)`.
COMMANDS = ("demo", "predict", "train", "test", "evaluate", "data", "ablate", "benchmark", "export")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="darcnn", description="Double Anchor R-CNN: each person in a crowd as a paired head and body."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"mmdet_darcnn.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one sub-command and give its exit status."""
    args = build_parser().parse_args(argv)
    try:
        with explain_missing_libraries():
            return args.run(args) or 0
    except (InputError, OSError) as error:
        print(f"darcnn {args.command}: error: {error}", file=sys.stderr)
        return 1
