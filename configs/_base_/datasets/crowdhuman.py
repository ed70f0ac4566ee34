data_root = "data/crowdhuman"

_resize = dict(type="Resize", scale=(1400, 800), keep_ratio=True)
_dataset = dict(
    type="PairedPeopleDataset",
    data_root=data_root,
    data_prefix=dict(img="Images"),
    body="vbox",
    source="https://www.crowdhuman.org/download.html",
)

train_dataloader = dict(
    batch_size=2,
    num_workers=4,
    pin_memory=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    batch_sampler=dict(type="LikeShapeBatchSampler"),
    dataset=dict(
        **_dataset,
        ann_file="annotation_train.odgt",
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadPairs"),
            _resize,
            dict(type="RandomFlip", prob=0.5),
            dict(type="PackPairs"),
        ],
    ),
)
# One image at a time: padding to a neighbour's size would make results depend on the order of the images.
val_dataloader = dict(
    batch_size=1,
    num_workers=4,
    pin_memory=True,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        **_dataset,
        ann_file="annotation_val.odgt",
        test_mode=True,
        pipeline=[dict(type="LoadImageFromFile"), _resize, dict(type="PackPairs")],
    ),
)
test_dataloader = val_dataloader
val_evaluator = dict(type="MissRateMetric")
test_evaluator = val_evaluator
