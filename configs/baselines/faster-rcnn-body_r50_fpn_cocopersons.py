# Table 6: the baseline on COCOPersons. Paper: MR 39.36, and 58.83 on crowded images.
_base_ = [
    "../_base_/models/faster-rcnn_r50_fpn.py",
    "../_base_/datasets/cocopersons.py",
    "../_base_/schedules/sgd_100k.py",
    "../_base_/runtime.py",
]
