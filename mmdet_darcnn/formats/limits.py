"""What the readers and the evaluator refuse, so that no file can take unbounded time or memory."""

MAX_LINE_LENGTH = 32_000_000  # characters; CrowdHuman's fullest image needs about 100,000
MAX_ARRAY_LENGTH = 1_000_000_000  # characters of a file that is one JSON array, which is read whole
MAX_BOXES_PER_IMAGE = 50_000  # entries or detections; CrowdHuman reaches 468 entries
MAX_COORDINATE = 10_000_000  # pixels, either side of 0

# Boxes stacked on one spot make work that grows with the square of the file's size.
MAX_OVERLAPS = 5_000_000  # pairs of a detection and a true box that holds half of it...
MAX_OVERLAPS_PER_BOX = 50  # ...or this many for each box, if that is more
MAX_ASSIGNMENT_CELLS = 100_000_000  # people times detections in one connected group, for JI
