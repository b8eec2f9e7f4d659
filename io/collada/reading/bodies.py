"""A body's own settings: kind, mass, velocities and PhysX extras."""

import dataclasses
import math

import numpy as np

from ....model.asset import Body, Collider
from ....model.mass import DEFAULT_DENSITY, MassProperties, mass_properties
from ....model.transforms import as_vector, decompose, euler_from_rotation, invert, transform_points
from ...common.xml_tree import find_first
from ..mapping import PX_BODY
from .document import Document
from .models import BodyInstance
from .rows import read_rows
from .transforms import read_transform


def read_body(document: Document, instance: BodyInstance) -> None:
    settings, techniques = instance.body.settings, instance.techniques
    settings.mass_distribution = "BY_DENSITY"
    dynamic = document.boolean(find_first(techniques, "dynamic"), True)
    # PhysX writes most of its values for dynamic bodies only, so on others their absence says nothing.
    flags = read_rows(document, instance.px, PX_BODY, settings, defaults=dynamic) if instance.px else set()
    settings.kind = "STATIC" if not dynamic else "KINEMATIC" if "KINEMATIC" in flags else "DYNAMIC"
    if not dynamic:
        return
    settings.mass = document.amount(find_first(techniques, "mass"))
    _read_inertia(document, instance)

    turn = document.to_z_up[:3, :3]
    if velocity := document.numbers(find_first(techniques, "velocity"), (3,), None):
        settings.linear_velocity = as_vector(turn @ velocity * document.metres)
    if spin := document.numbers(find_first(techniques, "angular_velocity"), (3,), None):
        settings.angular_velocity = as_vector(turn @ spin * (1 if document.habits.spin_in_radians else math.pi / 180))
    # PhysX adds a still body asleep if its wake counter has run out.
    still = not any(settings.linear_velocity + settings.angular_velocity)
    forced = any(document.boolean(each, False) for each in instance.element.find_all("extra/technique/force_to_sleep"))
    settings.starts_asleep = forced or (still and settings.wake_counter == 0)


def _read_inertia(document: Document, instance: BodyInstance) -> None:
    node, settings = instance.body.node, instance.body.settings
    mass_frame, inertia = (find_first(instance.techniques, tag) for tag in ("mass_frame", "inertia"))
    moments = document.numbers(inertia, (3,), None)
    if inertia and moments and min(moments) > 0:
        settings.inertia = as_vector([moment * document.metres**2 for moment in moments])
    elif inertia and moments and any(moments):
        document.damaged(inertia, "three positive moments")
    if not mass_frame and not settings.inertia:
        return

    local = read_transform(document, mass_frame)
    if document.habits.mass_frame_in_centimetres and instance.px:
        local[:3, 3] *= 0.01 / document.metres
    world = (instance.model.origin if document.habits.poses_in_model_frame else instance.core_frame) @ local
    settings.center_of_mass = as_vector(transform_points(invert(node.matrix), world[:3, 3]))
    if settings.inertia:
        settings.principal_axes = euler_from_rotation(node.pose[:3, :3].T @ decompose(world)[0][:3, :3])


def settle_mass(document: Document, instance: BodyInstance, colliders: list[Collider]) -> None:
    """Decide between the mass data of a body and that of its shapes."""
    body = instance.body
    from_shapes = [each.settings.mass or each.settings.density for each in colliders]
    if body.settings.kind == "DYNAMIC" and body.settings.mass is None and not (from_shapes and all(from_shapes)):
        fallback = "a density of 1000 kg/m³" if colliders else "a mass of 1 kg"
        document.warn(instance.element, f"a dynamic body with no mass or density is given {fallback}")
    if body.settings.mass is None:
        return
    if document.habits.mass_repeats_shapes:
        _forget_what_follows(body, colliders, all(from_shapes) and bool(colliders))
        for collider in colliders:
            if collider.settings.density == DEFAULT_DENSITY:
                collider.settings.density = None
    if body.settings.mass is not None:
        for collider in colliders:
            if collider.settings.mass is not None:
                collider.settings.mass = None
                document.report.dropped(collider.node.name, "mass", "the body's mass outranks that of its shape")


def _forget_what_follows(body: Body, colliders: list[Collider], shapes_have_mass: bool) -> None:
    """Unset what the colliders give anyway, so that it goes on following them when they are edited."""
    groups = [("inertia", "principal_axes"), ("center_of_mass",)] + [("mass",)] * shapes_have_mass
    groups = [names for names in groups if getattr(body.settings, names[0]) is not None]
    if not groups:
        return
    written = mass_properties(body, colliders)
    everything = tuple(name for names in groups for name in names)
    for names in dict.fromkeys([everything, *groups]):
        trial = dataclasses.replace(body.settings, **dict.fromkeys(names))
        if _same_mass(mass_properties(Body(body.node, trial), colliders), written):
            body.settings = trial
            if names == everything:
                return


def _same_mass(first: MassProperties, second: MassProperties) -> bool:
    size = float(second.inertia.trace())
    return bool(
        math.isclose(first.mass, second.mass, rel_tol=1e-5)
        and np.abs(first.inertia - second.inertia).max() <= 1e-5 * size
        and np.abs(first.center - second.center).max() <= 1e-5 * math.sqrt(abs(size) / second.mass)
    )
