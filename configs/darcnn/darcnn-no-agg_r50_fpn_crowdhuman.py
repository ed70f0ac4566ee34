# Table 3 without aggregation, which is Table 2's crossover. Paper: MR-B 52.75, MR-H 50.12.
_base_ = "darcnn-nms_r50_fpn_crowdhuman.py"

model = dict(roi_head=dict(bbox_head=dict(aggregation="none")))
