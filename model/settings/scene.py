"""Settings of the scene, its materials and its collision groups."""

from dataclasses import dataclass

from .declaration import setting
from .units import Unit

SOLVERS = {"TGS": ("TGS", "Temporal Gauss-Seidel"), "PGS": ("PGS", "Projected Gauss-Seidel")}

ENGINES = {
    "NUMPY": ("NumPy", "The stepper that comes with the extension"),
    "PHYSX": ("PhysX", "Real PhysX, running the USD export. It needs a Python of its own: see the preferences"),
    "MUJOCO": ("MuJoCo", "Real MuJoCo, running the MJCF export"),
}
PREVIEW_QUALITIES = {
    "EXACT": ("Exact", "Solve every small group of bodies exactly, however many there are"),
    "BALANCED": (
        "Balanced",
        "As Exact in a small scene, and as Fast once more than 48 bodies touch or are jointed",
    ),
    "FAST": ("Fast", "Solve exactly only what needs it: mechanisms, tall stacks, hard impacts and uneven masses"),
}
# In order of priority: where two materials differ, the later mode wins.
COMBINE_MODES = {
    "AVERAGE": ("Average", "The mean of the two values"),
    "MIN": ("Minimum", "The smaller value; outranks Average"),
    "MULTIPLY": ("Multiply", "The product; outranks Minimum"),
    "MAX": ("Maximum", "The larger value; outranks the rest"),
}


@dataclass(slots=True)
class SceneSettings:
    steps_per_second: int = setting(60, "Step Rate", "Physics steps in a second", Unit.RATE, minimum=1, maximum=100_000)
    ccd: bool = setting(False, "Allow CCD", "Let bodies use swept continuous collision detection")
    bounce_threshold: float = setting(0.0, "Bounce Threshold", "Slower impacts do not bounce", Unit.VELOCITY, minimum=0)
    invert_group_filter: bool = setting(
        False,
        "Invert All Groups",
        "Every collision group lists the groups that it collides with, not those that it passes through",
    )
    solver: str = setting(
        "TGS", "Solver", "The solver that PhysX uses; joint limits bounce only with PGS", choices=SOLVERS
    )
    gpu_dynamics: bool = setting(True, "GPU Dynamics", "Let PhysX run on the GPU", simulated=False)
    gpu_max_contacts: int = setting(
        524288, "GPU Contacts", "Contacts that the GPU has room for", minimum=0, simulated=False
    )
    gpu_max_patches: int = setting(
        81920, "GPU Patches", "Contact patches that the GPU has room for", minimum=0, simulated=False
    )


@dataclass(slots=True)
class MaterialSettings:
    static_friction: float = setting(0.5, "Static Friction", "Friction coefficient before sliding starts", minimum=0)
    dynamic_friction: float = setting(0.5, "Dynamic Friction", "Friction coefficient while sliding", minimum=0)
    restitution: float = setting(
        0.0, "Restitution", "Share of the impact speed that bounces back", minimum=0, maximum=1
    )
    density: float | None = setting(
        None,
        "Density",
        "Used where neither collider nor body has a mass or density",
        Unit.DENSITY,
        minimum=0,
        when_on=1000.0,
    )
    friction_combine: str = setting(
        "AVERAGE", "Friction", "How the friction of two materials combines", choices=COMBINE_MODES
    )
    restitution_combine: str = setting(
        "AVERAGE", "Restitution", "How the restitution of two materials combines", choices=COMBINE_MODES
    )
    damping_combine: str = setting(
        "AVERAGE", "Damping", "How the damping of two compliant materials combines", choices=COMBINE_MODES
    )
    compliant_stiffness: float = setting(
        0.0, "Stiffness", "Above zero, each contact point is a spring", Unit.STIFFNESS, minimum=0
    )
    compliant_damping: float = setting(0.0, "Damping", "Damping of the contact spring", Unit.DAMPING, minimum=0)
    compliant_acceleration: bool = setting(
        False,
        "Acceleration Spring",
        "The spring gives an acceleration, whatever the mass: stiffness in 1/s², damping in 1/s",
    )


@dataclass(slots=True)
class GroupSettings:
    include_children: bool = setting(True, "Include Children", "The descendants of a member are members too")
    invert: bool = setting(False, "Invert", "Collide with the listed groups only")
    merge_name: str = setting("", "Merge Name", "Groups that share this name act as one")
    keep_flags: bool = setting(
        False,
        "Keep Flags as Imported",
        "Write Invert and Merge Name as they are, which PhysX and the preview ignore. "
        "When off, they are resolved into plain lists",
    )
