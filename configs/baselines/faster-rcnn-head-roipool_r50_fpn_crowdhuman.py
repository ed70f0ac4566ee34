# Table 1: RoI pooling in place of RoIAlign. Paper: MR-H 52.06.
_base_ = "faster-rcnn-head_r50_fpn_crowdhuman.py"

model = dict(
    roi_head=dict(
        bbox_roi_extractor=dict(
            _delete_=True,
            type="RoIPoolExtractor",
            output_size=7,
            out_channels=256,
            featmap_strides=[4, 8, 16, 32],
        )
    )
)
