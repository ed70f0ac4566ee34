"""Bodies and heads from COCO-style annotations, each head from the best source that its annotation has."""

from array import array
from collections import Counter, defaultdict

import msgspec
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.columns import BoxColumn
from mmdet_darcnn.formats.json_records import Coordinate
from mmdet_darcnn.formats.keypoint_heads import ESTIMATORS, estimate_heads
from mmdet_darcnn.formats.records import present

# The keys of `GroundTruth.head_sources`, best first.
HEAD_BOX, HIER, ESTIMATED, NO_HEAD = "head box", "hier", "estimated from keypoints", "none"

Id = int | float | str  # a file that has been through a data frame has 7.0 for 7


def id_text(value: Id) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


class Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    iscrowd: float | bool | None = None
    ignore: float | bool | None = None
    head_bbox: list[Coordinate] | None = None
    hbox: list[Coordinate] | None = None
    hier: list[Coordinate] | None = None
    keypoints: list[Coordinate] | None = None


class PeopleColumns:
    """Gathers annotations, then estimates the heads that they lack in one pass."""

    def __init__(self) -> None:
        self._bodies, self._heads = BoxColumn(), BoxColumn()
        self._ignored = bytearray()
        self._sources: Counter[str] = Counter()
        # By the number of keypoints: the rows that wait for an estimate, and their keypoints.
        self._waiting: dict[int, tuple[list[int], array[float]]] = defaultdict(lambda: ([], array("d")))

    def add(self, annotation: Annotation, place: str) -> None:
        ignored = bool(annotation.iscrowd or annotation.ignore)
        # An ignore region covers the heads in it too, like CrowdHuman's masks.
        head = list(annotation.bbox) if ignored else self._stated_head(annotation, place)
        if head is None and (keypoints := annotation.keypoints) and any(keypoints):
            count, rest = divmod(len(keypoints), 3)
            if rest or count not in ESTIMATORS:
                raise InputError(
                    f"{place}: `keypoints` has {len(keypoints)} numbers, but heads are estimated only from "
                    "COCO's 17 points (51) or CrowdPose's 14 (42); give a `head_bbox`, or remove them"
                )
            rows, numbers = self._waiting[count]
            rows.append(len(self._ignored))
            numbers.fromlist(keypoints)
        self._bodies.extend([annotation.bbox])
        self._heads.extend([head])
        self._ignored.append(ignored)

    def _stated_head(self, annotation: Annotation, place: str) -> list[float] | None:
        """As x, y, width and height. Converters write an empty list or an empty box for no head."""
        if box := annotation.head_bbox or annotation.hbox:
            if len(box) != 4:
                raise InputError(f"{place}: a head box is [x, y, width, height], not {len(box)} numbers")
            if box[2] > 0 and box[3] > 0:
                self._sources[HEAD_BOX] += 1
                return box
        if annotation.hier:
            if len(annotation.hier) != 30:
                raise InputError(f"{place}: `hier` is six times x1, y1, x2, y2, v, not {len(annotation.hier)} numbers")
            x1, y1, x2, y2, visible = annotation.hier[:5]
            if visible > 0:
                self._sources[HIER] += 1
                return [x1, y1, x2 - x1, y2 - y1]
        return None

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, int]]:
        """Bodies, heads, which are ignore regions, and the number of people by their head's source."""
        bodies, heads = self._bodies.finish(), self._heads.finish()
        for count, (rows, numbers) in self._waiting.items():
            heads[rows] = estimate_heads(np.frombuffer(numbers).reshape(-1, count, 3), bodies[rows])
            self._sources[ESTIMATED] += int(present(heads[rows]).sum())
        self._sources[NO_HEAD] = int((~present(heads)).sum())
        sources = {name: n for name in (HEAD_BOX, HIER, ESTIMATED, NO_HEAD) if (n := self._sources[name])}
        return bodies, heads, np.frombuffer(self._ignored, bool), sources
