# Table 1: linear Soft-NMS. Paper: MR-B 60.05.
_base_ = "faster-rcnn-body_r50_fpn_crowdhuman.py"

model = dict(test_cfg=dict(rcnn=dict(nms=dict(type="soft_nms", method="linear", min_score=0.01))))
