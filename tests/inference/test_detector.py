import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from mmdet_darcnn import Detector
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.inference.pictures import as_picture


@pytest.fixture(scope="module")
def detector(weights):
    return Detector(weights, min_score=0)


def test_paths_arrays_and_pil_images_give_the_same_pairs(detector, weights, photo, tmp_path):
    bgr = cv2.imread(str(photo))
    cv2.imwrite(str(tmp_path / "a.png"), bgr)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(bgr[..., ::-1])).save(tmp_path / "turned.png", exif=exif)
    forms = [str(photo), tmp_path / "turned.png", bgr, bgr.astype(np.uint16) * 257, np.dstack([bgr, bgr[..., 0]])]
    with Image.open(tmp_path / "turned.png") as turned:
        found = detector([*forms, turned])
    found.append(Detector(weights, min_score=0, channel_order="rgb")(bgr[..., ::-1]))
    expected = detector(tmp_path / "a.png")
    assert len(expected)
    for each in found:
        assert each.size == (128, 96)
        np.testing.assert_array_equal(each.bodies, expected.bodies)
        np.testing.assert_array_equal(each.heads, expected.heads)


def test_grey_of_8_and_16_bits(tmp_path):
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16)
    deep = grey.astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / "deep.png"), deep)
    for image in (grey, grey[..., None], deep, Image.fromarray(deep), Image.fromarray(grey), tmp_path / "deep.png"):
        np.testing.assert_array_equal(as_picture(image).pixels, np.dstack([grey] * 3))


def test_boxes_are_in_the_original_pixels(detector, photo):
    small = cv2.imread(str(photo))
    found, expected = detector([small.repeat(4, 0).repeat(4, 1), small])
    assert found.size == (512, 384)
    np.testing.assert_allclose(found.bodies, 4 * expected.bodies)
    np.testing.assert_allclose(found.heads, 4 * expected.heads)


def test_a_jpeg_decoded_at_a_smaller_size_gives_boxes_for_the_whole(detector, photo, tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), cv2.resize(cv2.imread(str(photo)), (1024, 768)))
    found, reduced = detector([tmp_path / "a.jpg", cv2.imread(str(tmp_path / "a.jpg"), cv2.IMREAD_REDUCED_COLOR_8)])
    assert found.size == (1024, 768)
    np.testing.assert_allclose(found.bodies, 8 * reduced.bodies)


def test_size_and_min_score(detector, weights, photo):
    everyone = detector(photo)
    middle = float(np.median(everyone.scores))
    assert 0 < len(Detector(weights, min_score=middle)(photo)) == (everyone.scores > middle).sum()
    larger = cv2.resize(cv2.imread(str(photo)), (256, 192))
    resized = Detector(weights, min_score=0, size=256, device="cpu")
    np.testing.assert_allclose(2 * resized(photo).bodies, resized(larger).bodies)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 3000, 3)])
def test_the_smallest_and_thinnest_images(detector, shape):
    assert detector(np.zeros(shape, np.uint8)).size == shape[1::-1]


@pytest.mark.parametrize("image", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 9), np.uint8), 7])
def test_what_is_no_image_is_refused(detector, image):
    with pytest.raises(InputError, match="array"):
        detector(image)


@pytest.mark.parametrize("option", [dict(tile=8), dict(size=10**6), dict(channel_order="xyz"), dict(device="abacus")])
def test_a_bad_option_is_named(weights, option):
    with pytest.raises(InputError, match=next(iter(option))):
        Detector(weights, **option)
