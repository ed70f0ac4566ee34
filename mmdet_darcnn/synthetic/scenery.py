"""All that is not a person: the backdrop, and props that hide people or look like parts of them."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from mmdet_darcnn.synthetic.canvas import OVERSAMPLING
from mmdet_darcnn.synthetic.shapes import Colour, Shape, ellipse, limb, random_colour, rectangle, shade


def make_prop(rng: Random) -> list[Shape]:
    """Street furniture on the origin, in units of a person's height. Some has a head's size and shape."""
    colour, metal = random_colour(rng), random_colour(rng, saturation=(0, 0.2), value=(0.2, 0.5))
    kind = rng.choice(["lamp", "sign", "balloon", "bin", "bush", "board"])
    if kind in ("lamp", "sign", "balloon"):
        height = rng.uniform(*{"lamp": (1.2, 1.5), "sign": (0.8, 1.2), "balloon": (0.7, 1.2)}[kind])
        radius = 0.003 if kind == "balloon" else 0.014
        top = rectangle(-0.13, -0.09, 0.13, 0.09) if kind == "sign" else ellipse(0, 0.075, 0.085)
        mark = rectangle(-0.09, -0.015, 0.09, 0.015) if kind == "sign" else ellipse(-0.025 - 0.03j, 0.015, 0.02)
        return [
            Shape(limb(0, -1j * height, 1.4 * radius, radius), metal),
            Shape(top - 1j * height, (190, 235, 250) if kind == "lamp" else colour),
            Shape(mark - 1j * height, (245, 245, 245), outlined=False),
        ]
    if kind == "bin":
        return [
            Shape(np.array([-0.1, 0.1, 0.125 - 0.42j, -0.125 - 0.42j]), shade(colour, 0.7)),
            Shape(limb(-0.12 - 0.43j, 0.12 - 0.43j, 0.025, 0.025), metal),
        ]
    half = rng.uniform(0.16, 0.3)
    if kind == "bush":
        leaves = [
            Shape(ellipse(x - 1j * rng.uniform(0.24, 0.36), 0.12, 0.13), _green(rng))
            for x in np.linspace(0.07 - half, half - 0.07, 4)
        ]
        return [*leaves, Shape(rectangle(-half, -0.2, half, 0), shade(metal, 1.6))]
    return [
        *(Shape(limb(x, x - 0.3j, 0.012, 0.012), metal) for x in (0.03 - half, half - 0.03)),
        Shape(rectangle(-half, -0.52, half, -0.14), colour),
        *(
            Shape(rectangle(0.04 - half, y, half * rng.uniform(0, 0.8), y + 0.03), (240, 240, 240), False)
            for y in (-0.45, -0.36, -0.27)
        ),
    ]


def make_backdrop(
    rng: Random, size: tuple[int, int], horizon: float, shadows: Sequence[tuple[complex, float]]
) -> np.ndarray:
    """Sky, houses, trees and paving, oversampled. A shadow is where someone stands, and their height."""
    width, height = size
    sky = random_colour(rng, (0.53, 0.62), (0.1, 0.5), (0.8, 1))
    ground = random_colour(rng, rng.choice([(0.05, 0.14), (0.05, 0.14), (0.2, 0.65)]), (0.03, 0.3), (0.5, 0.8))
    rows = np.arange(height * OVERSAMPLING) / OVERSAMPLING
    stops = [0, horizon, horizon + 0.01, height]
    ramp = zip(sky, (240, 240, 238), shade(ground, 1.08), shade(ground, 0.85), strict=True)
    column = np.stack([np.interp(rows, stops, channel) for channel in ramp], axis=1).astype(np.uint8)
    image = cv2.repeat(column[:, None], 1, width * OVERSAMPLING)

    shapes = _paving(rng, size, horizon, shade(ground, 0.8)) + _skyline(rng, size, horizon)
    shapes += [Shape(ellipse(foot, 0.2 * tall, 0.035 * tall), shade(ground, 0.68)) for foot, tall in shadows]
    for shape in shapes:
        corners = (shape.points * OVERSAMPLING).view(np.float64).reshape(-1, 2).astype(np.int32)
        cv2.fillConvexPoly(image, corners, shape.colour)
    return image


def _green(rng: Random) -> Colour:
    return random_colour(rng, (0.2, 0.36), (0.4, 0.7), (0.35, 0.65))


def _paving(rng: Random, size: tuple[int, int], horizon: float, colour: Colour) -> list[Shape]:
    width, height = size
    middle, step = rng.uniform(0.2, 0.8) * width, rng.uniform(0.2, 0.4) * width
    lines = [[middle + 0.25 * k * step + 1j * horizon, middle + k * step + 1j * height] for k in range(-12, 13)]
    depths = [horizon + (height - horizon) * (k / 7.3) ** 1.8 for k in range(1, 8)]
    lines += [[1j * y, width + 1j * y] for y in depths]
    return [Shape(np.array(line), colour) for line in lines]


def _skyline(rng: Random, size: tuple[int, int], horizon: float) -> list[Shape]:
    width, unit = size[0], max(size[1], size[0] / 4)
    shapes = []
    left = -rng.uniform(0, 0.2) * unit
    while left < width:
        right, roof = left + rng.uniform(0.16, 0.36) * unit, horizon - rng.uniform(0.12, 0.42) * unit
        wall = random_colour(rng, (-0.05, 0.16), (0.05, 0.4), (0.55, 0.92))
        glass = random_colour(rng, (0.53, 0.62), (0.15, 0.4), (0.35, 0.7))
        shapes.append(Shape(rectangle(left, roof, right, horizon), wall))
        shapes.append(Shape(rectangle(left, roof, right, roof + 0.012 * unit), shade(wall, 0.7)))
        columns, storey = rng.randint(2, 4), rng.uniform(0.06, 0.085) * unit
        pitch = (right - left) / columns
        window = rectangle(0.25 * pitch, 0.35 * storey, 0.75 * pitch, 0.95 * storey) + left + 1j * roof
        for row in range(int((horizon - roof) / storey)):
            shapes += [Shape(window + k * pitch + 1j * row * storey, glass) for k in range(columns)]
        left = right + rng.choice([0, 0, 0.08]) * unit
    for _ in range(rng.randint(0, round(3 * width / unit))):
        foot, tall = rng.uniform(0, width) + 1j * (horizon + 0.015 * unit), rng.uniform(0.12, 0.2) * unit
        shapes.append(Shape(limb(foot, foot - 0.7j * tall, 0.04 * tall, 0.03 * tall), (50, 70, 95)))
        for offset in (-0.2 - 0.65j, 0.2 - 0.68j, -0.9j):
            shapes.append(Shape(ellipse(foot + offset * tall, 0.28 * tall, 0.26 * tall), _green(rng)))
    return shapes
