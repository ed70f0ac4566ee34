import numpy as np
import pytest
import torch

from mmdet_darcnn import Detections, Detector
from mmdet_darcnn.cli.main import main
from mmdet_darcnn.weights.checkpoint import read_checkpoint
from tests.tiny import ROOT, tiny_batch


@pytest.mark.parametrize("options", [[], ["--int8"]])
def test_safetensors_are_slim_and_enough_by_themselves(weights, photo, tmp_path, options):
    slim = tmp_path / "slim.safetensors"
    assert main(["export", str(weights), str(slim), *options]) == 0
    original, stored = (read_checkpoint(path).state_dict for path in (weights, slim))
    share = slim.stat().st_size / sum(4 * each.numel() for each in original.values())
    assert share < 0.4 if options else share == pytest.approx(1, rel=0.03)
    for name, value in original.items():
        torch.testing.assert_close(stored[name], value, rtol=0, atol=value.abs().max() / 253 if options else 0)
    found, expected = (Detector(path, min_score=0)(photo) for path in (slim, weights))
    np.testing.assert_allclose(found.scores[:3], expected.scores[:3], atol=0.01 if options else 0)


@pytest.mark.parametrize(("arguments", "message"), [(["a.zip"], "must end in"), (["a.onnx", "--int8"], "is fp32")])
def test_a_bad_output_is_refused(weights, capsys, arguments, message):
    assert main(["export", str(weights), *arguments]) == 1
    assert message in capsys.readouterr().err


BLANK = np.full((40, 50, 3), 115, np.uint8)


def counts_where_onnx_runtime_agrees(weights, images, exported):
    assert main(["export", str(weights), str(exported)]) == 0
    assert bytes(ROOT) not in exported.read_bytes()
    onnxruntime = pytest.importorskip("onnxruntime")  # it has no build for Python 3.15
    session, detector, counts = onnxruntime.InferenceSession(exported), Detector(weights, min_score=0), []
    detector.model.precision, detector.zoom_to = "fp32", None
    for image in images:
        detector.scale = (max(image.shape),) * 2
        expected, names = detector(image), ["bodies", "scores", "heads", "head_scores"]
        found = Detections(*session.run(names, dict(image=image)), expected.size)
        np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)
        # Rounding may swap two pairs of almost one score, so the rest is compared in the order of the boxes.
        found, expected = (each.select(np.argsort(each.bodies @ [1, 3, 9, 27])) for each in (found, expected))
        for name in names:
            tolerance = 1e-4 if "score" in name else 0.02
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=tolerance)
        counts.append(len(expected))
    return counts


def crowd_image(people, size):
    return np.ascontiguousarray(tiny_batch(people, 1, size)["inputs"][0].permute(1, 2, 0))


def test_onnx_runtime_gives_torchs_pairs_at_any_size(weights, tmp_path):
    content = torch.load(weights)
    # A threshold that leaves the blank image empty, and a limit that the dense one reaches.
    threshold = float(Detector(weights, min_score=0, size=50)(BLANK).scores.max()) + 1e-4
    content["meta"]["model"]["test_cfg"]["rcnn"].update(score_thr=threshold, max_per_img=5)
    torch.save(content, tmp_path / "a.pth")
    images = [BLANK, crowd_image(60, (333, 250)), crowd_image(5, (70, 161))]
    assert counts_where_onnx_runtime_agrees(tmp_path / "a.pth", images, tmp_path / "a.onnx")[:2] == [0, 5]


def test_also_for_the_starter_weights(tmp_path):
    images = [BLANK, crowd_image(60, (640, 480))]
    empty, dense = counts_where_onnx_runtime_agrees("starter", images, tmp_path / "a.onnx")
    assert (empty, dense > 30) == (0, True)
