# Table 6: COCOPersons. Paper, with its own head labels: MR 37.97, and 55.01 on crowded images.
_base_ = [
    "../_base_/models/darcnn_r50_fpn.py",
    "../_base_/datasets/cocopersons.py",
    "../_base_/schedules/sgd_100k.py",
    "../_base_/runtime.py",
]
