# Tables 1, 3 and 4: plain NMS on each part. Paper: MR-B 52.30, MR-H 49.98.
_base_ = "darcnn_r50_fpn_crowdhuman.py"

model = dict(test_cfg=dict(rcnn=dict(nms=dict(_delete_=True, type="SeparateNMS", iou_threshold=0.5))))
