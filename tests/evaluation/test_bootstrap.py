import numpy as np
import pytest

from mmdet_darcnn.evaluation import Curve, miss_rate_difference
from mmdet_darcnn.evaluation.bootstrap import fppi_difference


def random_curve(seed, people, false_positives):
    random = np.random.default_rng(seed)
    hit_images = np.repeat(np.arange(len(people)), random.binomial(people, 0.8))
    images = np.concatenate([hit_images, random.integers(len(people), size=false_positives)])
    hits = np.arange(len(images)) < len(hit_images)
    order = np.argsort(random.normal(-1.5 * hits))
    return Curve(hits[order], images[order], people)


def repeated(curve, weights):
    """The curve of a data set that really holds each image `weights[i]` times."""
    copies = weights[curve.images]
    return Curve(curve.hits.repeat(copies), curve.images.repeat(copies), curve.people.repeat(weights))


@pytest.mark.parametrize(("images", "false_positives"), [(30, 0), (30, 10), (30, 200), (3, 30)])
def test_equals_scoring_each_draw_in_full(images, false_positives):
    people = np.arange(images) % 7 + 5
    first, second = (random_curve(seed, people, false_positives) for seed in (1, 2))
    # Draws without image 0 have to look far down this curve for their false positives.
    second.images[np.flatnonzero(~second.hits)[: 2 * images - 1]] = 0
    random = np.random.default_rng(5)
    draws = [np.bincount(random.integers(images, size=images), minlength=images) for _ in range(200)]
    differences = [
        100 * (repeated(second, draw).log_average_miss_rate() - repeated(first, draw).log_average_miss_rate())
        for draw in [np.ones(images, int), *draws]
    ]
    ours = miss_rate_difference(first, second, resamples=200, seed=5)
    assert ours.value == pytest.approx(differences[0])
    assert [ours.low, ours.high] == pytest.approx(np.percentile(differences[1:], [2.5, 97.5]))


def test_draws_are_paired_and_never_empty():
    curve = random_curve(0, np.array([0, 0, 0, 4, 9]), 6)
    assert str(miss_rate_difference(curve, curve, resamples=50)) == "+0.00 (95% interval +0.00 to +0.00)"


def test_fppi_difference_by_hand():
    """Each of two images has one person. The second detector puts a false positive first, in image 0."""
    first = Curve(np.array([True, True]), np.array([0, 1]), np.array([1, 1]))
    second = Curve(np.array([False, True, True]), np.array([0, 0, 1]), first.people)
    gap = fppi_difference(first, second, 0.5, resamples=200)
    assert (gap.value, gap.low, gap.high) == (0.5, 0, 1)  # image 0 is drawn once, never or twice
    blind_to_image_1 = Curve(np.array([True]), np.array([0]), first.people)
    assert fppi_difference(first, blind_to_image_1, 0.5, resamples=200) is None


def test_curves_of_different_annotations_are_refused():
    with pytest.raises(ValueError, match="same annotations"):
        miss_rate_difference(random_curve(0, np.array([1, 2]), 1), random_curve(0, np.array([2, 2]), 1))
