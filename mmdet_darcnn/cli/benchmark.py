"""Time the R50 model against stock MMDetection's Faster R-CNN on this machine."""

import argparse
from pathlib import Path

from mmdet_darcnn.benchmark.settings import Settings
from mmdet_darcnn.cli.arguments import positive
from mmdet_darcnn.files import check_outputs, write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", metavar="FILE", type=Path, help="write every figure; `ratios` is stock over ours")
    add(
        "--size",
        metavar=("WIDTH", "HEIGHT"),
        nargs=2,
        type=positive,
        default=Settings.size,
        help="(default: 1216 800)",
    )
    add(
        "--repeats",
        metavar="N",
        type=positive,
        default=Settings.repeats,
        help="timed training steps (default: 3)",
    )
    add("--batch-size", metavar="N", type=positive, help="(default: 1 on a CPU, 2 on a GPU)")
    add("--compile", action="store_true", help="run our backbone and FPN through torch.compile")
    add("--no-extra-rows", action="store_true", help="leave out the plus model, CrowdDet and stock under autocast")


def run(args: argparse.Namespace) -> None:
    from mmdet_darcnn.benchmark.report import format_report
    from mmdet_darcnn.benchmark.run import run_benchmark

    check_outputs([], [args.json] if args.json else [])
    width, height = args.size
    result = run_benchmark(
        Settings((width, height), args.repeats, args.batch_size, args.compile, not args.no_extra_rows)
    )
    if args.json:
        write_json(args.json, result)
    print(format_report(result))
