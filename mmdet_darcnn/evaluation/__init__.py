"""CrowdHuman's figures and COCO's AP50 for bodies, heads and pairs. Nothing here imports torch."""

from mmdet_darcnn.evaluation.bootstrap import Difference, miss_rate_difference
from mmdet_darcnn.evaluation.curves import Curve
from mmdet_darcnn.evaluation.figures import Evaluation, evaluate, miss_rate_curve
from mmdet_darcnn.evaluation.plot import plot_miss_rates
from mmdet_darcnn.evaluation.subsets import annotated_types, crowded_images, default_body
from mmdet_darcnn.evaluation.table import format_table

__all__ = [
    "Curve",
    "Difference",
    "Evaluation",
    "annotated_types",
    "crowded_images",
    "default_body",
    "evaluate",
    "format_table",
    "miss_rate_curve",
    "miss_rate_difference",
    "plot_miss_rates",
]
