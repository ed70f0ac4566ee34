"""The batch that every contender is given."""

from random import Random

import numpy as np

from mmdet_darcnn.datasets.transforms import LoadPairs, LoadPhoto, PackPairs
from mmdet_darcnn.synthetic.scene import make_scene


def crowd_batch(size: tuple[int, int], people: int, images: int) -> dict[str, list]:
    """Generated crowds with exactly `people` in each image, as a data loader would give them."""
    packed = []
    for seed in range(images):
        rng = Random(seed)
        found: list[dict] = []
        while len(found) < people:  # a scene's head count is random, so take people from as many as needed
            image, entries = make_scene(rng, size, people)
            found += [each for each in entries if each["tag"] == "person" and not each["extra"].get("ignore")]
        boxes = np.array([[each["vbox"], each["hbox"]] for each in found[:people]], np.float32)
        boxes[..., 2:] += boxes[..., :2]
        pairs = np.column_stack([boxes.reshape(-1, 8), np.ones(people, np.float32)])
        results = dict(img=image, pairs=pairs, ignored=np.zeros(people, bool))
        packed.append(PackPairs()(LoadPairs()(LoadPhoto()(results))))
    return {key: [each[key] for each in packed] for key in ("inputs", "data_samples")}
