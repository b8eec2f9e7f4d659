"""Everyday rigs in one step: doors, drawers, wheels, chains and walls."""

import math
from collections.abc import Callable

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import Object

from ..addon.blender_types import Context, Operator
from ..addon.properties.access import has_part, physics_of
from ..model.report import AssetError
from ..model.settings.joint import JOINT_KINDS
from .editing import UNSAVED, ObjectModeEdit, counted, enum_items, select_only

HINGES = {"AUTO": ("Auto", "The edge away from the handle")} | {
    edge: (edge.title(), f"The {edge.lower()} edge, as seen from the side that the door opens to")
    for edge in ("LEFT", "RIGHT", "TOP", "BOTTOM")
}
AXLES = {
    "NONE": ("None", "No wheel"),
    "FRONT": ("Front", "The wheels of the front half"),
    "REAR": ("Rear", "The wheels of the rear half"),
    "ALL": ("All", "Every wheel"),
}
STARTS = {
    "AUTO": ("Auto", "The active object holds the chain, unless it is a dynamic body or is like the links"),
    "ACTIVE": ("Active Object", "The active object holds the nearer end"),
    "WORLD": ("World", "All are links, and the higher end is pinned where it is"),
    "NONE": ("Nothing", "All are links, and both ends are loose"),
}


def _friction() -> object:
    description = "The force that it takes to move the part, as a share of its weight"
    return FloatProperty(name="Friction", description=description, default=0.05, min=0, soft_max=1, subtype="FACTOR")


def _soft_close() -> object:
    return BoolProperty(name="Soft Close", description="In place of friction, a damped spring closes it")


def _flip() -> object:
    return BoolProperty(name="Flip", description="Open to the other side", options=UNSAVED)


def _draw_options(operator: Operator, **has_effect: bool) -> None:
    """An option that another leaves without effect is greyed out."""
    operator.layout.use_property_split, operator.layout.use_property_decorate = True, False
    for name in type(operator).__annotations__:
        row = operator.layout.row()
        row.enabled = has_effect.get(name, True)
        row.prop(operator, name)


class _PartsOnHolder(ObjectModeEdit):
    """The active object holds the other selected ones."""

    def parts(self, context: Context, usage: str) -> tuple[Object, list[Object]]:
        """A click lands on one board of a cabinet, and a box selection takes in handles and joints."""
        from ..addon.authoring.objects import body_of, lineage, topmost

        holder = context.object
        while holder and holder.parent and holder.parent.type == "MESH" and not has_part(holder, "body"):
            holder = holder.parent
        above = set(lineage(context.object))
        parts = [obj for obj in context.selected_objects if obj not in above and not has_part(obj, "joint")]
        if holder is None or not parts:
            raise AssetError(usage)
        return body_of(holder) or holder, sorted(topmost(parts), key=lambda obj: obj.name)


class _Furniture(_PartsOnHolder):
    def draw(self, context: Context) -> None:
        _draw_options(self, friction=not self.properties.get("soft_close"))

    def join_each(self, context: Context, noun: str, join: Callable[[Object, Object], Object]) -> list[Object]:
        frame, parts = self.parts(context, f"select each {noun}, and then what holds them")
        joints = self.each(parts, lambda part: join(frame, part))
        select_only(context, joints)
        return joints


class PHYSICS_ASSETS_OT_add_door(_Furniture, Operator):
    """Hinge each selected door to the active object, away from its handle and opening outward"""

    bl_idname = "physics_assets.add_door"
    bl_label = "Add Door"

    hinge: EnumProperty(name="Hinge", description="The edge that is hinged", items=enum_items(HINGES), options=UNSAVED)
    angle: FloatProperty(
        name="Widest Angle",
        description="How far the door opens, unless its frame stops it sooner",
        default=math.radians(120),
        min=0,
        max=math.radians(179),
        unit="ROTATION",
    )
    friction: _friction()
    soft_close: _soft_close()
    flip: _flip()

    def edit(self, context: Context) -> str:
        from ..addon.authoring.furniture import add_door

        def join(frame: Object, door: Object) -> Object:
            return add_door(
                frame, door, self.hinge, self.angle, self.friction, soft_close=self.soft_close, flip=self.flip
            )

        joints = [physics_of(each).joint for each in self.join_each(context, "door", join)]
        return "; ".join(f"{each.body1_name} opens by {math.degrees(each.angular.upper):.0f}°" for each in joints)


class PHYSICS_ASSETS_OT_add_drawer(_Furniture, Operator):
    """Let each selected drawer slide out of the active object"""

    bl_idname = "physics_assets.add_drawer"
    bl_label = "Add Drawer"

    travel: FloatProperty(
        name="Travel",
        description="How far it comes out, as a share of its length",
        default=0.8,
        min=0,
        soft_max=1,
        subtype="FACTOR",
    )
    friction: _friction()
    soft_close: _soft_close()
    flip: _flip()

    def edit(self, context: Context) -> str:
        from ..addon.authoring.furniture import add_drawer

        def join(frame: Object, drawer: Object) -> Object:
            return add_drawer(frame, drawer, self.travel, self.friction, soft_close=self.soft_close, flip=self.flip)

        return f"Added {counted(len(self.join_each(context, 'drawer', join)), 'drawer')}"


