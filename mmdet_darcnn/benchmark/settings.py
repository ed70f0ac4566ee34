"""What the benchmark runs."""

from dataclasses import dataclass

# People an image for each piece of work: CrowdHuman's mean, and its most.
PEOPLE = {"predict": 23, "train": 23, "train_dense": 468}


@dataclass(frozen=True)
class Settings:
    size: tuple[int, int] = (1216, 800)  # width and height
    repeats: int = 3
    batch_size: int | None = None  # 1 on a CPU, 2 on a GPU
    compile: bool = False
    extra_rows: bool = True
