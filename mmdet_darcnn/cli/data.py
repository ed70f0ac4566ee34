"""Check a data set, print its statistics and draw samples; or generate one."""

import argparse
import sys
from pathlib import Path

from mmdet_darcnn.cli.arguments import positive
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import check_outputs, write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", type=Path, help="a data root, or one .odgt or COCO-style annotation file")
    add("--images", metavar="DIR", type=Path, help="the image folder (default: by the layout around PATH)")
    add("--body", choices=("vbox", "fbox"), help="the body to check (default: vbox if there is one)")
    add("--quick", action="store_true", help="read only image headers, which misses truncated files")
    add("--json", metavar="FILE", type=Path, help="write the statistics and every finding")
    add("--draw", metavar="DIR", type=Path, help="draw samples, those with findings first")
    add("--samples", metavar="N", type=positive, default=12, help="to draw of each split (default: 12)")

    add = parser.add_argument_group("anchor statistics").add_argument
    add("--resize", metavar=("SHORT", "LONG"), nargs=2, type=positive, help="sides (default: 800 1400)")
    add("--anchor-scales", metavar=("BODY", "HEAD"), nargs=2, type=positive, help="(default: 8 4)")

    add = parser.add_argument_group("generated crowds").add_argument
    add("--generate", metavar=("TRAIN", "VAL"), nargs=2, type=positive, help="first write so many images")
    add("--size", metavar=("WIDTH", "HEIGHT"), nargs=2, type=positive, help="(default: 256 192)")
    add("--people", metavar="N", type=float, help="mean in an image (default: 6)")
    add("--seed", metavar="N", type=int, help="(default: 0)")


def run(args: argparse.Namespace) -> int:
    from mmdet_darcnn.inspection.anchors import AnchorSettings
    from mmdet_darcnn.inspection.layouts import find_splits
    from mmdet_darcnn.inspection.report import inspect_split
    from mmdet_darcnn.inspection.samples import draw_samples

    _generate(args)
    splits = find_splits(args.path, args.images)
    check_outputs([split.annotations for split in splits], [args.json] if args.json else [])
    anchors = AnchorSettings(
        **dict(zip(("short_side", "long_side"), sorted(args.resize or ()), strict=False)),
        **dict(zip(("body_scale", "head_scale"), args.anchor_scales or (), strict=False)),
    )
    results: dict[str, dict] = {}
    for split in splits:
        try:
            report = inspect_split(split, body=args.body, anchors=anchors, decode=not args.quick)
        except InputError as error:  # the other splits are still worth checking
            print(f"darcnn data: error: {error}", file=sys.stderr)
            results[str(split.annotations)] = {"faults": [str(error)]}
            continue
        print(report, end="\n\n", flush=True)
        results[str(split.annotations)] = report.as_json()
        if args.draw:
            folder = args.draw / split.annotations.stem
            print(f"Drew {draw_samples(report, folder, args.samples)} samples in {folder}\n")
    if args.json:
        write_json(args.json, results)
    return int(any(result["faults"] for result in results.values()))


def _generate(args: argparse.Namespace) -> None:
    from mmdet_darcnn.synthetic import write_dataset

    options = {name: value for name in ("size", "people", "seed") if (value := vars(args)[name]) is not None}
    if args.generate:
        if args.path.exists() and any(args.path.iterdir()):
            raise InputError(f"{args.path}: is not empty; --generate writes only to a new or empty folder")
        write_dataset(args.path, train=args.generate[0], val=args.generate[1], **options)
    elif options:
        raise InputError(f"--{next(iter(options))} needs --generate TRAIN VAL")
