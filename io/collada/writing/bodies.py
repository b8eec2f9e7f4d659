"""Rigid bodies with their shapes, and their instances."""

import dataclasses
import math
from collections import Counter

import numpy as np

from ....model.asset import Collider
from ....model.mass import DEFAULT_DENSITY, collider_volume, mass_properties
from ....model.settings import BodySettings
from ....model.settings.declaration import blocks_of, changed_settings
from ....model.transforms import Array, compose, invert_pose, rotation_from_euler
from ...common.numbers import format_coordinates, format_number, format_numbers
from ...common.xml_tree import Element
from ..mapping import BODY_CORE, COLLIDER_CORE, PX_BODY, PX_SHAPE, Value
from .actors import Actor
from .elements import add_notes, add_pose, add_px, add_rows, px_pose, xml_name
from .materials import MaterialWriter
from .meshes import MeshWriter
from .nodes import NodeWriter
from .output import Output
from .shapes import HULL_SETTINGS, Shape, shapes_of

_MASS_FRAME = {"center_of_mass", "inertia", "principal_axes"}
_SHAPE_MASS = {"mass", "density", "hollow", *_MASS_FRAME}


class BodyWriter:
    def __init__(self, output: Output, nodes: NodeWriter, meshes: MeshWriter, materials: MaterialWriter) -> None:
        self._output = output
        self._nodes = nodes
        self._meshes = meshes
        self._materials = materials

    def write(self, actor: Actor, model: Element, instance: Element) -> None:
        output, node, settings = self._output, actor.body.node, actor.body.settings
        moves = settings.kind == "DYNAMIC" or (settings.kind == "KINEMATIC" and output.extras)
        shapes: list[Shape] = []
        for collider in actor.colliders:
            visuals = self._nodes.visuals.get(collider.node, [])
            shapes += shapes_of(output, self._meshes, collider, visuals, settings.kind == "DYNAMIC")

        element = model.add("rigid_body", sid=actor.sid, name=xml_name(node.name))
        common = element.add("technique_common")
        common.add("dynamic", "true" if moves else "false")
        if moves:
            _add_mass(common, actor, shapes)
        else:
            common.add("mass", "0")
        if shapes:
            self._materials.add_instance(common, shapes[0].material)
        else:
            self._add_empty_shape(common, node.name)
        amounts = _shape_amounts(actor, shapes) if moves else {}
        for shape in shapes:
            self._add_shape(common, actor, shape, amounts.get(shape.collider), shapes[0])
        if output.extras:
            self._add_extras(element, actor)
        add_notes(element, collider_only="true" * (actor.stand_in and output.extras))

        binding = instance.add("instance_rigid_body", body=actor.sid, target=f"#{self._nodes.ids[node]}")
        motion, (velocity, spin) = binding.add("technique_common"), actor.body.world_velocities()
        for tag, values in (("angular_velocity", np.degrees(spin)), ("velocity", velocity)):
            if moves and values.any():
                motion.add(tag, format_coordinates(values))
        self._report_body(actor, moves)
        for collider in actor.colliders:
            self._report_collider(collider, amounts.get(collider), moves)

    def _add_extras(self, element: Element, actor: Actor) -> None:
        px, settings = add_px(element, "px_rigid_body"), actor.body.settings
        px.add("px:global_pose", px_pose(actor.pose))
        if settings.kind == "STATIC":
            # Here absence means "does not apply", so only what was changed is written.
            changed = set(changed_settings(settings))
            rows = tuple(row for row in PX_BODY if not isinstance(row, Value) or row.setting in changed)
            add_rows(px, rows, settings, keep=True)
        else:
            settings = dataclasses.replace(settings, wake_counter=0.0) if settings.starts_asleep else settings
            add_rows(px, PX_BODY, settings, flags=[settings.kind])

    def _add_shape(
        self, common: Element, actor: Actor, shape: Shape, amount: tuple[str, float] | None, first: Shape
    ) -> None:
        element, settings, to_body = common.add("shape"), shape.collider.settings, invert_pose(actor.pose)
        if settings.hollow:
            element.add("hollow", "true")
        if amount:
            element.add(amount[0], format_number(amount[1]))
        if shape.material is not first.material:
            self._materials.add_instance(element, shape.material)
        element.children.append(shape.geometry)
        add_pose(element, to_body @ shape.pose)
        if self._output.extras:
            px = add_px(element, "px_shape")
            px.add("px:local_pose", px_pose(to_body @ shape.px_pose))
            if settings.trigger:  # PhysX 3 allows a shape only one of the two flags.
                settings = dataclasses.replace(settings, trigger=settings.collides, collides=False)
            add_rows(px, PX_SHAPE, settings)
            add_notes(element, node=self._nodes.ids[shape.collider.node])

    def _add_empty_shape(self, common: Element, name: str) -> None:
        shape = common.add("shape")
        shape.add("sphere").add("radius", "0")
        if self._output.extras:
            px = add_px(shape, "px_shape")
            px.add("px:local_pose", px_pose(np.eye(4)))
            px.add("px:shape_flags")
        self._output.report.approximated(name, "shape", "COLLADA needs a shape, so the body gets a sphere of radius 0")

    def _report_body(self, actor: Actor, moves: bool) -> None:
        report, name, settings = self._output.report, actor.body.node.name, actor.body.settings
        approximations = {
            "density": "it is written on the body's shapes",
            "local_velocity": "the velocities are written in world space",
        }
        if self._output.extras and settings.starts_asleep:
            approximations |= dict.fromkeys(
                ("starts_asleep", "wake_counter"), "asleep is written as a wake counter of 0"
            )
        if not moves:
            approximations = {"kind": "without the PhysX extras it is static"} if settings.kind == "KINEMATIC" else {}
        for path in changed_settings(settings):
            if path in approximations:
                report.approximated(name, path, approximations[path])
            elif not moves and path in BODY_CORE and path not in ("kind", "mass_distribution"):
                report.dropped(name, path, "a static body is written with no mass or velocity")
        for block, kind in blocks_of(BodySettings).items():
            if getattr(settings, block) != kind():
                report.dropped(name, block, "COLLADA has no such setting")
        self._output.report_unwritten(name, settings, {*BODY_CORE, *approximations}, PX_BODY)

    def _report_collider(self, collider: Collider, amount: tuple[str, float] | None, moves: bool) -> None:
        report, name, settings = self._output.report, collider.node.name, collider.settings
        changed = list(changed_settings(settings))
        cooked = HULL_SETTINGS if settings.shape in ("CONVEX_HULL", "CONVEX_DECOMPOSITION") else set()
        for path in changed:
            if path in cooked:
                report.approximated(name, path, "the hull is written as this makes it")
            elif path in _SHAPE_MASS and not moves:
                report.dropped(name, path, "a static body is written with no mass")
            elif path in _SHAPE_MASS and path != "hollow" and amount != (path, getattr(settings, path)):
                report.approximated(name, path, "only its effect on the body's mass and inertia is written")
        if settings.trigger and not settings.collides:
            report.dropped(name, "trigger", "a PhysX 3 shape cannot be both a trigger and switched off")
        if any(collider.face_materials) and settings.shape == "TRIANGLE_MESH":
            report.approximated(name, "face_materials", "the mesh is written as one shape for each material")
        elif any(collider.face_materials):
            report.dropped(name, "face_materials", "only a triangle mesh has materials by face")
        self._output.report_unwritten(name, settings, {*COLLIDER_CORE, *cooked}, PX_SHAPE)


