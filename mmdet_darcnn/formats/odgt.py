"""CrowdHuman's annotation format: one record an image, with `ID` and `gtboxes`."""

import logging
from io import TextIOWrapper

import msgspec
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.columns import BoxColumn, check_box_count
from mmdet_darcnn.formats.json_records import Coordinate, read_records
from mmdet_darcnn.formats.records import GroundTruth, offsets_of

logger = logging.getLogger(__name__)

# A negative size is let through: published figures count such a box, as one that nothing matches.
_Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]


class _Attributes(msgspec.Struct, gc=False):
    ignore: float | bool | None = None


class _Entry(msgspec.Struct, gc=False):
    tag: str = "person"
    vbox: _Box | None = None
    fbox: _Box | None = None
    hbox: _Box | None = None
    extra: _Attributes | None = None
    head_attr: _Attributes | None = None


class _Image(msgspec.Struct, gc=False):
    ID: str | int
    gtboxes: list[_Entry] | None = None


def read_odgt(file: TextIOWrapper) -> GroundTruth:
    places: dict[str, str] = {}
    counts = []
    tags: set[str] = set()
    vboxes, fboxes, hboxes = BoxColumn(), BoxColumn(), BoxColumn()
    ignored, head_flagged = bytearray(), bytearray()
    for place, image in read_records(file, _Image):
        name, entries = str(image.ID), image.gtboxes or []
        if name in places:
            raise InputError(f"{place}: ID {name!r} is repeated; it is first at {places[name]}")
        check_box_count(len(entries), place)
        places[name] = place
        counts.append(len(entries))
        vboxes.extend([entry.vbox for entry in entries])
        fboxes.extend([entry.fbox for entry in entries])
        hboxes.extend([entry.hbox for entry in entries])
        ignored.extend([e.tag.strip().lower() != "person" or bool(e.extra and e.extra.ignore) for e in entries])
        for tag in {entry.tag for entry in entries} - tags:
            tags.add(tag)
            if tag.strip().lower() not in ("person", "mask") and len(tags) < 20:
                logger.warning(f"{place}: entries tagged {tag!r} are not people, but regions to ignore")
        head_flagged.extend([bool(e.head_attr and e.head_attr.ignore) for e in entries])
    if not places:
        raise InputError(f"{file.name}: the file has no records")
    return GroundTruth(
        ids=list(places),
        places=list(places.values()),
        offsets=offsets_of(counts),
        boxes={"vbox": vboxes.finish(), "fbox": fboxes.finish(), "hbox": hboxes.finish()},
        ignored=np.frombuffer(ignored, bool),
        head_ignored=np.frombuffer(ignored, bool) | np.frombuffer(head_flagged, bool),
    )
