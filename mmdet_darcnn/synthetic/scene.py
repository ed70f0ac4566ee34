"""One crowd scene: who stands where, and the labels that follow from what stays visible."""

from random import Random
from typing import Any

import cv2
import numpy as np

from mmdet_darcnn.synthetic.canvas import Canvas, Sighting, Sprite
from mmdet_darcnn.synthetic.figure import make_figure
from mmdet_darcnn.synthetic.scenery import make_backdrop, make_prop

Entry = dict[str, Any]  # one of an .odgt record's `gtboxes`

_PERSON_SHARE = 0.18  # a person of whom less shows is marked `extra.ignore`
_HEAD_SHARE = 0.4  # and a head, `head_attr.ignore`
_TRIES = 12
# How far from a companion someone stands, in body heights. With the sizes of groups, it sets how many bodies
# overlap, and 23 people should give about CrowdHuman's 2.4 pairs with IoU over 0.5.
_GAP = (0.07, 0.3)
_GROUP_SIZES = {1: 5, 2: 3, 3: 1.5, 4: 0.5}


def make_scene(rng: Random, size: tuple[int, int], people: float) -> tuple[np.ndarray, list[Entry]]:
    """A BGR image and its entries. `people` is the mean over scenes of those who are not ignored."""
    width, height = size
    count = int(people * rng.uniform(0.5, 1.5) + rng.random())
    horizon = rng.uniform(0.24, 0.4) * height
    # The camera steps back from a larger crowd, and is above it, so that heads are not all in one line.
    zoom = min(1.0, (4.5 * width / height / max(count, 1)) ** 0.3)
    nearest = rng.uniform(0.75, 0.95) * zoom * height
    farthest = 0.42 * zoom * nearest
    edge = horizon + 0.17 * height
    slope = (rng.uniform(0.95, 1.25) * height - edge) / (nearest - farthest)

    # Each thing is its height in pixels and its number of people, 0 for a prop. Taller is nearer.
    things = [(rng.uniform(farthest, nearest), 0) for _ in range(rng.randint(1, 3 + count // 8))]
    while count:
        group = min(count, rng.choices(list(_GROUP_SIZES), list(_GROUP_SIZES.values()))[0])
        things.append((farthest + (nearest - farthest) * rng.random() ** 1.3, group))
        count -= group

    canvas, shadows = Canvas(size), []
    entries: list[Entry] = []
    for tall, group in sorted(things, reverse=True):
        ground = edge + slope * (tall - farthest)
        if not group:
            canvas.add(Sprite(make_prop(rng), tall), complex(rng.uniform(0, width), ground))
            continue
        for foot, sighting in _add_group(rng, canvas, group, tall, ground):
            entries.append(_person(sighting, len(entries)))
            shadows.append((foot, tall))
    if rng.random() < 0.35:
        entries += _add_distant_crowd(rng, canvas, 0.4 * farthest, horizon + 0.05 * height)
    return _expose(rng, canvas.finish(make_backdrop(rng, size, horizon, shadows))), entries


def _add_group(rng: Random, canvas: Canvas, count: int, tall: float, ground: float) -> list[tuple[complex, Sighting]]:
    """Add companions, each beside and a little behind the last, until `count` show well enough."""
    placed: list[tuple[complex, Sighting]] = []
    side = rng.choice([-1, 1])
    for _ in range(3 * count):
        sprite = Sprite(make_figure(rng), tall * (0.7 if rng.random() < 0.06 else rng.uniform(0.92, 1.08)))
        # Most keep in sight; a few stand wherever they land, however little of them shows.
        min_share = 0.03 if rng.random() < 0.2 else 0.28
        for attempt in range(_TRIES):
            x = rng.uniform(0, canvas.size[0])
            if placed and attempt < _TRIES // 3:
                x = placed[-1][0].real + side * rng.uniform(*_GAP) * tall
            foot = complex(x, ground - 0.035 * tall * len(placed))
            if sighting := canvas.add(sprite, foot, min_share):
                placed.append((foot, sighting))
                break
        if sum(sighting.visible_share >= _PERSON_SHARE for _, sighting in placed) == count:
            break
    return placed


def _add_distant_crowd(rng: Random, canvas: Canvas, tall: float, ground: float) -> list[Entry]:
    """People too small to label one by one, under one mask."""
    start = rng.uniform(0, 0.9 * canvas.size[0])
    corners = []
    for index in range(rng.randint(4, 7)):
        foot = complex(start + (0.22 * index + rng.uniform(0, 0.1)) * tall, ground - rng.random() * 0.1 * tall)
        if sighting := canvas.add(Sprite(make_figure(rng), tall), foot):
            x, y, width, height = sighting.visible
            corners += [(x, y), (x + width - 1, y + height - 1)]
    if not corners:
        return []
    x, y, width, height = cv2.boundingRect(np.array(corners, np.int32))
    box = (x, y, width, height)
    return [{"tag": "mask", "vbox": box, "fbox": box, "hbox": box, "extra": {"ignore": 1}, "head_attr": {}}]


def _person(sighting: Sighting, number: int) -> Entry:
    return {
        "tag": "person",
        "vbox": sighting.visible,
        "fbox": sighting.full,
        "hbox": sighting.head,
        "extra": {"box_id": number, "ignore": int(sighting.visible_share < _PERSON_SHARE)},
        "head_attr": {"ignore": int(sighting.head_share < _HEAD_SHARE)},
    }


def _expose(rng: Random, image: np.ndarray) -> np.ndarray:
    """Add a camera's exposure and grain."""
    grain = np.random.default_rng(rng.getrandbits(64)).integers(0, 256, image.shape[:2], np.uint8)
    grey = cv2.cvtColor(grain, cv2.COLOR_GRAY2BGR)
    strength = rng.uniform(0.01, 0.04)
    return cv2.addWeighted(image, rng.uniform(0.88, 1.06), grey, strength, -128 * strength)
