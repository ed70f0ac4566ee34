# Table 4: lambda 0.6. Paper: MR-B 52.06.
_base_ = "darcnn_r50_fpn_crowdhuman.py"

model = dict(test_cfg=dict(rcnn=dict(nms=dict(body_weight=0.6))))
