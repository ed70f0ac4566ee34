# Table 6: the baseline on CrowdPose. Paper: MR 40.71, and 44.26 on crowded images.
_base_ = [
    "../_base_/models/faster-rcnn_r50_fpn.py",
    "../_base_/datasets/crowdpose.py",
    "../_base_/schedules/sgd_40e.py",
    "../_base_/runtime.py",
]