class PHYSICS_ASSETS_OT_add_wheels(_PartsOnHolder, Operator):
    """Give the selected wheels suspension, steering and motors on the active chassis, tuned for their load"""

    bl_idname = "physics_assets.add_wheels"
    bl_label = "Add Wheels"

    steered: EnumProperty(name="Steered", description="The wheels that steer", items=enum_items(AXLES), default="FRONT")
    driven: EnumProperty(name="Driven", description="The wheels with a motor", items=enum_items(AXLES), default="REAR")
    speed: FloatProperty(name="Speed", description="What the motors aim for", default=1, unit="VELOCITY")
    steering: FloatProperty(
        name="Steering",
        description="The angle of the steered wheels; above zero is to the left",
        min=math.radians(-44.99),
        max=math.radians(44.99),
        unit="ROTATION",
    )
    flip: BoolProperty(name="Flip Front", description="The front is at -X or +Y, and not at +X or -Y", options=UNSAVED)
    frequency: FloatProperty(
        name="Frequency (Hz)", description="Of the suspension; at zero it suits the vehicle's size", min=0, soft_max=10
    )
    damping_ratio: FloatProperty(
        name="Damping Ratio", description="0 bounces for ever, and 1 does not overshoot", default=0.7, min=0, soft_max=2
    )
    payload: FloatProperty(name="Payload (kg)", description="Loose cargo that the springs have to carry too", min=0)

    def edit(self, context: Context) -> str:
        from ..addon.authoring.wheel_layout import layout_of
        from ..addon.authoring.wheels import add_wheels

        chassis, wheels = self.parts(context, "select the wheels, and then the chassis")
        forward = layout_of(chassis, wheels).forward * (-1 if self.flip else 1)
        layout = layout_of(chassis, wheels, forward)
        chosen = {"NONE": [], "FRONT": layout.at_end(1), "REAR": layout.at_end(-1), "ALL": wheels}
        add_wheels(
            chassis,
            wheels,
            chosen[self.steered],
            chosen[self.driven],
            speed=self.speed,
            steering=self.steering if chosen[self.steered] else 0,
            frequency=self.frequency or None,
            damping_ratio=self.damping_ratio,
            payload=self.payload,
            forward=forward,
        )
        nearest = int(abs(forward).argmax())
        front = ("+" if forward[nearest] > 0 else "-") + "XYZ"[nearest]
        return f"Added {counted(len(wheels), 'wheel')}; the front is at {front}"

    def draw(self, context: Context) -> None:
        _draw_options(self, speed=self.driven != "NONE", steering=self.steered != "NONE")


class PHYSICS_ASSETS_OT_add_chain(ObjectModeEdit, Operator):
    """Join each selected object to the next. Select the links, and then what they hang from"""

    bl_idname = "physics_assets.add_chain"
    bl_label = "Add Chain"

    kind: EnumProperty(
        name="Type",
        description="How each link may move against the next",
        items=enum_items({kind: JOINT_KINDS[kind] for kind in ("SPHERICAL", "REVOLUTE", "FIXED")}),
    )
    anchor: EnumProperty(name="Held By", description="What holds the chain", items=enum_items(STARTS), options=UNSAVED)

    def edit(self, context: Context) -> str:
        from ..addon.authoring.chains import add_chain, is_link_among, links_among

        active, held_by = context.object, self.anchor
        if held_by == "AUTO":
            held_by = "ACTIVE" if active and not is_link_among(active, context.selected_objects) else "WORLD"
        anchor = active if held_by == "ACTIVE" else None
        joints = add_chain(links_among(context.selected_objects, anchor), anchor, self.kind, pin=held_by == "WORLD")
        select_only(context, joints)
        holder = anchor.name if anchor else "the world" if held_by == "WORLD" else "nothing"
        return f"Added {counted(len(joints), 'joint')}; the chain is held by {holder}"


class PHYSICS_ASSETS_OT_split_into_bodies(ObjectModeEdit, Operator):
    """Make a body of each loose part and instance of the selected objects, which are kept in an excluded collection"""

    bl_idname = "physics_assets.split_into_bodies"
    bl_label = "Split into Bodies"

    weld: BoolProperty(name="Weld", description="Join the parts that touch, with joints that can break")
    break_force: FloatProperty(
        name="Break Force (N)", description="A greater force breaks a weld; at zero it suits the parts' weight", min=0
    )
    gap: FloatProperty(
        name="Gap",
        description="Parts this near each other touch; at zero it is a fifth of their thickness",
        min=0,
        step=1,
        precision=3,
        unit="LENGTH",
    )

    def draw(self, context: Context) -> None:
        _draw_options(self, break_force=self.weld, gap=self.weld)

    def edit(self, context: Context) -> str:
        from ..addon.authoring.splitting import split_into_bodies

        force, gap = (self.break_force or None, self.gap or None) if self.weld else (None, None)
        objects = [obj for obj in self.objects(context) if not has_part(obj, "joint")] or self.objects(context)
        made = self.each(objects, lambda obj: split_into_bodies(obj, weld=self.weld, break_force=force, gap=gap))
        bodies = [body for own, _ in made for body in own]
        select_only(context, bodies)
        welds = f" and {counted(sum(len(own) for _, own in made), 'weld')}" if self.weld else ""
        return f"Made {counted(len(bodies), 'body')}{welds}"


CLASSES = (
    PHYSICS_ASSETS_OT_add_door,
    PHYSICS_ASSETS_OT_add_drawer,
    PHYSICS_ASSETS_OT_add_wheels,
    PHYSICS_ASSETS_OT_add_chain,
    PHYSICS_ASSETS_OT_split_into_bodies,
)
