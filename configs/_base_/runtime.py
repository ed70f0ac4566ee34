custom_imports = dict(imports=["mmdet_darcnn.register"])
default_scope = "mmdet"
runner_type = "DoubleAnchorRunner"

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(type="SafeCheckpointHook", interval=1, max_keep_ckpts=3, save_best="vbox/MR"),
    delta_means=dict(type="DeltaMeansHook"),
    divergence=dict(type="DivergenceHook"),
    visualization=dict(type="DetVisualizationHook", draw=False),
)
env_cfg = dict(mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0))
visualizer = dict(type="PairVisualizer", name="visualizer", vis_backends=[dict(type="LocalVisBackend")])
log_processor = dict(
    type="LogProcessor",
    window_size=50,
    by_epoch=True,
    mean_pattern=r".*(loss|time|grad_norm|crossover|rois).*",
    num_digits=3,
)
log_level = "INFO"
load_from = None
resume = False
