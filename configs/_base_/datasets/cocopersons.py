# Heads are estimated from the keypoints, unless the annotations bring their own (docs/data.md).
_base_ = "crowdhuman.py"

data_root = "data/coco"
_place = dict(data_root=data_root, source="https://cocodataset.org")

train_dataloader = dict(
    dataset=dict(**_place, ann_file="annotations/person_keypoints_train2017.json", data_prefix=dict(img="train2017"))
)
val_dataloader = dict(
    dataset=dict(**_place, ann_file="annotations/person_keypoints_val2017.json", data_prefix=dict(img="val2017"))
)
test_dataloader = val_dataloader
