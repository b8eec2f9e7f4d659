"""How the programs that write COLLADA physics depart from the specification. Only this module knows their names."""

import re
from dataclasses import dataclass
from typing import Literal

from ..common.xml_tree import Element

AUTHORING_TOOL = "Physics Assets"

# What the three numbers of `swing_cone_and_twist` turn about, and which of the frame's axes is the twist.
AngleSlots = Literal["XYZ, twist Z", "YZX, twist X", "XYZ, twist X"]


@dataclass(frozen=True)
class Habits:
    """The defaults are the specification."""

    # Shapes
    half_heights: bool = False
    """Cylinders and cones give half their height."""
    cylinder_axis: str = "Y"
    radius1_at_base: bool = False
    """A tapered cylinder's `radius1` is at the negative end."""
    plane_distance_negated: bool = False
    always_hollow: bool = False
    """`hollow` is stamped on every shape, and so says nothing."""
    contact_offset_automatic: bool = False
    """A `px_shape` with no `contact_offset` leaves it to the engine."""

    # Bodies
    poses_in_model_frame: bool = False
    """Shapes and mass frames are placed in the model's parent node, and a mesh belongs where it is shown."""
    mass_frame_in_centimetres: bool = False
    """With PhysX extras, and whatever the document's unit."""
    mass_repeats_shapes: bool = False
    """Mass, centre and inertia are written out even where they only follow from the shapes."""
    spin_in_radians: bool = False
    gravity_off_when_absent: bool = False

    # Constraints
    angle_slots: AngleSlots = "XYZ, twist Z"
    """Without `px_d6joint`, which always means "YZX, twist X"."""
    limit_unit: Literal["degrees", "radians", "either"] = "degrees"
    stamps_default_springs: bool = False
    """A spring of stiffness 1, damping 0 and target 0 is on every joint, and means none."""
    spring_target_misused: bool = False
    omits_default_springs: bool = False
    """With PhysX extras, a missing spring or drive has the schema's stiffness of 1."""
    loses_first_body: bool = False
    """`ref_attachment` may name no body although its frame is local to one."""
    forces_may_be_in_grams: bool = False


# The first match wins: a converter keeps the name of the file's first author beside its own.
_WRITERS = {
    f"^{AUTHORING_TOOL}": Habits(mass_repeats_shapes=True, contact_offset_automatic=True),
    "NxuStream": Habits(spring_target_misused=True),
    "Bullet": Habits(
        half_heights=True,
        plane_distance_negated=True,
        spin_in_radians=True,
        angle_slots="XYZ, twist X",
        limit_unit="radians",
    ),
    "^OpenCOLLADA": Habits(
        mass_frame_in_centimetres=True,
        gravity_off_when_absent=True,
        angle_slots="YZX, twist X",
        omits_default_springs=True,
        loses_first_body=True,
        forces_may_be_in_grams=True,
    ),
    r"Illusoft|^Blender (v:)?2\.?4": Habits(
        half_heights=True, cylinder_axis="Z", radius1_at_base=True, angle_slots="XYZ, twist X", limit_unit="either"
    ),
    "ColladaMaya": Habits(always_hollow=True, angle_slots="XYZ, twist X", stamps_default_springs=True),
    "OpenRAVE|URDF Collada Writer|collada_urdf": Habits(poses_in_model_frame=True),
}


def recognise_writer(root: Element) -> Habits:
    tools = [tool.text.strip() for tool in root.find_all("asset/contributor/authoring_tool")]
    # NxuStream often leaves no name, but marks its constraints with the profile of PhysX 2.
    techniques = root.find_all("library_physics_models/physics_model/rigid_constraint/technique")
    techniques += root.find_all("library_physics_models/physics_model/rigid_constraint/extra/technique")
    if any(technique.get("profile") == "PhysX" for technique in techniques):
        tools.append("NxuStream")
    for pattern, habits in _WRITERS.items():
        if any(re.search(pattern, tool, re.IGNORECASE) for tool in tools):
            return habits
    return Habits()
