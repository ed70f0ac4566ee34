"""Whether each image is there, decodes, and is the one that its boxes were drawn on."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import check_frame, match_fault, match_images, read_header, read_image
from mmdet_darcnn.formats.records import GroundTruth
from mmdet_darcnn.inspection.box_checks import Finding


class CheckedImage(NamedTuple):
    path: Path | None  # None where there is nothing to draw on
    size: tuple[int, int] | None  # None where there is no frame to judge boxes by
    finding: Finding | None


def check_images(truth: GroundTruth, folder: Path, body: str, decode: bool) -> list[CheckedImage]:
    def check(index: int, found: list[Path]) -> CheckedImage:
        if len(found) != 1:
            return CheckedImage(None, None, Finding(index, True, match_fault(truth, index, found)))
        (path,) = found
        try:
            header = read_header(path)
            if decode:
                read_image(path, min_size=(1, 1))  # the smallest scale still reads every byte
        except InputError as error:
            return CheckedImage(None, None, Finding(index, True, f"{truth.places[index]}: {error}"))
        try:
            doubt = check_frame(truth, index, path, header, body)
        except InputError as error:
            return CheckedImage(path, None, Finding(index, True, str(error)))
        return CheckedImage(path, header.size, Finding(index, False, doubt) if doubt else None)

    matches = match_images(truth, folder)
    # Decoding frees the interpreter for other threads; reading a header does not.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8) if decode else 1) as pool:
        results = pool.map(check, range(len(matches)), matches)
        return list(tqdm(results, total=len(matches), unit="image", leave=False, disable=None, delay=2))
