"""Annotation and prediction records for tests, and the way from them through files into memory."""

import json
import random
import tempfile
from pathlib import Path

from mmdet_darcnn.evaluation import evaluate
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.predictions import read_predictions


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def load(annotations, records):
    with tempfile.TemporaryDirectory() as folder:
        truth = read_ground_truth(write_lines(Path(folder, "gt.odgt"), annotations))
        return truth, read_predictions(write_lines(Path(folder, "pred.odgt"), records), truth)


def score(annotations, records, body="vbox"):
    return evaluate(*load(annotations, records), body)


def one_image(entries, detections, width=2000, height=1000):
    """Detections without a score get falling ones."""
    detections = [{"score": 0.99 - index / 1e5} | one for index, one in enumerate(detections)]
    record = {"ID": "a", "width": width, "height": height, "dtboxes": detections}
    return [{"ID": "a", "gtboxes": entries}], [record]


def slot(index, height=40):
    """Boxes that do not touch one another."""
    return [30 * index, 0, 20, height]


def random_case(seed, images=6, grid=None):
    """Small, dense scenes that run over the image's edge, with tied scores.

    On a `grid` of whole pixels IoUs tie and fall on exactly one half, too.
    """
    rng = random.Random(seed)

    def snap(box):
        return [round(value / grid) * grid for value in box] if grid else box

    def near(box):
        x, y, w, h = box
        moves = [rng.gauss(0, 0.12) for _ in range(4)]
        return snap([x + w * moves[0], y + h * moves[1], abs(w + w * moves[2]), abs(h + h * moves[3])])

    def entry():
        x, y, w, h = rng.uniform(-4, 14), rng.uniform(-4, 6), rng.uniform(12, 20), rng.uniform(16, 26)
        made = {"tag": rng.choice(["person"] * 5 + ["mask"]), "vbox": snap([x, y, w, h])}
        made |= {
            "fbox": snap([x, y, w, h * rng.uniform(1, 1.8)]),
            "extra": {"ignore": int(rng.random() < 0.1)},
        }
        if rng.random() < 0.85:
            made |= {"hbox": snap([x + 2, y, 9, 9]), "head_attr": {"ignore": int(rng.random() < 0.15)}}
        return made

    def detection(source):
        made = {"box": near(source["vbox"]), "score": rng.randint(0, 20) / 20, "tag": 1}
        if "hbox" in source:
            made |= {"hbox": near(source["hbox"]), "head_score": rng.randint(0, 20) / 20}
        return made

    annotations, records = [], []
    for index in range(images):
        entries = [entry() for _ in range(rng.randint(0, 5))]
        if index == 0:  # so that every box type can be scored
            entries.append({"tag": "person", "vbox": [1, 1, 9, 9], "fbox": [1, 1, 9, 12], "hbox": [2, 1, 4, 4]})
        sources = [one for one in [*entries, entry()] for _ in range(rng.randint(index == 0, 2))]
        found = [detection(source) for source in rng.sample(sources, len(sources))]
        annotations.append({"ID": f"image {index}", "gtboxes": entries})
        records.append({"ID": f"image {index}", "width": rng.randint(24, 40), "height": 28, "dtboxes": found})
    return annotations, records
