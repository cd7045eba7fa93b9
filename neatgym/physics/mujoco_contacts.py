"""Reads which shapes of a MuJoCo model can touch, and how softly."""

import itertools
from collections.abc import Iterator

import mujoco
import numpy as np

from neatgym.physics.model import NotModelled
from neatgym.physics.mujoco_scene import TOLERANCE, Scene
from neatgym.physics.mujoco_support import unsupported
from neatgym.physics.soft_model import Capsule, Contact, Plane, Softness

MAX_CONTACTS = 64
MAX_SHAPES = 256  # that can touch anything
_MAX_POWER = 6
_PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)
_SPHERE = int(mujoco.mjtGeom.mjGEOM_SPHERE)
_CAPSULE = int(mujoco.mjtGeom.mjGEOM_CAPSULE)


def read_softness(
    model: mujoco.MjModel, solref: np.ndarray, solimp: np.ndarray, margin: float, weight: float
) -> Softness:
    """From MuJoCo's parameters of a contact or a limit, and its inverse weight."""
    least, most, midpoint = np.clip(solimp[[0, 1, 3]], mujoco.mjMINIMP, mujoco.mjMAXIMP).tolist()
    width, power = solimp[[2, 4]].tolist()
    if power not in range(1, _MAX_POWER + 1) or width <= 0:
        raise unsupported(f"a solimp with width {width:g} and power {power:g}")
    if solref[0] > 0:
        time_constant = max(solref[0], 2 * model.opt.timestep)
        stiffness = 1 / (most * time_constant * solref[1]) ** 2
        damping = 2 / (most * time_constant)
    else:
        stiffness = -solref[0] / most**2
        damping = -solref[1] / most
    return Softness(
        margin=float(margin),
        stiffness=float(stiffness),
        damping=float(damping),
        impedance=(least, most),
        width=width,
        midpoint=midpoint,
        power=int(power),
        inverse_mass=float(weight),
    )


def read_contacts(scene: Scene) -> tuple[Contact, ...]:
    found = (contact for pair in _pairs(scene.model) for contact in _contacts_of(scene, pair))
    contacts = tuple(itertools.islice(found, MAX_CONTACTS + 1))
    if len(contacts) > MAX_CONTACTS:
        raise NotModelled(f"its shapes can touch in more than {MAX_CONTACTS} places")
    return contacts


def _pairs(model: mujoco.MjModel) -> Iterator[list[int]]:
    """The pairs of geoms that pass MuJoCo's filters. A plane comes first."""
    solid = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
    if len(solid) > MAX_SHAPES:
        raise NotModelled(f"its model has more than {MAX_SHAPES} shapes that can touch")
    for a, b in itertools.combinations(sorted(solid, key=lambda geom: model.geom_type[geom]), 2):
        pair = [int(a), int(b)]
        low, high = sorted(model.geom_bodyid[pair].tolist())
        welded = model.body_weldid[[low, high]]
        parents = model.body_weldid[model.body_parentid[welded]]
        are_joined = welded[0] == welded[1] or (welded.all() and (parents == welded[::-1]).any())
        is_excluded = (low << 16) + high in model.exclude_signature
        attract = (model.geom_contype[pair] & model.geom_conaffinity[pair[::-1]]).any()
        if attract and not are_joined and not is_excluded:
            yield pair


def _contacts_of(scene: Scene, pair: list[int]) -> list[Contact]:
    model = scene.model
    data = scene.data
    first, second = pair
    margin = model.geom_margin[pair].sum()
    offset = abs((data.geom_xpos[second] - data.geom_xpos[first]) @ scene.normal)
    is_plane = model.geom_type[first] == _PLANE
    is_backdrop = is_plane and abs(_axis(scene, first) @ scene.normal) > 1 - TOLERANCE
    if is_backdrop:
        height = (data.geom_xpos[second] - data.geom_xpos[first]) @ _axis(scene, first)
        if height - _half_depth(scene, second) > margin:
            return []
        raise NotModelled("its shapes rub on a plane that is parallel to their motion")
    if not is_plane and offset - _half_depth(scene, first) - _half_depth(scene, second) > margin:
        return []
    friction, softness = _mixed(model, pair, margin)
    capsule = _capsule(scene, second)
    if not is_plane:
        if offset > TOLERANCE:
            raise NotModelled("its shapes can touch at an angle to the plane of motion")
        return [Contact(_capsule(scene, first), capsule, friction, softness)]
    plane = Plane(scene.point(data.geom_xpos[first]), scene.point(_flat_axis(scene, first)))
    spheres = [Capsule((end, end), capsule.radius) for end in dict.fromkeys(capsule.ends)]
    return [Contact(plane, sphere, friction, softness) for sphere in spheres]


def _axis(scene: Scene, geom: int) -> np.ndarray:
    """Along a capsule, or normal to a plane."""
    return scene.data.geom_xmat[geom].reshape(3, 3)[:, 2]


def _flat_axis(scene: Scene, geom: int) -> np.ndarray:
    axis = _axis(scene, geom)
    if abs(axis @ scene.normal) > TOLERANCE:
        raise NotModelled("one of its shapes is tilted out of the plane of motion")
    return axis


def _half_depth(scene: Scene, geom: int) -> float:
    """How far a shape reaches from its centre, out of the plane of motion, at most."""
    model = scene.model
    if model.geom_type[geom] != _CAPSULE:
        return model.geom_rbound[geom] or np.inf
    radius, half_length, _ = model.geom_size[geom]
    return radius + half_length * abs(_axis(scene, geom) @ scene.normal)


def _capsule(scene: Scene, geom: int) -> Capsule:
    model = scene.model
    kind = model.geom_type[geom]
    if kind not in (_SPHERE, _CAPSULE):
        name = mujoco.mjtGeom(int(kind)).name.removeprefix("mjGEOM_").lower()
        raise unsupported(f"contacts with a shape of type {name}")
    radius, half_length, _ = model.geom_size[geom]
    half = half_length * _flat_axis(scene, geom) if kind == _CAPSULE else 0
    body = model.geom_bodyid[geom]
    centre = scene.data.geom_xpos[geom]
    ends = scene.marker(body, centre + half), scene.marker(body, centre - half)
    return Capsule(ends, float(radius))


def _mixed(model: mujoco.MjModel, pair: list[int], margin: float) -> tuple[float, Softness]:
    """The friction and softness of two geoms together. One of higher priority decides alone."""
    weight = model.body_invweight0[model.geom_bodyid[pair], 0].sum()
    priority = model.geom_priority[pair]
    deciding = np.array(pair)[priority == priority.max()]
    weights = getattr(model, "geom_solmix", np.ones(model.ngeom))  # newer versions have none
    shares = np.maximum(weights[deciding], mujoco.mjMINVAL)
    solimp = np.average(model.geom_solimp[deciding], axis=0, weights=shares)
    solrefs = model.geom_solref[deciding]
    is_standard = (solrefs[:, 0] > 0).all()
    solref = np.average(solrefs, axis=0, weights=shares) if is_standard else solrefs.min(axis=0)
    dimensions = model.geom_condim[deciding].max()
    if dimensions > 3:
        raise unsupported("torsional or rolling friction")
    friction = 0.0
    if dimensions == 3:
        friction = max(float(model.geom_friction[deciding, 0].max()), mujoco.mjMINMU)
        weight *= 2 * friction**2 * (1 + friction**2)
    return friction, read_softness(model, solref, solimp, margin, weight)
