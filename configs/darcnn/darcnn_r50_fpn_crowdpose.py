# Table 6: CrowdPose. Paper, with its own head labels: MR 39.12, and 40.02 on crowded images.
_base_ = [
    "../_base_/models/darcnn_r50_fpn.py",
    "../_base_/datasets/crowdpose.py",
    "../_base_/schedules/sgd_40e.py",
    "../_base_/runtime.py",
]
