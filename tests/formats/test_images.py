import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import annotated_sizes, find_images, image_size, output_name, read_image
from mmdet_darcnn.formats.records import GroundTruth

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)


def truth_of(ids, boxes=(), body="vbox", **fields):
    """The boxes all belong to the first image."""
    boxes = np.array(boxes, float).reshape(-1, 4)
    return GroundTruth(
        ids=list(ids),
        places=[f"a.odgt:{line + 1}" for line in range(len(ids))],
        offsets=np.array([0] + [len(boxes)] * len(ids)),
        boxes={key: boxes if key == body else boxes * np.nan for key in ("vbox", "fbox", "hbox")},
        ignored=np.zeros(len(boxes), bool),
        head_ignored=np.zeros(len(boxes), bool),
        **fields,
    )


def save(path, pixels=PIXELS, orientation=1, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(path, exif=exif, **options)
    return path


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_ids_find_any_extension_case_and_sub_folder(tmp_path):
    paths = touch(tmp_path, "27,a.jpg", "b.v2.PNG", "deep/er/c.JpEg", "x/d.jpg", "y/d.jpg", "e.webp")
    touch(tmp_path, "27,a.txt", ".thumbnails/c.jpg")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    assert find_images(truth_of(["27,a", "b.v2", "c", "x/d", "y\\d", "e.webp"]), tmp_path) == paths


def test_coco_images_are_found_by_file_name(tmp_path):
    paths = touch(tmp_path, "0007.jpg", "0007.png", "7.jpg")
    assert find_images(truth_of(["7"], file_names=["0007.png"]), tmp_path) == [paths[1]]


def test_a_file_beside_its_namesake_in_a_sub_folder_is_found_by_file_name(tmp_path):
    paths = touch(tmp_path, "a.jpg", "more/a.jpg")
    assert find_images(truth_of(["1", "2"], file_names=["a.jpg", "more/a.jpg"]), tmp_path) == paths


def test_missing_images_are_counted_and_the_first_named(tmp_path):
    touch(tmp_path, "0.jpg")
    with pytest.raises(InputError, match=r"(?s)8 of 9 images.*a.odgt:2: no image file for '1'.*and 3 more"):
        find_images(truth_of("012345678"), tmp_path)
    with pytest.raises(InputError, match="no such image folder"):
        find_images(truth_of("0"), tmp_path / "absent")


def test_two_files_for_one_id_are_refused(tmp_path):
    touch(tmp_path, "a.jpg", "sub/a.png")
    with pytest.raises(InputError, match=r"a\.jpg or .*a\.png"):
        find_images(truth_of("a"), tmp_path)


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    outside, _ = touch(tmp_path, "a.jpg", "in/b.jpg")
    with pytest.raises(InputError, match="2 of 2"):
        find_images(truth_of(["../a", str(outside)]), tmp_path / "in")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_and_size_are_what_pillow_displays(tmp_path, suffix, orientation):
    path = save(tmp_path / f"人群 é.{suffix}", orientation=orientation)
    with Image.open(path) as image:
        shown = ImageOps.exif_transpose(image)
    assert image_size(path) == shown.size
    np.testing.assert_allclose(read_image(path), np.array(shown)[..., ::-1].astype(int), atol=2)


@pytest.mark.parametrize(
    ("mode", "suffix", "colour", "bgr"),
    [
        ("L", "jpg", 90, (90, 90, 90)),
        ("1", "bmp", 1, (255, 255, 255)),
        ("LA", "png", (90, 255), (90, 90, 90)),
        ("RGBA", "png", (200, 100, 50, 128), (50, 100, 200)),
        ("P", "png", (200, 100, 50), (50, 100, 200)),
        ("I;16", "png", 90 * 257, (90, 90, 90)),
        ("CMYK", "jpg", (55, 155, 205, 0), (50, 100, 200)),
    ],
)
def test_every_colour_mode_becomes_bgr(tmp_path, mode, suffix, colour, bgr):
    Image.new(mode, (9, 5), colour).save(tmp_path / f"a.{suffix}")
    image = read_image(tmp_path / f"a.{suffix}")
    assert image.dtype == np.uint8
    np.testing.assert_allclose(image, np.full((5, 9, 3), bgr), atol=3)


@pytest.mark.parametrize(
    ("name", "orientation", "min_size", "size"),
    [
        ("a.jpg", 1, (5, 3), (5, 3)),
        ("a.jpg", 1, (5, 4), (10, 6)),
        ("a.jpg", 1, (20, 1), (20, 12)),
        ("a.jpg", 1, (21, 1), (40, 24)),
        ("a.jpg", 1, (99, 99), (40, 24)),
        ("a.jpg", 6, (6, 10), (6, 10)),
        ("a.png", 1, (5, 3), (40, 24)),
    ],
)
def test_reduced_decoding_stays_large_enough(tmp_path, name, orientation, min_size, size):
    assert read_image(save(tmp_path / name, orientation=orientation), min_size).shape[1::-1] == size


@pytest.mark.parametrize(("name", "options"), [("a.jpg", {}), ("a.jpg", {"progressive": True}), ("a.png", {})])
@pytest.mark.parametrize("kept", [0, 0.01, 0.8])
def test_a_truncated_image_is_named(tmp_path, name, options, kept):
    data = save(tmp_path / name, **options).read_bytes()
    (tmp_path / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(InputError, match=name):
        read_image(tmp_path / name)


def png_claiming(path, side):
    data = bytearray(save(path).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    return path


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_pixel_limit_is_above_crowdhuman_and_read_from_the_header(tmp_path):
    assert image_size(png_claiming(tmp_path / "a.png", 10_800)) == (10_800, 10_800)
    for side in (12_300, 60_000):
        with pytest.raises(InputError, match="more than 150,000,000 pixels"):
            read_image(png_claiming(tmp_path / "a.png", side))


@pytest.mark.filterwarnings("ignore")
@given(
    kind=st.sampled_from(["JPEG", "PNG", "BMP", "WEBP", "TIFF"]),
    edits=st.dictionaries(st.integers(0, 260), st.integers(0, 255), min_size=1, max_size=3),
)
def test_damaged_bytes_give_an_image_of_the_stated_size_or_our_error(tmp_path_factory, kind, edits):
    data = bytearray(save(io.BytesIO(), orientation=6, format=kind).getvalue())
    for place, value in edits.items():
        data[place] = value
    path = tmp_path_factory.getbasetemp() / "damaged.jpg"
    path.write_bytes(data)
    try:
        image = read_image(path)
    except InputError:
        return
    assert image.shape == (*image_size(path)[::-1], 3)


def test_boxes_that_fit_only_the_displayed_picture_pass_in_silence(tmp_path, caplog):
    paths = [save(tmp_path / "a.jpg", orientation=6), save(tmp_path / "b.jpg"), *touch(tmp_path, "c.jpg")]
    sizes = annotated_sizes(truth_of("abc", [[2, 2, 24.5, 38]]), paths, "vbox")
    assert sizes.tolist() == [[24, 40], [40, 24], [0, 0]]
    assert not caplog.text


@pytest.mark.parametrize(
    "truth",
    [
        truth_of("a", [[2, 2, 38, 20]]),
        truth_of("a", [[30, 2, 45, 60]], body="fbox"),
        truth_of("a", [[2, 2, 9, 9]], sizes=np.array([[40, 24]])),
    ],
)
def test_boxes_for_the_stored_picture_are_refused(tmp_path, truth):
    with pytest.raises(InputError, match=r"a.odgt:1: .*a.jpg is stored as 40x24 .* remove its EXIF tag"):
        annotated_sizes(truth, [save(tmp_path / "a.jpg", orientation=8)], "fbox")


@pytest.mark.parametrize(("orientation", "box"), [(6, [2, 2, 20, 20]), (6, [2, 2, 99, 99]), (3, [2, 2, 38, 20])])
def test_an_open_case_opens_with_a_warning(tmp_path, caplog, orientation, box):
    annotated_sizes(truth_of("a", [box]), [save(tmp_path / "a.jpg", orientation=orientation)], "vbox")
    assert "a.jpg has an EXIF rotation" in caplog.text


def test_a_stated_size_settles_the_orientation_and_must_be_the_image_s(tmp_path, caplog):
    paths = [save(tmp_path / "a.jpg", orientation=6)]
    annotated_sizes(truth_of("a", [[2, 2, 9, 9]], sizes=np.array([[24, 40]])), paths, "vbox")
    assert not caplog.text
    with pytest.raises(InputError, match="is 24x40, but its annotations are for 48x80"):
        annotated_sizes(truth_of("a", sizes=np.array([[48, 80]])), paths, "vbox")


@given(st.lists(st.text() | st.text("./\\_a~\0"), unique=True))
@example(["", ".", "..", "../a", "/a", "_a", "a/b", "a_b", "a\\b", "𠀀" * 300, "𠀀" * 301, "\ud800"])
def test_output_names_are_distinct_files_of_the_folder(tmp_path_factory, ids):
    folder = tmp_path_factory.mktemp("out")
    for image_id in ids:
        (folder / f"{output_name(image_id)}.jpg").touch()
    assert len([path for path in folder.iterdir() if not path.name.startswith(".")]) == len(ids)


def test_an_ordinary_id_is_its_own_name():
    assert output_name("273271,c9db000d5146c15") == "273271,c9db000d5146c15"
