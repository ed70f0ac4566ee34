"""Pictures of a split's labels."""

from pathlib import Path

import cv2
import numpy as np

from mmdet_darcnn.drawing import draw_pairs, write_image
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import image_size, output_name, read_image
from mmdet_darcnn.inspection.box_checks import boxes_to_find
from mmdet_darcnn.inspection.report import Report

_LONG_SIDE = 1400


def draw_samples(report: Report, folder: Path, count: int) -> int:
    """Draw images with findings, then others from all through the file. Gives the number written."""
    if folder.resolve().is_relative_to(report.split.images.resolve()):
        raise InputError(f"{folder}: pictures here would replace or pass for the images; draw somewhere else")
    truth = report.truth
    paths = {index: path for index, path in enumerate(report.paths) if path}
    spread = list(paths)[:: max(len(paths) // count, 1)]
    chosen = dict.fromkeys([finding.image for finding in report.findings if finding.image in paths] + spread)
    bodies, heads = boxes_to_find(truth, report.body), boxes_to_find(truth, "hbox")
    # Of a person whose head alone is ignored, the region is the head.
    regions = np.where(truth.ignored[:, None], truth.boxes[report.body], truth.boxes["hbox"])
    for index in list(chosen)[:count]:
        full = image_size(paths[index])
        zoom = min(1, _LONG_SIDE / max(full))
        size = max(1, round(full[0] * zoom)), max(1, round(full[1] * zoom))
        image = cv2.resize(read_image(paths[index], size), size, interpolation=cv2.INTER_AREA)
        rows = slice(*truth.offsets[index : index + 2])
        ignored = regions[rows][truth.head_ignored[rows]]
        picture = draw_pairs(image, bodies[rows] * zoom, heads[rows] * zoom, ignore_regions=ignored * zoom)
        write_image(folder / f"{output_name(truth.ids[index])}.jpg", picture)
    return min(len(chosen), count)
