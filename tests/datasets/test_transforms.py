import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmdet.datasets.transforms import RandomAffine, RandomCrop, RandomFlip, Resize
from mmdet.structures.bbox import HorizontalBoxes

from mmdet_darcnn.baselines.parts import PackParts
from mmdet_darcnn.datasets.transforms import LoadPairs, LoadPhoto, PackPairs, decode_no_larger_than_needed
from mmdet_darcnn.structures.paired_boxes import PairedBoxes

PERSON = [60, 30, 120, 140, 80, 30, 104, 60, 1]


def painted(scale=1):
    """A body in the blue channel and its head in the red one."""
    image, (x1, y1, x2, y2, *head, _) = np.zeros((160 * scale, 200 * scale, 3), np.uint8), np.multiply(PERSON, scale)
    image[y1:y2, x1:x2, 0] = image[head[1] : head[3], head[0] : head[2], 2] = 255
    return dict(img=image, pairs=np.float32([[x1, y1, x2, y2, *head, 1]]), ignored=np.zeros(1, bool))


def run(results, *steps, pack=None):
    for step in (LoadPhoto(), LoadPairs(), *steps, pack or PackPairs()):
        results = step(results)
    return results["inputs"], results["data_samples"]


def box_of_pixels(channel):
    y, x = torch.where(channel > 127)
    return torch.stack([x.min(), y.min(), x.max() + 1, y.max() + 1]).tolist() if len(x) else None


@given(st.integers(0, 10**6), st.permutations(range(3)), st.integers(150, 400))
def test_heads_and_bodies_stay_on_their_pixels(seed, order, side):
    np.random.seed(seed)
    steps = [
        Resize(scale=(side, side), keep_ratio=True),
        RandomFlip(prob=0.9, direction=["horizontal", "vertical", "diagonal"]),
        RandomCrop((90, 90), allow_negative_crop=True),
    ]
    image, sample = run(painted(), *(steps[index] for index in order))
    people = sample.gt_instances
    for channel, boxes in ((0, people.bboxes), (2, people.head_bboxes)):
        if (pixels := box_of_pixels(image[channel])) is not None and len(boxes):
            assert boxes[0].tolist() == pytest.approx(pixels, abs=2.5)
        else:  # cropped away, or to a sliver that rounding may have lost
            assert pixels is None or min(pixels[2] - pixels[0], pixels[3] - pixels[1]) <= 1
            assert not len(boxes) or (boxes[0, 2:] - boxes[0, :2]).min() < 2


def test_an_affine_warp_moves_both_parts():
    np.random.seed(0)
    image, sample = run(painted(), RandomAffine(scaling_ratio_range=(0.7, 0.8), border_val=(0, 0, 0)))
    assert sample.gt_instances.head_bboxes[0].tolist() == pytest.approx(box_of_pixels(image[2]), abs=2)


def test_the_box_type_answers_for_its_body_and_leaves_a_missing_head_missing():
    paired, plain = (
        PairedBoxes([PERSON, [0, 0, 50, 90.0, 0, 0, 0, 0, 0]]),
        HorizontalBoxes([PERSON[:4], [0, 0, 50, 90.0]]),
    )
    for boxes in (paired, plain):
        boxes.rotate_((10, 10), 30)
        boxes.resize_((2, 0.5))
    for name in ("centers", "areas", "widths", "heights"):
        assert torch.equal(getattr(paired, name), getattr(plain, name))
    assert torch.equal(paired.find_inside_points(plain.centers), plain.find_inside_points(plain.centers))
    assert torch.equal(PairedBoxes.overlaps(paired, plain), HorizontalBoxes.overlaps(plain, plain))
    assert paired.head_usable.tolist() == [True, False]


def test_a_large_jpeg_is_decoded_small_and_its_boxes_follow(tmp_path):
    results = painted(scale=10)
    cv2.imwrite(str(tmp_path / "big.jpg"), results.pop("img")[:-3, :-1])
    results["img_path"] = str(tmp_path / "big.jpg")
    steps = [LoadPhoto(), LoadPairs(), Resize(scale=(400, 400), keep_ratio=True), PackPairs()]
    decode_no_larger_than_needed(steps)
    assert steps[0](dict(results))["img"].shape == (400, 500, 3)
    for step in steps:
        results = step(results)
    sample = results["data_samples"]
    assert sample.ori_shape == (1597, 1999)
    assert sample.scale_factor == pytest.approx((0.2, 0.2), abs=1e-3)
    assert sample.gt_instances.head_bboxes[0].tolist() == pytest.approx(box_of_pixels(results["inputs"][2]), abs=1)


@pytest.mark.parametrize(
    ("parts", "boxes", "labels"),
    [(["head"], [PERSON[4:8]], [0]), (["body", "head"], [PERSON[:4], PERSON[4:8]], [0, 1])],
)
def test_parts_become_classes(parts, boxes, labels):
    people = run(painted(), pack=PackParts(parts))[1].gt_instances
    assert (people.bboxes.tolist(), people.labels.tolist()) == (boxes, labels)
