"""The figures of a data set that bear on training, as one flat mapping and as text."""

import numpy as np

from mmdet_darcnn.evaluation.overlaps import areas
from mmdet_darcnn.evaluation.subsets import crowded_images
from mmdet_darcnn.formats.records import GroundTruth, image_of_rows, present
from mmdet_darcnn.inspection.anchors import FORCED_IOU, POSITIVE_IOU, AnchorSettings, best_anchor_ious
from mmdet_darcnn.inspection.box_checks import boxes_to_find, has_area

_PERCENTILES = {"min": 0, "p5": 5, "median": 50, "p95": 95, "max": 100}


def measure(truth: GroundTruth, sizes: np.ndarray, body: str, anchors: AnchorSettings) -> dict[str, float]:
    """`sizes` is (I, 2), NaN where unknown: those images' boxes are left out of the anchor figures."""
    images, people = image_of_rows(truth.offsets), ~truth.ignored
    figures = {
        "images": len(truth.ids),
        "crowded_images": int(crowded_images(truth).sum()),
        "people": int(people.sum()),
        "ignore_regions": int(truth.ignored.sum()),
        "no_head": int((people & ~present(boxes_to_find(truth, "hbox"))).sum()),
        **{f"heads/{source}": count for source, count in (truth.head_sources or {}).items()},
        **_spread("people_per_image", np.bincount(images[people], minlength=len(truth.ids))),
    }
    for part, box_type, scale in (("body", body, anchors.body_scale), ("head", "hbox", anchors.head_scale)):
        boxes = boxes_to_find(truth, box_type)
        boxes, frames = boxes[has_area(boxes)], sizes[images[has_area(boxes)]]
        figures |= _spread(f"{part}_size", np.sqrt(areas(boxes)))
        if (known := present(frames)).any():
            zoom = anchors.zoom(frames[known])
            best = best_anchor_ious(boxes[known] * zoom, frames[known] * zoom, scale)
            figures |= {
                f"{part}_anchors/positive": int((best >= POSITIVE_IOU).sum()),
                f"{part}_anchors/forced": int(((best >= FORCED_IOU) & (best < POSITIVE_IOU)).sum()),
                f"{part}_anchors/unmatched": int((best < FORCED_IOU).sum()),
            }
    return figures


def _spread(name: str, values: np.ndarray) -> dict[str, float]:
    if not len(values):
        return {}
    points = {f"{name}/{key}": float(np.percentile(values, share)) for key, share in _PERCENTILES.items()}
    return {f"{name}/mean": float(values.mean()), **points}


def describe(figures: dict[str, float]) -> list[str]:
    def group(name: str) -> dict[str, float]:
        return {key.partition("/")[2]: value for key, value in figures.items() if key.startswith(f"{name}/")}

    def share(count: float, total: float) -> str:
        return f"{count:,} ({count / max(total, 1):.1%})"

    def shares(name: str) -> str:
        return ", ".join(f"{key} {share(n, sum(group(name).values()))}" for key, n in group(name).items())

    def spread(name: str) -> str:
        return ", ".join(f"{key} {round(value, 1):g}" for key, value in group(name).items())

    rows = {
        "images": f"{figures['images']:,}, crowded {share(figures['crowded_images'], figures['images'])}",
        "people": f"{figures['people']:,}, with no head {share(figures['no_head'], figures['people'])}",
        "ignore regions": f"{figures['ignore_regions']:,}",
        "source of heads": shares("heads"),
        "people per image": spread("people_per_image"),
        "body size, px": spread("body_size"),
        "head size, px": spread("head_size"),
        "body anchors": shares("body_anchors"),
        "head anchors": shares("head_anchors"),
    }
    return [f"{label:18}{text}" for label, text in rows.items() if text]
