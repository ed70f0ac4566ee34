# Table 1: the baseline for visible bodies. Paper: MR-B 55.36.
_base_ = [
    "../_base_/models/faster-rcnn_r50_fpn.py",
    "../_base_/datasets/crowdhuman.py",
    "../_base_/schedules/sgd_40e.py",
    "../_base_/runtime.py",
]
