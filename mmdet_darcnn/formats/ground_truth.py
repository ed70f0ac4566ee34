"""Reading an annotation file of either format."""

from pathlib import Path

from mmdet_darcnn.formats.json_records import open_records, opening_keys
from mmdet_darcnn.formats.odgt import read_odgt
from mmdet_darcnn.formats.records import GroundTruth

_ODGT_KEYS = {b"ID", b"gtboxes"}
_COCO_KEYS = {b"images", b"annotations", b"categories", b"info", b"licenses"}


def read_ground_truth(path: str | Path) -> GroundTruth:
    """Read `.odgt` records or COCO-style JSON, told apart by their keys and not by the file's name."""
    with open_records(path) as file:
        keys = opening_keys(file)
        if keys & _ODGT_KEYS or not keys & _COCO_KEYS:
            return read_odgt(file)
    from mmdet_darcnn.formats.coco import read_coco

    return read_coco(path)
