"""Where the lander meets the ground: terrain, folding legs, friction and crashes.

The craft is one rigid body. Each leg is massless and hinged at the hull's origin, where a motor
holds it against a stop. Past the motor's torque the leg folds up, and it then unfolds slowly.
Lengths are in metres, and the right leg (side +1) is Gymnasium's first.

A velocity is (vx, vy, spin), and an impulse on a foot is (normal, tangent).
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from neatgym.sims.protocols import Floats, Rng

TIME_STEP = 0.02
MASS = 4.95889  # of hull and legs together
INERTIA = 0.91215  # likewise, about their centre of mass
CENTRE = 0.0888  # the height of that centre above the hull's origin
PAD_HEIGHT = 10 / 3

# The hull's corners, from its origin.
BELLY_HALF_WIDTH = 17 / 30
BELLY_DOWN = 1 / 3
ROOF_HALF_WIDTH = 14 / 30
ROOF_UP = 17 / 30
UPRIGHT_COSINE = 0.7  # tilted by more than about 45 degrees, a corner hits before the belly

# The inner corner of an unfolded foot, from the hinge, and its outer corner, from the inner one.
FOOT_OUT = 0.860
FOOT_DOWN = 0.610
SOLE_OUT = 0.125
SOLE_UP = 0.046

LEG_IMPULSE = 40 * TIME_STEP  # the motor's torque over one step
LEG_SPEED = 0.3  # at which the motor unfolds the leg, in radians per second
MAX_FOLD = 0.5
MIN_LEVER = 0.05  # keeps the load of a foot right under the hinge finite
FRICTION = math.sqrt(0.1 * 0.2)  # Box2D's mix of the ground's and the leg's

# Box2D's gaps between shapes.
TOUCHING_GAP = 0.02  # they touch within this one
RESTING_GAP = 0.015  # they settle at this one
IMPACT_GAP = 0.00625  # a moving shape is stopped in mid-step at this one

Pose: TypeAlias = tuple[float, float, float, float]  # the hull's origin x and y, sine and cosine
Ground: TypeAlias = tuple[float, float, float, float]  # a corner's x and y, left and right slope


class Contact(NamedTuple):
    """A foot on or near the ground, as the solver needs it."""

    normal_x: float
    normal_y: float
    normal_arm: float  # the torque about the centre of mass of a unit impulse along the normal
    tangent_arm: float  # likewise along the tangent
    max_impulse: float  # along the normal, before the leg folds. It is 0 for a foot in the air.
    unfolding_speed: float  # of the foot towards the ground
    skid: float  # how far the foot moves along the ground for each metre that folding lifts it


def random_terrain(rng: Rng) -> Floats:
    """Eleven heights, 2 m apart. Each is the mean of three random ones, but the pad is level."""
    h0 = _third_of_height(rng)
    h1 = _third_of_height(rng)
    h2 = _third_of_height(rng)
    # The original draws five more, which the pad replaces.
    rng.random()
    rng.random()
    rng.random()
    rng.random()
    rng.random()
    h8 = _third_of_height(rng)
    h9 = _third_of_height(rng)
    h10 = _third_of_height(rng)
    h11 = _third_of_height(rng)
    pad = 0.33 * PAD_HEIGHT
    left = (h11 + h0 + h1, h0 + h1 + h2, h1 + h2 + pad, h2 + 2 * pad)
    middle = (3 * pad, 3 * pad, 3 * pad)
    right = (2 * pad + h8, pad + h8 + h9, h8 + h9 + h10, h9 + h10 + h11)
    return left + middle + right


def _third_of_height(rng: Rng) -> float:
    return 0.33 * rng.uniform(0.0, 2 * PAD_HEIGHT)


def _height_at(terrain: Floats, k: float) -> float:
    """terrain[k], with k clipped. An index that differs between lanes would not be vectorised."""
    h = terrain
    left = (h[0] if k < 1 else h[1]) if k < 2 else (h[2] if k < 3 else h[3])
    right = (h[7] if k < 8 else h[8]) if k < 9 else (h[9] if k < 10 else h[10])
    return left if k < 4 else (h[5] if k < 7 else right)


def ground_near(terrain: Floats, pose: Pose) -> Ground:
    """The corner of the terrain that is nearest to the hull, and the slopes on its two sides."""
    x, _, _, _ = pose
    corner = np.rint(0.5 * x)
    height = _height_at(terrain, corner)
    left_slope = 0.5 * (height - _height_at(terrain, corner - 1))
    right_slope = 0.5 * (_height_at(terrain, corner + 1) - height)
    return 2 * corner, height, left_slope, right_slope


def _clearance(ground: Ground, x: float, y: float) -> tuple[float, float]:
    """How far a point is above the ground, measured vertically, and the slope beneath it."""
    corner_x, corner_y, left_slope, right_slope = ground
    slope = left_slope if x < corner_x else right_slope
    return y - corner_y - slope * (x - corner_x), slope


def touches(gap: float, speed: float) -> bool:
    """Whether Box2D reports a contact in this step, where the gap grows at `speed`."""
    return gap < TOUCHING_GAP or gap + TIME_STEP * speed < IMPACT_GAP


def hull_gap(ground: Ground, pose: Pose) -> float:
    """The least clearance of the hull's corners, and of its belly over a peak."""
    x, y, sine, cosine = pose
    belly_x = x + BELLY_DOWN * sine
    belly_y = y - BELLY_DOWN * cosine
    belly_dx = BELLY_HALF_WIDTH * cosine
    belly_dy = BELLY_HALF_WIDTH * sine
    roof_x = x - ROOF_UP * sine
    roof_y = y + ROOF_UP * cosine
    roof_dx = ROOF_HALF_WIDTH * cosine
    roof_dy = ROOF_HALF_WIDTH * sine
    belly_right, _ = _clearance(ground, belly_x + belly_dx, belly_y + belly_dy)
    belly_left, _ = _clearance(ground, belly_x - belly_dx, belly_y - belly_dy)
    roof_right, _ = _clearance(ground, roof_x + roof_dx, roof_y + roof_dy)
    roof_left, _ = _clearance(ground, roof_x - roof_dx, roof_y - roof_dy)
    gap = min(belly_right, belly_left, roof_right, roof_left)

    peak_x, peak_y, _, _ = ground
    dx = peak_x - belly_x
    dy = peak_y - belly_y
    over_peak = abs(dx * cosine + dy * sine) < BELLY_HALF_WIDTH and cosine > UPRIGHT_COSINE
    return min(gap, dx * sine - dy * cosine) if over_peak else gap


