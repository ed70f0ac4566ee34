"""The Jaccard index (JI): how well the set of detections above a score agrees with the set of people."""

from itertools import pairwise

import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation.overlaps import EPSILON, THRESHOLD, areas, find_overlaps, only
from mmdet_darcnn.evaluation.parts import Edges, Part, marked
from mmdet_darcnn.formats import limits
from mmdet_darcnn.formats.records import present

SCORE_THRESHOLDS = np.arange(10) / 10
_BATCH = 128  # edges; a call of the solver costs more than a small group does, so groups share one


def jaccard_by_image(part: Part) -> np.ndarray:
    """(10, I) each image's index at each score threshold; NaN where it has nothing to count."""
    edges, in_region = part.contacts
    edges = edges[np.lexsort((-edges.iou, edges.person))]
    groups = _connected_groups(edges, len(part.valid), len(part.boxes))
    hidden = _people_in_regions(part)
    # A box in an ignore region counts only when it is matched.
    people = part.people_by_image(part.valid & ~hidden)
    in_the_open = present(part.boxes) & ~in_region
    images, scores = part.images[in_the_open], part.scores[in_the_open]
    indices = []
    for threshold in SCORE_THRESHOLDS:
        edges = edges[part.scores[edges.detection] > threshold]
        matched = edges[_heaviest_matching(edges, groups[edges.person], part)]
        k = part.people_by_image(matched.person)
        matched_hidden = matched.person[hidden[matched.person]]
        m = people + part.people_by_image(matched_hidden)
        n = np.bincount(images[scores > threshold], minlength=len(people))
        n += part.people_by_image(matched.person[in_region[matched.detection]])
        indices.append(np.where(m + n > 0, k / (m + n - k + EPSILON), np.nan))
    return np.array(indices)


def best_jaccard(by_image: np.ndarray) -> float:
    counted = np.maximum((~np.isnan(by_image)).sum(axis=1), 1)
    return float((np.nansum(by_image, axis=1) / counted).max())


def _people_in_regions(part: Part) -> np.ndarray:
    boxes, images = part.clipped_truth, part.true_images
    found = find_overlaps(only(boxes, part.valid), images, only(boxes, part.ignored), images, part.places)
    _, ioa = found.ratios(areas(boxes), areas(boxes))
    return marked(found.inner[ioa > THRESHOLD], len(boxes))


def _connected_groups(edges: Edges, people: int, detections: int) -> np.ndarray:
    """(N,) a label shared by people who compete, directly or through others, for a detection."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((edges.iou, (edges.person, people + edges.detection)), shape=(people + detections,) * 2)
    return connected_components(graph, directed=False)[1][:people]


def _heaviest_matching(edges: Edges, groups: np.ndarray, part: Part) -> np.ndarray:
    """Indices of the matching of greatest total IoU, among edges sorted by person and then falling IoU."""
    # Where each person can have their best detection, nothing weighs more. Only other groups need a solver.
    best = np.flatnonzero(np.diff(edges.person, prepend=-1))
    wanted = edges.detection[best]
    shared = np.bincount(wanted)[wanted] > 1
    contested = np.isin(groups, groups[best[shared]], kind="table")
    chosen = [best[~contested[best]]]
    rest = np.flatnonzero(contested)
    rest = rest[np.argsort(groups[rest], kind="stable")]
    starts = np.flatnonzero(np.diff(groups[rest], prepend=-1))
    starts = starts[np.diff(starts // _BATCH, prepend=-1) > 0]
    for start, stop in pairwise([*starts, len(rest)]):
        batch = rest[start:stop]
        chosen.append(batch[_assign(edges[batch], part)])
    return np.concatenate(chosen)


def _assign(edges: Edges, part: Part) -> np.ndarray:
    """(E,) which edges are in the matching of greatest total IoU."""
    from scipy.optimize import linear_sum_assignment

    people, rows = np.unique(edges.person, return_inverse=True)
    detections, columns = np.unique(edges.detection, return_inverse=True)
    if len(people) * len(detections) > limits.MAX_ASSIGNMENT_CELLS:
        raise InputError(
            f"{part.places[part.true_images[edges.person[-1]]]}: {len(people):,} people and "
            f"{len(detections):,} detections overlap in one chain; "
            f"their product is over the limit of {limits.MAX_ASSIGNMENT_CELLS:,}"
        )
    cost = np.zeros((len(people), len(detections)))
    cost[rows, columns] = -edges.iou
    partner = np.full(len(people), -1)
    assigned_rows, assigned_columns = linear_sum_assignment(cost)
    partner[assigned_rows] = assigned_columns
    return partner[rows] == columns
