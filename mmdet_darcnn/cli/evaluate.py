"""Score predictions from any detector: MR, AP, AP50, recall and JI for bodies, heads and pairs."""

import argparse
from pathlib import Path

from mmdet_darcnn.files import check_outputs, write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", metavar="GT", type=Path, help="annotations: .odgt or COCO-style JSON")
    parser.add_argument(
        "predictions",
        metavar="PRED",
        type=Path,
        nargs="+",
        help="our .odgt, a CrowdDet or mmdet dump, or COCO results; later files are compared with the first",
    )
    parser.add_argument(
        "--body",
        choices=("vbox", "fbox"),
        help="score bodies against the visible or the full body (default: vbox where GT has it, else fbox)",
    )
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the figures as one flat JSON object")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw miss rate against FPPI (.png, .pdf, .svg)")


def run(args: argparse.Namespace) -> None:
    from mmdet_darcnn import evaluation
    from mmdet_darcnn.evaluation.figures import missing_type
    from mmdet_darcnn.evaluation.plot import plot_format
    from mmdet_darcnn.formats.ground_truth import read_ground_truth
    from mmdet_darcnn.formats.predictions import read_predictions

    check_outputs([args.truth, *args.predictions], [path for path in (args.json, args.plot) if path])
    if args.plot:
        plot_format(args.plot)
    truth = read_ground_truth(args.truth)
    if args.body and args.body not in evaluation.annotated_types(truth):
        raise missing_type(truth, args.body)
    body = args.body or evaluation.default_body(truth)

    figures, curves = {}, {}
    for label, path in zip(_labels(args.predictions), args.predictions, strict=True):
        scored = evaluation.Evaluation(truth, read_predictions(path, truth), body)
        figures[label], curves[label] = scored.figures(), scored.curves

    report = []
    crowded = evaluation.crowded_images(truth).sum()
    report.append(f"{args.truth}: {len(truth.ids):,} images ({crowded:,} crowded), {(~truth.ignored).sum():,} people")
    if truth.head_sources:
        report.append("Heads: " + ", ".join(f"{source} {count:,}" for source, count in truth.head_sources.items()))
    first = next(iter(figures))
    for label in figures:
        report.append(f"\n{label}\n{evaluation.format_table(figures[label])}")
        shared = [name for name in curves[first] if name in curves[label] and label != first]
        if shared:
            report.append(f"\nMR of {label} less that of {first}, by a paired bootstrap over images:")
        for name in shared:
            difference = evaluation.miss_rate_difference(curves[first][name], curves[label][name])
            report.append(f"{name}  {difference}")
            figures[label] |= {
                f"{name}/MR_difference": difference.value,
                f"{name}/MR_difference_low": difference.low,
                f"{name}/MR_difference_high": difference.high,
            }
    if args.json:
        _write_json(args.json, figures)
    if args.plot:
        evaluation.plot_miss_rates(args.plot, curves)
    print("\n".join(report))  # last, so that a closed pipe does not cost the files


def _labels(paths: list[Path]) -> list[str]:
    """Short names that tell the files apart."""
    for labels in [path.name for path in paths], [str(path) for path in paths]:
        if len(set(labels)) == len(paths):
            return labels
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _write_json(path: Path, figures: dict[str, dict[str, float]]) -> None:
    """One flat object. With several prediction files, each key starts with its file's label."""
    flat = {
        f"{label}/{key}" if len(figures) > 1 else key: value
        for label, values in figures.items()
        for key, value in values.items()
    }
    write_json(path, flat)
