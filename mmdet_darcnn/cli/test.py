"""Score a checkpoint on a config's test set."""

import argparse

from mmdet_darcnn.cli.arguments import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint")
    parser.add_argument("--out", metavar="PRED.odgt", help="write the predictions, in the CrowdHuman toolkit's format")
    parser.add_argument("--show-dir", metavar="DIR", help="write pictures with each confident pair in one colour")


def run(args: argparse.Namespace) -> int:
    from mmdet_darcnn.compat.distributed import leave_process_group
    from mmdet_darcnn.engine.jobs import score

    figures = score(config_from(args), args.checkpoint, args.out, args.show_dir)
    leave_process_group()
    return 1 if "broken_images" in figures else 0