def foot_contact(
    ground: Ground, pose: Pose, side: float, fold: float
) -> tuple[float, float, float, Contact]:
    """Find how one foot meets the ground.

    A foot that has sunk in is lifted by folding the leg, as that is far lighter than the hull.

    Returns:
        The foot's gap, the segment of terrain below it, the leg's new fold, and the contact.
    """
    x, y, hull_sine, hull_cosine = pose
    # A fold is small enough for two terms of each Taylor series.
    fold_cosine = 1 - 0.5 * fold * fold
    fold_sine = side * fold * (1 - fold * fold * (1 / 6))
    sine = hull_sine * fold_cosine + hull_cosine * fold_sine
    cosine = hull_cosine * fold_cosine - hull_sine * fold_sine

    # The foot's lower corner, from the hinge.
    foot_x = side * FOOT_OUT * cosine + FOOT_DOWN * sine
    foot_y = side * FOOT_OUT * sine - FOOT_DOWN * cosine
    height, slope = _clearance(ground, x + foot_x, y + foot_y)
    sole_x = side * SOLE_OUT * cosine - SOLE_UP * sine
    sole_y = side * SOLE_OUT * sine + SOLE_UP * cosine
    if sole_y < slope * sole_x:
        height = height + sole_y - slope * sole_x
        foot_x += sole_x
        foot_y += sole_y
    normal_y = 1 / math.sqrt(1 + slope * slope)
    normal_x = -slope * normal_y
    gap = height * normal_y
    segment = np.floor(0.5 * (x + foot_x))

    # The foot's distance from the hinge, along the ground and towards it.
    lever = max(side * (foot_x * normal_y - foot_y * normal_x), MIN_LEVER)
    depth = -(foot_x * normal_x + foot_y * normal_y)
    folding = np.clip((RESTING_GAP - gap) / lever, 0.0, MAX_FOLD - fold)
    unfolding = min(fold + folding, LEG_SPEED * TIME_STEP)

    # The foot, from the centre of mass.
    arm_x = foot_x + CENTRE * hull_sine
    arm_y = foot_y - CENTRE * hull_cosine
    max_impulse = LEG_IMPULSE / lever if gap < TOUCHING_GAP else 0.0
    contact = Contact(
        normal_x=normal_x,
        normal_y=normal_y,
        normal_arm=arm_x * normal_y - arm_y * normal_x,
        tangent_arm=-(arm_x * normal_x + arm_y * normal_y),
        max_impulse=max_impulse,
        unfolding_speed=unfolding * lever * (1 / TIME_STEP),
        skid=side * depth / lever,
    )
    return gap, segment, fold + folding - unfolding, contact


