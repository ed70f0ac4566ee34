"""Generate crowds, train a tiny model from scratch, score it and draw its pairs. Needs no download."""

import argparse
import itertools
from pathlib import Path

from mmdet_darcnn.cli.arguments import add_options_argument, positive
from mmdet_darcnn.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--work-dir", metavar="DIR", type=Path, help="a new or empty folder (default: work_dirs/demo)")
    parser.add_argument(
        "--images",
        metavar=("TRAIN", "VAL"),
        nargs=2,
        type=positive,
        default=(1600, 100),
        help="(default: 1600 100)",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the data and the training (default: 0)")
    add_options_argument(parser)


def run(args: argparse.Namespace) -> None:
    from mmdet_darcnn.config import load_config
    from mmdet_darcnn.engine import jobs
    from mmdet_darcnn.engine.work_dir import resumable_checkpoints
    from mmdet_darcnn.evaluation import format_table
    from mmdet_darcnn.synthetic import write_dataset

    numbered = (Path("work_dirs", f"demo_{n}" if n > 1 else "demo") for n in itertools.count(1))
    folder = args.work_dir or next(path for path in numbered if not path.exists())
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; the demo writes only to a new or empty folder")
    options = {"work_dir": str(folder), "randomness.seed": args.seed} | (args.cfg_options or {})
    cfg = load_config("darcnn_tiny_demo", folder / "data", options)

    train, val = args.images
    print(f"Generating {train + val} crowd scenes in {folder / 'data'}", flush=True)
    write_dataset(folder / "data", train=train, val=val, seed=args.seed)
    jobs.train(cfg)
    checkpoint = resumable_checkpoints(folder)[-1]
    cfg.log_level = "ERROR"
    figures = jobs.score(cfg, checkpoint, folder / "predictions.odgt", folder / "pictures")
    print(f"\nOn {val} generated scenes that it has not seen (MR is a miss rate: lower is better):")
    print(format_table(figures))
    print(f"\nPictures, each pair in one colour: {folder / 'pictures'}\nWeights: {checkpoint}")
