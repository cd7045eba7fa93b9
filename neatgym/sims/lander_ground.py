"""Where the lander meets the ground: terrain, sprung legs, friction and crashes.

The craft is one rigid body. Each leg is massless and hinged at the hull's origin, where a motor
holds it against a stop. Past the motor's torque the leg folds up, and it then unfolds slowly.
Lengths are in metres, and the right leg (side +1) is Gymnasium's first.
"""

import math
from typing import Any

import numpy as np

TIME_STEP = 0.02
MASS, INERTIA = 4.95889, 0.91215  # of hull and legs together, about their centre of mass
CENTRE = 0.0888  # height of that centre above the hull's origin
PAD = 10 / 3
FOOT_OUT, FOOT_DOWN = 0.860, 0.610  # inner corner of an unfolded foot, from the hinge
SOLE_OUT, SOLE_UP = 0.125, 0.046  # from there to its outer corner
LEG_IMPULSE, LEG_SPEED, MAX_FOLD = 40 * TIME_STEP, 0.3, 0.5
FRICTION = math.sqrt(0.1 * 0.2)
# Box2D's gaps: shapes touch within the first, settle at the second, and are caught in mid-step
# at the third.
TOUCHING, RESTING, CAUGHT = 0.02, 0.015, 0.00625


def terrain(rng: Any) -> tuple:
    """Eleven heights, 2 m apart. Each is a third of three random ones, but the pad is level."""
    a, b, c = _height(rng), _height(rng), _height(rng)
    _ = _height(rng), _height(rng), _height(rng), _height(rng), _height(rng)  # under the pad
    w, x, y, z = _height(rng), _height(rng), _height(rng), _height(rng)
    p = 0.33 * PAD
    left = z + a + b, a + b + c, b + c + p, c + 2 * p
    return left + (3 * p, 3 * p, 3 * p) + (2 * p + w, p + w + x, w + x + y, x + y + z)


def _height(rng: Any) -> float:
    return 0.33 * rng.uniform(0.0, 2 * PAD)


def _pick(heights: tuple, k: float) -> float:
    h = heights
    low = (h[0] if k < 1 else h[1]) if k < 2 else (h[2] if k < 3 else h[3])
    high = (h[7] if k < 8 else h[8]) if k < 9 else (h[9] if k < 10 else h[10])
    return low if k < 4 else (h[5] if k < 7 else high)


def nearby(heights: tuple, x: float) -> tuple:
    """The nearest corner of the terrain, and the slopes to its left and right."""
    k = np.rint(0.5 * x)
    height = _pick(heights, k)
    return (
        2 * k,
        height,
        0.5 * (height - _pick(heights, k - 1)),
        0.5 * (_pick(heights, k + 1) - height),
    )


def _clearance(ground: tuple, x: float, y: float) -> tuple:
    """How far a point is above the ground, measured upright, and the slope beneath it."""
    corner_x, corner_y, left, right = ground
    slope = left if x < corner_x else right
    return y - corner_y - slope * (x - corner_x), slope


def hull_gap(ground: tuple, pose: tuple) -> float:
    """The least clearance of the hull's corners, and of its belly over a peak."""
    x, y, sine, cosine = pose
    wide, narrow, low = 17 / 30, 14 / 30, 1 / 3
    belly_x, belly_y, roof_x, roof_y = (
        x + low * sine,
        y - low * cosine,
        x - wide * sine,
        y + wide * cosine,
    )
    gap = min(
        _clearance(ground, belly_x + wide * cosine, belly_y + wide * sine)[0],
        _clearance(ground, belly_x - wide * cosine, belly_y - wide * sine)[0],
        _clearance(ground, roof_x + narrow * cosine, roof_y + narrow * sine)[0],
        _clearance(ground, roof_x - narrow * cosine, roof_y - narrow * sine)[0],
    )
    across, up = ground[0] - belly_x, ground[1] - belly_y
    beneath = abs(across * cosine + up * sine) < wide and cosine > 0.7
    return min(gap, across * sine - up * cosine) if beneath else gap


