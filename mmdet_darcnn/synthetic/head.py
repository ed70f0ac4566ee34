"""A head with its hair, face and hat, from the front, the side or behind."""

import cmath
from random import Random

import numpy as np

from mmdet_darcnn.synthetic.shapes import Colour, Shape, ellipse, limb, random_colour, shade

_HAIRS = ((28, 26, 30), (30, 38, 55), (35, 60, 100), (40, 80, 160), (100, 180, 215), (190, 190, 195))
_DARK = (35, 30, 35)


def make_head(rng: Random, centre: complex, skin: Colour, turn: float | None) -> list[Shape]:
    """`turn` is how far the face looks to the right, up to 1; None is any way, also away from us."""
    hair = rng.choices(_HAIRS, [4, 4, 3, 1, 2, 1])[0]
    from_behind = turn is None and rng.random() < 0.2
    turn = rng.uniform(-0.6, 0.6) if turn is None else turn
    style = rng.choices(["short", "long", "curly", "bald"], [5, 3, 1, 0.7])[0]

    # The face is 0.8 wide and 1 high on each side of the origin until the end.
    behind = {"long": ellipse(0.1j - 0.15 * turn, 0.98, 1.15), "curly": ellipse(-0.25j, 1.05, 1)}
    shapes = [Shape(behind[style], hair)] if style in behind else []
    shapes.append(Shape(ellipse(0, 0.8, 1), skin))
    if not from_behind:
        shapes += _face(rng, 0.35 * turn, skin)
    if style != "bald" and from_behind:
        shapes.append(Shape(ellipse(-0.15j, 0.86, 0.92), hair))
    elif style != "bald":
        fringe = [0.85 + 0.05j, 0.55 + 0.2 * turn - 0.4j, rng.uniform(-0.4, 0.4) - 0.55j]
        fringe += [-0.55 + 0.3 * turn - 0.3j, -0.75 + 0.2 * turn + 0.2j]
        shapes.append(Shape(np.concatenate([ellipse(-0.1j, 0.88, 1)[12:], fringe]), hair))
    if style != "curly" and rng.random() < 0.18:
        cloth = random_colour(rng)
        shapes.append(Shape(np.append(ellipse(-0.42j, 0.88, 0.75)[12:], 0.88 - 0.42j), cloth))
        shapes.append(Shape(limb(-0.85 - 0.42j, 0.9 + 0.3 * turn - 0.42j, 0.1, 0.1), shade(cloth, 0.75)))
    size = cmath.rect(rng.uniform(0.082, 0.094), rng.gauss(0, 0.08))
    return [Shape(centre + size * shape.points, shape.colour, shape.outlined, True) for shape in shapes]


def _face(rng: Random, middle: float, skin: Colour) -> list[Shape]:
    eye_width, eye_height = (0.24, 0.15) if rng.random() < 0.12 else (0.075, 0.09)  # sunglasses, or eyes
    marks = [(ellipse(middle + x + 0.03j, eye_width, eye_height), _DARK) for x in (-0.29, 0.29)]
    return [
        *(Shape(points, colour, outlined=False) for points, colour in marks),
        Shape(ellipse(1.25 * middle + 0.3j, 0.07, 0.06), shade(skin, 0.82), outlined=False),
        Shape(ellipse(middle + 0.55j, 0.22, rng.uniform(0.03, 0.13))[:13], shade(skin, 0.55), outlined=False),
    ]
