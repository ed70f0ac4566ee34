"""The protocol in plain loops over the files' own records: slow, and sharing no code with the package."""

import math


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def shared(a, b):
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)


def iou(a, b):
    return shared(a, b) / (area(a) + area(b) - shared(a, b) + 1e-6)


def in_region(box, regions):
    return any(shared(box, region) / (area(box) + 1e-6) > 0.5 for region in regions)


def clipped(box, record):
    x, y, w, h = box
    width, height = record["width"], record["height"]
    ends = (width - 1, height - 1, width, height)
    return [min(max(value, 0), end) for value, end in zip((x, y, x + w, y + h), ends, strict=True)]


def is_ignored(entry, box_type):
    body = entry["tag"] != "person" or entry.get("extra", {}).get("ignore")
    return bool(body or (box_type == "hbox" and entry.get("head_attr", {}).get("ignore")))


def unpack(annotation, record, box_type):
    box, score = ("hbox", "head_score") if box_type == "hbox" else ("box", "score")
    people, regions = [], []
    for entry in annotation["gtboxes"]:
        if box_type in entry:
            (regions if is_ignored(entry, box_type) else people).append(clipped(entry[box_type], record))
    found = [(one[score], clipped(one[box], record)) for one in record["dtboxes"] if box in one]
    return people, regions, sorted(found, key=lambda one: -one[0])


def read_curve(points, people, images):
    hits = misses = 0
    curve = []
    for _, hit in sorted(points, key=lambda point: -point[0]):
        hits, misses = hits + hit, misses + (not hit)
        curve.append((misses / images, hits / people, hits / (hits + misses)))
    if not curve:
        return {"MR": 100, "AP": 0, "recall": 0}
    references = (0.01, 0.0178, 0.0316, 0.0562, 0.1, 0.1778, 0.3162, 0.5623, 1)
    rates = [1 - next((point for point in curve if point[0] >= at), curve[-1])[1] for at in references]
    trapezoids = [(curve[i][1] - curve[i - 1][1]) * (curve[i][2] + curve[i - 1][2]) / 2 for i in range(1, len(curve))]
    figures = {
        "MR": 100 * math.exp(sum(map(math.log, rates)) / 9) if all(rates) else 0,
        "AP": 100 * sum(trapezoids),
        "recall": 100 * curve[-1][1],
    }
    for at in (0.2, 0.4, 0.6, 0.8):
        if curve[-1][1] >= at:
            figures[f"FPPI@{at}"] = next(point[0] for point in curve if point[1] >= at)
    return figures


def box_figures(annotations, records, box_type):
    points, total = [], 0
    for annotation, record in zip(annotations, records, strict=True):
        free, regions, found = unpack(annotation, record, box_type)
        total += len(free)
        for score, box in found:
            best = max(free, key=lambda person, box=box: iou(box, person), default=None)
            if best and iou(box, best) > 0.5:
                free.remove(best)
                points.append((score, True))
            elif not in_region(box, regions):
                points.append((score, False))
    return read_curve(points, total, len(annotations)) if total else {}


def pair_figures(annotations, records, body):
    points, total = [], 0
    for annotation, record in zip(annotations, records, strict=True):
        _, regions, _ = unpack(annotation, record, body)
        free, headless = [], []
        for entry in annotation["gtboxes"]:
            if body in entry and not is_ignored(entry, body):
                if "hbox" in entry and not is_ignored(entry, "hbox"):
                    free.append((clipped(entry[body], record), clipped(entry["hbox"], record)))
                else:
                    headless.append(clipped(entry[body], record))
        total += len(free)
        for one in sorted(record["dtboxes"], key=lambda one: -one["score"]):
            if "hbox" not in one:
                continue
            box, head = clipped(one["box"], record), clipped(one["hbox"], record)
            means = {
                index: iou(box, true_box) + iou(head, true_head)
                for index, (true_box, true_head) in enumerate(free)
                if iou(box, true_box) > 0.5 and iou(head, true_head) > 0.5
            }
            if means:
                free.pop(max(means, key=means.get))
                points.append((one["score"], True))
            elif not in_region(box, regions) and not any(iou(box, other) > 0.5 for other in headless):
                points.append((one["score"], False))
    return read_curve(points, total, len(annotations)) if total else {}


def heaviest_matching(people, boxes):
    """Tries every matching. Gives the total IoU and {detection: person}."""
    best = (0, {})

    def extend(person, weight, taken):
        nonlocal best
        if person == len(people):
            best = max(best, (weight, taken), key=lambda option: option[0])
            return
        extend(person + 1, weight, taken)
        for index, box in enumerate(boxes):
            if index not in taken and iou(box, people[person]) > 0.5:
                extend(person + 1, weight + iou(box, people[person]), taken | {index: person})

    extend(0, 0, {})
    return best


def jaccard(annotations, records, box_type):
    averages = [0]
    for tenths in range(10):
        scores = []
        for annotation, record in zip(annotations, records, strict=True):
            people, regions, found = unpack(annotation, record, box_type)
            boxes = [box for score, box in found if score > tenths / 10]
            _, pairs = heaviest_matching(people, boxes)
            n = sum(i in pairs or not in_region(box, regions) for i, box in enumerate(boxes))
            m = sum(i in pairs.values() or not in_region(box, regions) for i, box in enumerate(people))
            if m or n:
                scores.append(len(pairs) / (m + n - len(pairs) + 1e-6))
        if scores:
            averages.append(100 * sum(scores) / len(scores))
    return max(averages)


def is_crowded(annotation):
    bodies = [entry["vbox"] for entry in annotation["gtboxes"] if not is_ignored(entry, "vbox")]
    corners = [(x, y, x + w, y + h) for x, y, w, h in bodies]
    return any(iou(a, b) > 0.5 for i, a in enumerate(corners) for b in corners[:i])
