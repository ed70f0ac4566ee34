import json

import cv2
import numpy as np

from mmdet_darcnn import Detector, evaluation
from mmdet_darcnn.cli.main import main
from mmdet_darcnn.config import load_config
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.predictions import read_predictions
from mmdet_darcnn.inference.description import for_prediction
from mmdet_darcnn.synthetic import write_dataset
from mmdet_darcnn.weights.checkpoint import describe_model, read_checkpoint


def test_the_file_describes_the_model_of_its_config():
    expected = json.loads(json.dumps(describe_model(load_config("darcnn-plus_r18_fpn_starter"))))
    stored = read_checkpoint("starter").meta
    assert for_prediction({key: stored[key] for key in expected}) == for_prediction(expected)


def test_the_closer_look_finds_small_people(tmp_path):
    write_dataset(tmp_path, train=1, val=1, size=(256, 192), people=3, seed=0)
    image = np.full((300, 1000, 3), 114, np.uint8)
    image[:72, :96] = cv2.resize(cv2.imread(str(tmp_path / "Images/val_00000.jpg")), (96, 72))
    assert len(Detector()(image)) > len(Detector(size=384)(image))


def test_on_photographs_that_it_was_not_trained_on(test_data, tmp_path):
    folder = test_data / "samples" / "coco"
    truth = read_ground_truth(folder / "person_keypoints.json")
    photos = [str(folder / "images" / name) for name in truth.file_names]
    assert main(["predict", *photos, "--out", str(tmp_path), "--no-pictures"]) == 0
    assert evaluation.evaluate(truth, read_predictions(tmp_path / "predictions.odgt", truth))["vbox/AP50"] > 40
