# Heads are estimated from the keypoints, unless the annotations bring their own (docs/data.md).
_base_ = "crowdhuman.py"

data_root = "data/crowdpose"
_place = dict(data_root=data_root, source="https://github.com/jeffffffli/CrowdPose")

train_dataloader = dict(
    dataset=dict(**_place, ann_file="annotations/crowdpose_train.json", data_prefix=dict(img="images"))
)
val_dataloader = dict(dataset=dict(**_place, ann_file="annotations/crowdpose_val.json", data_prefix=dict(img="images")))
test_dataloader = val_dataloader