def _add_mass(common: Element, actor: Actor, shapes: list[Shape]) -> None:
    """The mass always; the centre and the inertia unless any engine would find the same from one centred shape."""
    properties = mass_properties(actor.body, actor.colliders)
    common.add("mass", format_number(properties.mass))
    parts = [actor.body.settings, *(collider.settings for collider in actor.colliders)]
    authored = any(getattr(part, name) is not None for part in parts for name in _MASS_FRAME)
    plain = len(shapes) == len(actor.colliders) == 1 and shapes[0].exact and not shapes[0].collider.settings.hollow
    if plain and not authored and math.hypot(*properties.center) < 1e-6:
        return
    moments, axes = properties.principal()
    if (given := _authored_inertia(actor.body.settings)) is not None:
        moments, axes = given
    add_pose(common.add("mass_frame"), compose(properties.center, axes))
    common.add("inertia", format_numbers(moments))


def _authored_inertia(settings: BodySettings) -> tuple[Array, Array] | None:
    """Diagonalising the tensor again could give the same moments in another order."""
    if settings.inertia is None or settings.principal_axes is None or not min(settings.inertia) > 0:
        return None
    return np.array(settings.inertia), rotation_from_euler(settings.principal_axes)


def _shape_amounts(actor: Actor, shapes: list[Shape]) -> dict[Collider, tuple[str, float]]:
    """Each collider's `mass` or `density` element. Under a given body mass only densities count, as proportions."""
    body = actor.body.settings
    pieces = Counter(shape.collider for shape in shapes)
    amounts, authored = {}, False
    for collider in actor.colliders:
        mass, material = collider.settings.mass, collider.material
        density = collider.settings.density or body.density or (material and material.settings.density)
        authored = authored or bool(mass or density)
        if mass and not body.mass and pieces[collider] == 1:
            amounts[collider] = "mass", mass
        elif mass and (volume := collider_volume(collider)):
            amounts[collider] = "density", mass / volume
        else:
            amounts[collider] = "density", density or DEFAULT_DENSITY
    return {} if body.mass and (body.mass_distribution == "EVEN" or not authored) else amounts
