"""Deciding which detections are hits: by CrowdHuman's rules, by ours for pairs, and by COCO's."""

from dataclasses import dataclass

import numpy as np

from mmdet_darcnn.evaluation.curves import Curve
from mmdet_darcnn.evaluation.overlaps import EPSILON, THRESHOLD, areas, find_overlaps, intersections
from mmdet_darcnn.evaluation.parts import Edges, Part, clip, marked
from mmdet_darcnn.formats.records import present


@dataclass(frozen=True)
class Matching:
    """The P detections that count, by falling score, and whom each found."""

    part: Part
    people: np.ndarray  # (N,) the people to find
    detections: np.ndarray  # (P,) rows
    found: np.ndarray  # (P,) the person's row, or -1 for a false positive

    def curve(self) -> Curve:
        return Curve(self.found >= 0, self.part.images[self.detections], self.part.people_by_image(self.people))

    def among(self, people: np.ndarray, false_positives: np.ndarray) -> Matching:
        """Keep only hits on the marked people (N,) and the marked detections' (D,) false positives."""
        keep = np.where(self.found >= 0, people[self.found], false_positives[self.detections])
        return Matching(self.part, self.people & people, self.detections[keep], self.found[keep])


def match_boxes(part: Part) -> Matching:
    edges, in_region = part.contacts
    return _match(part, part.valid, part.ranking, edges, in_region)


def match_pairs(body: Part, head: Part) -> Matching:
    """A hit needs both parts to match one person. The body's score ranks."""
    edges, in_region = body.contacts
    whole = head.valid[edges.person]
    excused = in_region | marked(edges.detection[~whole], len(in_region))
    edges = edges[whole]
    heads = clip(head.boxes[edges.detection], head.sizes[head.images[edges.detection]])
    true_heads = head.clipped_truth[edges.person]
    shared = intersections(heads, true_heads)
    head_iou = shared / (areas(heads) + areas(true_heads) - shared + EPSILON)
    edges = Edges(edges.detection, edges.person, (edges.iou + head_iou) / 2)[head_iou > THRESHOLD]
    ranking = body.ranking[present(head.boxes)[body.ranking]]
    return _match(body, body.valid & head.valid, ranking, edges, excused)


def match_as_coco(part: Part, image_ranks: np.ndarray | None = None) -> Matching:
    """As pycocotools does: no clipping, one half is enough, and the last person wins a tie.

    It settles tied scores by image id. `image_ranks` (I,) gives that order where it is not the file's.
    """
    found = find_overlaps(part.boxes, part.images, part.true_boxes, part.true_images, part.places)
    iou, ioa = found.ratios(_stated_areas(part.boxes), _stated_areas(part.true_boxes), epsilon=0)
    region = part.ignored[found.outer]
    edges = Edges(found.inner, found.outer, iou)[~region & (iou >= THRESHOLD)]
    in_region = marked(found.inner[region & (ioa >= THRESHOLD)], len(part.boxes))
    ranking = part.ranking
    if image_ranks is not None:
        ranking = ranking[np.lexsort((image_ranks[part.images[ranking]], -part.scores[ranking]))]
    return _match(part, part.valid, ranking, edges, in_region, last_wins=True)


def _stated_areas(boxes: np.ndarray) -> np.ndarray:
    """Areas from the file's own w and h. (x + w) - x is slightly off, which decides at exactly one half."""
    sides = boxes[:, 2:] - boxes[:, :2]
    short = sides.round(6)
    sides = np.where(boxes[:, :2] + short == boxes[:, 2:], short, sides)
    return sides[:, 0] * sides[:, 1]


def _match(
    part: Part,
    people: np.ndarray,
    ranking: np.ndarray,
    edges: Edges,
    excused: np.ndarray,
    last_wins: bool = False,
) -> Matching:
    """Each detection in turn takes its best free person. An `excused` one that gets none is dropped."""
    rank = np.zeros(len(part.boxes), np.int64)
    rank[ranking] = np.arange(len(ranking))
    edges = edges[np.lexsort((-edges.person if last_wins else edges.person, -edges.iou, rank[edges.detection]))]
    finder = [-1] * len(people)
    served = -1
    for detection, person in zip(edges.detection.tolist(), edges.person.tolist(), strict=True):
        if detection != served and finder[person] < 0:
            finder[person] = served = detection
    finders = np.array(finder, np.int64)
    found = np.full(len(part.boxes), -1)
    found[finders[finders >= 0]] = np.flatnonzero(finders >= 0)
    counted = ranking[((found >= 0) | ~excused)[ranking]]
    return Matching(part, people, counted, found[counted])