def apply_impulse(velocity: Floats, contact: Contact, impulse: Floats) -> Floats:
    """The craft's velocity after an impulse on a foot."""
    vx, vy, spin = velocity
    normal, tangent = impulse
    return (
        vx + (normal * contact.normal_x + tangent * contact.normal_y) * (1 / MASS),
        vy + (normal * contact.normal_y - tangent * contact.normal_x) * (1 / MASS),
        spin + (normal * contact.normal_arm + tangent * contact.tangent_arm) * (1 / INERTIA),
    )


def separation_speed(velocity: Floats, contact: Contact) -> float:
    """How fast a foot moves away from the ground."""
    vx, vy, spin = velocity
    rigid = vx * contact.normal_x + vy * contact.normal_y + spin * contact.normal_arm
    return rigid - contact.unfolding_speed


def _solve_foot(velocity: Floats, contact: Contact, impulse: Floats) -> tuple[Floats, Floats]:
    """One sequential-impulse pass over a foot: the new velocity, and the new total impulse."""
    normal_x, normal_y, normal_arm, tangent_arm, max_impulse, unfolding_speed, skid = contact
    last_normal, last_tangent = impulse
    normal_mass = 1 / (1 / MASS + normal_arm * normal_arm * (1 / INERTIA))
    tangent_mass = 1 / (1 / MASS + tangent_arm * tangent_arm * (1 / INERTIA))

    # Folding moves a foot outwards as well as up, so friction adds to the leg's load or eases it.
    limit = max(max_impulse - skid * last_tangent, 0.0) if max_impulse > 0 else 0.0
    normal = np.clip(last_normal - separation_speed(velocity, contact) * normal_mass, 0.0, limit)
    velocity = apply_impulse(velocity, contact, (normal - last_normal, -0.0))

    vx, vy, spin = velocity
    sliding = vx * normal_y - vy * normal_x + spin * tangent_arm
    sliding -= skid * (separation_speed(velocity, contact) + unfolding_speed)
    tangent = np.clip(last_tangent - sliding * tangent_mass, -FRICTION * normal, FRICTION * normal)
    velocity = apply_impulse(velocity, contact, (-0.0, tangent - last_tangent))
    return velocity, (normal, tangent)


def solve_feet(
    velocity: Floats, right: Contact, left: Contact, on_right: Floats, on_left: Floats
) -> tuple[Floats, Floats, Floats]:
    """One solver pass over both feet: the new velocity, and the total impulse on each foot."""
    velocity, on_right = _solve_foot(velocity, right, on_right)
    velocity, on_left = _solve_foot(velocity, left, on_left)
    return velocity, on_right, on_left
