"""Coloured polygons, of which everything in a scene is made. Points are complex: x + yj, y downwards."""

import colorsys
from random import Random
from typing import NamedTuple

import numpy as np

Colour = tuple[float, ...]  # BGR, 0 to 255

_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_CAP = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 6))


class Shape(NamedTuple):
    points: np.ndarray
    colour: Colour
    outlined: bool = True
    is_head: bool = False


def ellipse(centre: complex, half_width: float, half_height: float) -> np.ndarray:
    """24 points, clockwise on the screen from the rightmost: `[12:]` is the upper half."""
    return centre + half_width * _CIRCLE.real + 1j * half_height * _CIRCLE.imag


def limb(start: complex, end: complex, start_radius: float, end_radius: float) -> np.ndarray:
    """A tapering bar with round ends."""
    cap = _CAP * ((end - start) / abs(end - start))
    return np.concatenate([start - start_radius * cap, end + end_radius * cap])


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([left + 1j * top, right + 1j * top, right + 1j * bottom, left + 1j * bottom])


def random_colour(
    rng: Random,
    hue: tuple[float, float] = (0, 1),
    saturation: tuple[float, float] = (0.1, 0.8),
    value: tuple[float, float] = (0.3, 0.95),
) -> Colour:
    rgb = colorsys.hsv_to_rgb(rng.uniform(*hue) % 1, rng.uniform(*saturation), rng.uniform(*value))
    return tuple(255 * channel for channel in reversed(rgb))


def shade(colour: Colour, factor: float) -> Colour:
    return tuple(min(255, channel * factor) for channel in colour)