def meet(ground: tuple, pose: tuple, side: float, fold: float) -> tuple:
    """A foot's gap, the piece of terrain below, the leg's new fold, and a contact for `support`.

    A foot that has sunk in is lifted by folding the leg, as that is far lighter than the hull.
    """
    x, y, sine, cosine = pose
    shrink, turn = 1 - 0.5 * fold * fold, side * fold * (1 - fold * fold * (1 / 6))
    sine, cosine = sine * shrink + cosine * turn, cosine * shrink - sine * turn
    foot_x = side * FOOT_OUT * cosine + FOOT_DOWN * sine
    foot_y = side * FOOT_OUT * sine - FOOT_DOWN * cosine
    height, slope = _clearance(ground, x + foot_x, y + foot_y)
    sole_x, sole_y = (
        side * SOLE_OUT * cosine - SOLE_UP * sine,
        side * SOLE_OUT * sine + SOLE_UP * cosine,
    )
    if sole_y < slope * sole_x:
        height, foot_x, foot_y = height + sole_y - slope * sole_x, foot_x + sole_x, foot_y + sole_y
    normal_y = 1 / math.sqrt(1 + slope * slope)
    normal_x, gap = -slope * normal_y, height * normal_y
    lever = max(side * (foot_x * normal_y - foot_y * normal_x), 0.05)
    depth = -(foot_x * normal_x + foot_y * normal_y)
    folding = np.clip((RESTING - gap) / lever, 0.0, MAX_FOLD - fold)
    unfolding = min(fold + folding, LEG_SPEED * TIME_STEP)
    arm_x, arm_y = foot_x + CENTRE * pose[2], foot_y - CENTRE * pose[3]
    normal_arm, tangent_arm = (
        arm_x * normal_y - arm_y * normal_x,
        -(arm_x * normal_x + arm_y * normal_y),
    )
    most, skid = LEG_IMPULSE / lever if gap < TOUCHING else 0.0, side * depth / lever
    rising = unfolding * lever * (1 / TIME_STEP)
    contact = (normal_x, normal_y, normal_arm, tangent_arm, most, rising, skid)
    return gap, np.floor(0.5 * (x + foot_x)), fold + folding - unfolding, contact


def pushed(motion: tuple, contact: tuple, normal: float, tangent: float) -> tuple:
    """(vx, vy, spin) after an impulse at a foot."""
    normal_x, normal_y, normal_arm, tangent_arm = contact[:4]
    return (
        motion[0] + (normal * normal_x + tangent * normal_y) * (1 / MASS),
        motion[1] + (normal * normal_y - tangent * normal_x) * (1 / MASS),
        motion[2] + (normal * normal_arm + tangent * tangent_arm) * (1 / INERTIA),
    )


def lifting(motion: tuple, contact: tuple) -> float:
    """How fast a foot moves away from the ground."""
    return motion[0] * contact[0] + motion[1] * contact[1] + motion[2] * contact[2] - contact[5]


def support(motion: tuple, contact: tuple, impulse: tuple) -> tuple:
    """One sequential-impulse pass over a foot: the new motion and (normal, tangent) impulse."""
    normal_x, normal_y, normal_arm, tangent_arm, most, rising, skid = contact
    normal_mass = 1 / (1 / MASS + normal_arm * normal_arm * (1 / INERTIA))
    tangent_mass = 1 / (1 / MASS + tangent_arm * tangent_arm * (1 / INERTIA))
    # Folding moves a foot outwards as well as up, so friction adds to the leg's load or eases it.
    most = max(most - skid * impulse[1], 0.0) if most > 0 else 0.0
    normal = np.clip(impulse[0] - lifting(motion, contact) * normal_mass, 0.0, most)
    motion = pushed(motion, contact, normal - impulse[0], -0.0)
    sliding = motion[0] * normal_y - motion[1] * normal_x + motion[2] * tangent_arm
    sliding -= skid * (lifting(motion, contact) + rising)
    tangent = np.clip(impulse[1] - sliding * tangent_mass, -FRICTION * normal, FRICTION * normal)
    return pushed(motion, contact, -0.0, tangent - impulse[1]), (normal, tangent)


def both_feet(right: tuple, left: tuple, guess: tuple) -> tuple:
    """Improve a guess at (motion, the right foot's impulse, the left foot's)."""
    motion, on_right = support(guess[0], right, guess[1])
    motion, on_left = support(motion, left, guess[2])
    return motion, on_right, on_left
