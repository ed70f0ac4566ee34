# Table 3: spatial aggregation. Paper: MR-B 52.90, MR-H 52.70.
_base_ = "darcnn-nms_r50_fpn_crowdhuman.py"

model = dict(roi_head=dict(bbox_head=dict(aggregation="spatial")))
