"""Train a model from a config."""

import argparse

from mmdet_darcnn.cli.arguments import add_config_arguments, config_from
from mmdet_darcnn.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="FILE",
        help="go on from the work folder's last checkpoint, or FILE",
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--weights", metavar="FILE", help="fine-tune: start from these weights of the same model")
    start.add_argument("--trunk-from", metavar="FILE", help="start from the backbone and neck of an mmdet checkpoint")
    parser.add_argument("--amp", action="store_true", help="compute in bf16 even where the hardware only emulates it")
    parser.add_argument(
        "--auto-scale-lr",
        action=argparse.BooleanOptionalAction,
        help="scale the learning rate to the real batch size (on in all of our configs)",
    )


def run(args: argparse.Namespace) -> None:
    from mmdet_darcnn.compat.distributed import leave_process_group
    from mmdet_darcnn.config import apply_options
    from mmdet_darcnn.engine.jobs import train

    cfg = config_from(args)
    if args.resume is not None:
        cfg.update(resume=True, resume_from=None if args.resume == "auto" else args.resume)
    if args.weights is not None:
        cfg.load_from = args.weights
    if args.trunk_from is not None:
        cfg.update(trunk_from=args.trunk_from, load_from=None)
    if args.train_ann is not None and args.val_ann is None and args.data_root is None:
        cfg.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    if args.amp:
        if "precision" not in {*cfg.model, *cfg.model.backbone}:
            raise InputError(f"--amp needs a model or backbone with a `precision`; {args.config} has neither")
        apply_options(cfg, {"model.precision": "bf16"})
    if args.auto_scale_lr is not None:
        cfg.auto_scale_lr.enable = args.auto_scale_lr
    train(cfg)
    leave_process_group()
