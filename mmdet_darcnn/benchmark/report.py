"""The benchmark's result as text."""

from typing import Any

LABELS = {
    "ours": "Double Anchor R-CNN",
    "ours_fp32": "  the same in fp32",
    "plus": "the plus model",
    "stock": "mmdet Faster R-CNN",
    "stock_autocast": "  the same under autocast",
    "crowddet": "mmdet CrowdDet",
}


def format_report(result: dict[str, Any]) -> str:
    about, seconds = result["hardware"], result["seconds"]
    width, height = result["settings"]["size"]
    lines = [
        f"{about['device']}, torch {about['torch']}; ours in {result['precision']}, stock in fp32",
        f"{height}x{width}, {about['images_a_step']} image(s) a step; median seconds",
        "",
        f"{'':28}" + "".join(f"{work:>13}" for work in seconds),
    ]
    for name in filter(seconds["predict"].__contains__, LABELS):
        lines.append(f"{LABELS[name]:28}" + "".join(f"{seconds[work][name]:13.3f}" for work in seconds))
    lines += [
        "",
        "Stock over ours:",
        *(f"  {key:20}{ratio:6.2f}" for key, ratio in result["ratios"].items()),
        "",
    ]
    for name, peak in result["train_dense_peak_bytes"].items():
        load = result["load"][name]
        lines.append(
            f"{LABELS[name]}: train_dense peaks at {peak / 1e9:.2f} GB; predict scores {load['rois']:.0f} RoIs, "
            f"of which {load['above_threshold']:.0f} enter NMS"
        )
        for work, shares in result["stages"].items():
            lines.append(f"  {work}: " + ", ".join(f"{stage} {share:.0%}" for stage, share in shares[name].items()))
    return "\n".join(lines)
