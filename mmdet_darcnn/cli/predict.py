"""Find head-body pairs in images, folders and video."""

import argparse
import atexit
import gc
import signal
from pathlib import Path

from mmdet_darcnn.cli.arguments import add_weights_config_argument, positive
from mmdet_darcnn.signals import on_sigterm


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", type=Path, help="images, videos, and folders of either")
    add("--out", metavar="DIR", type=Path, required=True, help="for predictions.odgt and the pictures")
    add("--weights", metavar="FILE", type=Path, help="a checkpoint or safetensors file (default: the starter weights)")
    add_weights_config_argument(parser)
    add("--score", type=float, default=0.5, help="draw and count the people who score more (default: 0.5)")
    add("--size", metavar="PX", type=positive, help="resize the longer side to this (default: as in testing)")
    add("--tile", metavar="PX", type=positive, help="also look at overlapping tiles from this side up")
    add("--device", help="such as cpu or cuda:1 (default: the GPU, if there is one)")
    add("--no-pictures", action="store_true", help="write only predictions.odgt")


def run(args: argparse.Namespace) -> int:
    from mmdet_darcnn.compat.allocator import keep_freed_memory
    from mmdet_darcnn.inference.out_folder import PREDICTIONS, check_folder
    from mmdet_darcnn.inference.sources import find_sources

    sources = find_sources(args.inputs, args.out)
    check_folder(sources, args.out, not args.no_pictures)
    keep_freed_memory()

    # The imports' objects are no garbage, and searching them again and again would slow a short run.
    gc.disable()
    try:
        from mmdet_darcnn.inference.detector import Detector
        from mmdet_darcnn.inference.predict import predict_files
    finally:
        gc.freeze()
        atexit.register(gc.unfreeze)  # or triton, which torch imports, reports its frozen objects as leaks
        gc.enable()

    detector = Detector(
        args.weights, config=args.config, device=args.device, min_score=0, size=args.size, tile=args.tile
    )
    with on_sigterm(signal.default_int_handler):  # as Ctrl-C, which keeps what was done
        summary = predict_files(detector, sources, args.out, confident=args.score, pictures=not args.no_pictures)
    print(
        f"{summary.people} people in {summary.images} image(s) or frame(s); wrote {args.out / PREDICTIONS}"
        + (f"; {len(summary.faults)} of {len(sources)} file(s) failed" if summary.faults else "")
        + ("; interrupted before the end" if summary.interrupted else "")
    )
    return 128 + signal.SIGINT if summary.interrupted else 1 if summary.faults else 0
