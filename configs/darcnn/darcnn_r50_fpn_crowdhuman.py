# The paper's model and recipe. The paper reports MR-B 51.79 and MR-H 49.68 for it.
_base_ = [
    "../_base_/models/darcnn_r50_fpn.py",
    "../_base_/datasets/crowdhuman.py",
    "../_base_/schedules/sgd_40e.py",
    "../_base_/runtime.py",
]
