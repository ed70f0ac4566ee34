"""Arguments that several commands share."""

import argparse
from typing import Any


class _Options(argparse.Action):
    """mmengine's `DictAction`, imported only once it is needed, so that `--help` stays quick."""

    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, values: Any, option: str | None = None) -> None:
        from mmengine.config import DictAction

        for value in values:
            if "=" not in value:
                parser.error(f"{option} takes KEY=VALUE, got {value!r}")
        DictAction(self.option_strings, self.dest)(parser, namespace, values, option)


def add_options_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action=_Options,
        metavar="K=V",
        help="change config values, e.g. train_cfg.max_epochs=1",
    )


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the name of one of ours")
    parser.add_argument("--data-root", metavar="DIR", help="the data set's folder")
    parser.add_argument("--images", metavar="DIR", help="the image folder, if it is not the config's")
    parser.add_argument("--train-ann", metavar="FILE", help="the annotations to train on, if not the config's")
    parser.add_argument("--val-ann", metavar="FILE", help="the annotations to validate and test on")
    parser.add_argument("--work-dir", metavar="DIR", help="for logs and checkpoints (default: work_dirs/CONFIG)")
    add_options_argument(parser)
    parser.add_argument("--launcher", choices=("none", "pytorch", "slurm", "mpi"), default="none")


def add_weights_config_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", help="only for weights that do not describe their model, or have parts not ours")


def config_from(args: argparse.Namespace) -> Any:
    from mmdet_darcnn.config import load_config, use_files

    cfg = load_config(args.config, args.data_root, args.cfg_options)
    use_files(cfg, images=args.images, train=args.train_ann, val=args.val_ann)
    cfg.launcher = args.launcher
    if args.work_dir is not None:
        cfg.work_dir = args.work_dir
    return cfg


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number
