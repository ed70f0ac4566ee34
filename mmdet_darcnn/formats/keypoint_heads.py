"""Head boxes estimated from keypoints, for data sets whose heads nobody has published.

Shapes: N people, K keypoints. Lengths are in head heights, crown to chin, from rough adult proportions.
"""

import numpy as np

_NOSE, _EYES, _EARS, _SHOULDERS, _HIPS = [0], [1, 2], [3, 4], [5, 6], [11, 12]
_CROWN, _NECK = 12, 13


def estimate_heads(keypoints: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    """(N, 4) corners, NaN if unknown, from (N, K, 3) x, y and visibility. K is a key of ESTIMATORS."""
    points = np.where(keypoints[..., 2:] > 0, keypoints[..., :2], np.nan)
    centre, half = ESTIMATORS[keypoints.shape[1]](points)
    whole = np.hstack([centre - half, centre + half])
    # The body's box is drawn around all that shows, so it bounds the head better than the keypoints do.
    heads = np.clip(whole, np.tile(bodies[:, :2], 2), np.tile(bodies[:, 2:], 2))
    # A head that is mostly outside it is hidden, or out of the picture.
    shows = (heads[:, 2:] - heads[:, :2]).prod(axis=1) > 0.4 * (2 * half).prod(axis=1)
    return np.where(shows[:, None], heads, np.nan)


def _from_face(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre and half sides, each (N, 2), from COCO's five points of the face and the trunk's size."""
    nose, eyes, ears, shoulders, hips = (_mean(points[:, part]) for part in (_NOSE, _EYES, _EARS, _SHOULDERS, _HIPS))
    face = points[:, :5]
    low, high = np.fmin.reduce(face, axis=1), np.fmax.reduce(face, axis=1)
    # Eyes and ears are halfway up a head. An ear is also halfway from front to back, unless it is the only
    # one that shows of a face turned towards us.
    middle = _mean(np.stack([eyes, ears], axis=1))
    centre = np.where(np.isnan(middle), nose, middle)
    centre = np.where(np.isnan(ears), centre, 0.6 * (low + high) / 2 + 0.4 * ears)
    # Turning only ever shortens a length, so the cue that gives the largest head is the best seen.
    height = np.fmax.reduce(
        [
            _length(points[:, 1] - points[:, 2]) / 0.29,
            _length(points[:, 3] - points[:, 4]) / 0.68,
            _length(nose - ears) / 0.52,
            _length(eyes - ears) / 0.4,
            _length(centre - shoulders) / 0.98,
            _length(points[:, 5] - points[:, 6]) / 1.6,
            _length(shoulders - hips) / 2.3,
        ]
    )
    centre[:, 1] -= 0.04 * height  # hair
    return centre, height[:, None] * (0.43, 0.52)


def _from_crown_and_neck(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for CrowdPose: the box of an ellipse along the line between the two."""
    # Its "head" point is on the scalp, a little below the top of the hair.
    axis = points[:, _NECK] - points[:, _CROWN]
    along, across = 0.56 * axis, 0.45 * axis[:, ::-1]
    return points[:, _CROWN] + 0.42 * axis, np.hypot(along, across)


def _mean(points: np.ndarray) -> np.ndarray:
    """Over the labelled ones of (N, K, 2); NaN where there is none, without `nanmean`'s warning."""
    count = (~np.isnan(points)).sum(axis=1)
    return np.nansum(points, axis=1) / np.where(count, count, np.nan)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[:, 0], vectors[:, 1])


ESTIMATORS = {17: _from_face, 14: _from_crown_and_neck}  # by the number of keypoints
