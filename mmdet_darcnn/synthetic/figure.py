"""One person of random build, pose and dress: about one unit tall, standing on the origin."""

import cmath
from random import Random

import numpy as np

from mmdet_darcnn.synthetic.head import make_head
from mmdet_darcnn.synthetic.shapes import Colour, Shape, ellipse, limb, random_colour, rectangle, shade

_SKINS = ((190, 215, 250), (160, 195, 240), (125, 170, 220), (95, 140, 195), (70, 105, 155), (52, 75, 112))
_THIGH, _SHIN, _UPPER_ARM, _FOREARM = 0.22, 0.21, 0.155, 0.14

# A pose is the angles of a limb's two bones from straight down, outwards positive; then how common it is.
_ARMS = {(0.12, 0.05): 8, (0.25, -0.4): 3, (0.15, -1.7): 2, (0.65, -0.8): 2, (1.2, 2.8): 1, (2.5, 2.9): 0.5}
# Left and right leg, towards the way that the person faces.
_LEGS = {
    ((-0.05, -0.02), (0.05, 0.02)): 5,  # standing
    ((-0.2, -0.12), (0.2, 0.12)): 2,  # astride
    ((-0.15, -0.5), (0.35, 0.1)): 5,  # walking
    ((-0.3, -1.2), (0.8, 0.0)): 1,  # running
    ((1.0, -0.8), (1.5, -0.1)): 0.7,  # crouching
}


def make_figure(rng: Random) -> list[Shape]:
    """Shapes from back to front."""
    skin = shade(rng.choice(_SKINS), rng.uniform(0.92, 1.05))
    top = random_colour(rng)
    bottom = random_colour(rng, rng.choice([(0.55, 0.68), (0, 1)]), (0.05, 0.6), (0.15, 0.65))
    (pose,) = rng.choices(list(_LEGS), list(_LEGS.values()))
    in_profile = abs(pose[0][1]) > 0.3
    build = rng.uniform(0.85, 1.25)
    half_chest = 0.1 * build * (0.78 if in_profile else 1)
    half_hip = half_chest * rng.uniform(0.78, 1)
    lean = cmath.exp(1j * rng.gauss(0.08 if in_profile else 0, 0.05))
    neck = -0.34j * lean  # the hips are at the origin until the end

    outfit = rng.choices(["trousers", "shorts", "skirt", "coat"], [6, 1.5, 1.5, 1.5])[0]
    shapes = _legs(rng, pose, half_hip, build, outfit, bottom, skin, in_profile)
    ground = max(shape.points.imag.max() for shape in shapes)
    long_sleeves = outfit == "coat" or rng.random() < 0.55
    left, right = (
        _arm(rng, neck + (side * half_chest + 0.04j) * lean, side, build, top, skin, long_sleeves) for side in (-1, 1)
    )
    torso = [Shape(limb(neck + 0.01j, neck - 0.05j, 0.028, 0.026), shade(skin, 0.85))]
    torso += [shape._replace(points=shape.points * lean) for shape in _torso(rng, half_chest, half_hip, top)]
    if outfit in ("skirt", "coat"):
        hem = half_hip + rng.uniform(0.02, 0.06) + 1j * rng.uniform(0.14, 0.26)
        skirt = np.array([-half_hip - 0.02j, half_hip - 0.02j, hem, -hem.conjugate()])
        shapes.append(Shape(skirt, top if outfit == "coat" else bottom))
    shapes += [*right, *torso, *left] if in_profile else [*torso, *left, *right]
    shapes += make_head(rng, neck - 0.095j * lean, skin, rng.uniform(0.5, 1) if in_profile else None)

    if rng.random() < 0.5:
        shapes = [shape._replace(points=-shape.points.conj()) for shape in shapes]
    return [shape._replace(points=shape.points - 1j * ground) for shape in shapes]


def _bone(start: complex, angle: float, length: float) -> complex:
    return start + 1j * cmath.rect(length, -angle)


def _legs(
    rng: Random,
    pose: tuple[tuple[float, float], ...],
    half_hip: float,
    build: float,
    outfit: str,
    cloth: Colour,
    skin: Colour,
    in_profile: bool,
) -> list[Shape]:
    shoe = random_colour(rng, saturation=(0, 0.5), value=rng.choice([(0.1, 0.3), (0.1, 0.3), (0.8, 1)]))
    shapes = []
    for side, (thigh, shin) in zip((-1, 1), pose, strict=True):
        hip = side * (half_hip - 0.045 * build) + 0.01j
        knee = _bone(hip, thigh + rng.gauss(0, 0.05), _THIGH)
        ankle = _bone(knee, shin + rng.gauss(0, 0.05), _SHIN)
        toe = ankle + 0.018j + (0.055 * cmath.rect(1, -shin) if in_profile else 0.03 * side)
        light = 0.85 if side < 0 else 1
        bare = outfit in ("shorts", "skirt")
        shapes += [
            Shape(limb(ankle + 0.01j, toe, 0.024, 0.019), shoe),
            Shape(limb(knee, ankle - 0.01j, 0.035 * build, 0.025), shade(skin if bare else cloth, light)),
            Shape(limb(hip, knee, 0.048 * build, 0.037 * build), shade(cloth, light), outlined=bare),
        ]
    return shapes


def _arm(
    rng: Random, shoulder: complex, side: int, build: float, cloth: Colour, skin: Colour, long_sleeve: bool
) -> list[Shape]:
    ((upper, lower),) = rng.choices(list(_ARMS), list(_ARMS.values()))
    elbow = _bone(shoulder, side * (upper + rng.gauss(0, 0.08)), _UPPER_ARM)
    wrist = _bone(elbow, side * (lower + rng.gauss(0, 0.15)), _FOREARM)
    cloth = shade(cloth, 0.88)
    shapes = [
        Shape(limb(shoulder, elbow, 0.032 * build, 0.028 * build), cloth),
        Shape(limb(elbow, wrist, 0.025 * build, 0.02), cloth if long_sleeve else skin),
        Shape(ellipse(wrist + (wrist - elbow) * 0.15, 0.022, 0.025), skin),
    ]
    if abs(lower) < 0.2 and rng.random() < 0.18:
        bag = rectangle(-0.05, 0.04, 0.05, rng.uniform(0.13, 0.18)) + wrist
        shapes.insert(0, Shape(bag, random_colour(rng)))
    return shapes


def _torso(rng: Random, chest: float, hip: float, cloth: Colour) -> list[Shape]:
    side = np.array([0.03 - 0.34j, chest - 0.325j, chest + 0.005 - 0.26j, hip - 0.1j, hip + 0.005 + 0.015j])
    shapes = [
        Shape(np.concatenate([side, -side[::-1].conj(), [-0.31j]]), cloth),
        Shape(np.concatenate([side[1:], side[:0:-1] - 0.035]), shade(cloth, 0.86), outlined=False),
    ]
    trim, pattern = random_colour(rng, value=(0.5, 1)), rng.random()
    if pattern < 0.2:  # stripes
        marks = [rectangle(-hip, y, hip, y + 0.025) for y in (-0.26, -0.19, -0.12, -0.05)]
    elif pattern < 0.45:  # an open jacket
        marks = [rectangle(-0.025, -0.31, 0.025, 0.01)]
    elif pattern < 0.6:  # a print
        marks = [ellipse(-0.2j, 0.04, 0.04)]
    elif pattern < 0.72:  # a strap
        marks = [limb(-0.7 * chest - 0.32j, 0.8 * hip - 0.02j, 0.01, 0.01)]
    else:
        marks = []
    return shapes + [Shape(mark, trim, outlined=False) for mark in marks]
