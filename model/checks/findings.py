"""A finding, and the table of rules: each code's level, title, consequence and fix."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from ..asset import Node
from ..folding import fold, listed, times, without_figures

Level = Literal["error", "warning"]


class Rule(NamedTuple):
    level: Level
    title: str
    consequence: str
    fix: str = ""


def _rules(level: Level, table: dict[str, tuple[str, ...]]) -> dict[str, Rule]:
    return {code: Rule(level, *texts) for code, texts in table.items()}


# fmt: off
RULES = _rules("error", {
    "bad-value": ("Value out of range", "PhysX rejects the value or the part", "reset_setting"),
    "bad-transform": ("Transform is not a number", "Nothing can be simulated or exported"),
    "zero-scale": ("Zero scale", "PhysX cannot make a shape with no size", "reset_scale"),
    "shear": ("Shear", "PhysX drops the shear, so the collider will not match what you see"),
    "impossible-inertia": ("Impossible inertia", "PhysX may spin it ever faster", "reset_setting"),
    "body-without-transform": ("Body with no transform", "PhysX makes no body there"),
    "body-in-instance": ("Body inside an instance", "PhysX cannot move it there", "stop_instancing"),
    "mesh-on-dynamic": ("Triangle mesh on a dynamic body", "PhysX collides its convex hull instead", "choose_shape"),
    "plane-on-dynamic": ("Plane on a dynamic body", "PhysX makes no shape of it", "choose_shape"),
    "empty-collider": ("Empty collider", "PhysX makes no shape of it", "remove_collider"),
    "flat-collider": ("Flat collider", "PhysX makes no shape of a flat primitive, and thickens a hull", "choose_shape"),
    "sdf-resolution": ("SDF with no resolution", "PhysX bakes no field, and collides a convex hull", "reset_setting"),
    "sdf-materials": ("SDF with several materials", "PhysX has no per-face materials on an SDF"),
    "rest-offset": ("Rest offset too large", "PhysX rejects the offsets", "reset_setting"),
    "missing-target": ("Joint's body is missing", "The joint is inactive, in PhysX as in the preview"),
    "same-body": ("Joint to the same body", "PhysX makes no joint"),
    "no-dynamic-body": ("Joint with no dynamic body", "PhysX makes no joint"),
    "reversed-limits": ("Limits are reversed", "PhysX frees a slider, and stops a hinge at 90°", "swap_limits"),
    "cone-angle": ("Cone angle out of range", "PhysX applies no cone", "clamp_cone_angle"),
    "reversed-distances": ("Distances are reversed", "PhysX cannot keep both bounds", "swap_distances"),
    "wrong-coupling": ("Gear or rack on the wrong joints", "PhysX couples nothing, or the wrong motions"),
    "zero-ratio": ("Ratio of zero", "PhysX cannot couple the joints", "reset_setting"),
    "nested-articulation": ("Nested articulation roots", "PhysX rejects the inner root", "remove_articulation"),
    "articulation-loop": ("Loop in an articulation", "PhysX cuts the loop where it likes", "exclude_joint"),
    "articulation-joint": ("Joint unfit for an articulation", "PhysX locks its sliding axes", "exclude_joint"),
    "articulation-link": ("Articulation on a fixed body", "PhysX ignores the root", "remove_articulation"),
    "kinematic-link": ("Kinematic body in an articulation", "PhysX makes it a link, which falls", "exclude_joint"),
    "no-contacts": ("Colliders that cannot touch", "On the GPU, PhysX lets them pass through each other"),
    "file-error": ("Error in the file", ""),
    "comes-apart": ("Joint comes apart", "PhysX is likely to stretch it too"),
    "unstable": ("Simulation fails", "PhysX is likely to fail too"),
}) | _rules("warning", {
    "zero-mass": ("Mass or density of zero", "PhysX reads zero as not given, and computes it", "reset_setting"),
    "unlikely-inertia": (
        "Inertia unlike the shape", "PhysX uses it, so the body turns too slowly, or shakes", "compute_inertia"
    ),
    "far-center-of-mass": (
        "Center of mass far away", "PhysX uses it, so the body swings about a point outside itself", "reset_setting"
    ),
    "no-collider": ("Body with no collider", "PhysX lets it fall through everything", "add_colliders"),
    "nested-body": ("Body under a body", "PhysX moves it on its own: a parent holds nothing", "remove_body"),
    "mirrored": ("Mirrored scale", "PhysX mirrors meshes, but other readers may turn them inside out"),
    "nothing-to-fit": ("No mesh to fit to", "PhysX gets the shape at its last size", "remove_collider"),
    "stale-primitive": ("Primitive unlike its mesh", "PhysX gets the shape, not what you see", "refit_primitive"),
    "uneven-scale": ("Round shape scaled unevenly", "PhysX keeps it round, at the larger scale", "choose_shape"),
    "concave-hull": ("Concave mesh as one hull", "PhysX fills its hollows", "decompose_hull"),
    "many-parts": ("Many parts as one shape", "PhysX gets one solid; try Split into Bodies", "split_into_bodies"),
    "bare-instances": (
        "Instances with no collider", "PhysX gets none of them; try Split into Bodies", "split_into_bodies"
    ),
    "hull-vertices": ("Hull with over 64 vertices", "PhysX may not be able to use it on the GPU", "reset_setting"),
    "oblong-hull": ("Oblong hull", "PhysX cooks it for the CPU only", "fit_primitive"),
    "inward-normals": ("Faces point inward", "PhysX collides only with their front", "flip_normals"),
    "open-sdf": ("Open SDF mesh", "PhysX closes the holes its own way"),
    "cpu-contacts": ("Contacts leave the GPU", "PhysX finds them on the CPU, which slows a GPU run"),
    "mass-ratio": ("Very unequal masses", "PhysX lets joints stretch and contacts sink between them"),
    "few-iterations": ("Too few solver iterations", "PhysX lets it sag, lag or stretch", "raise_iterations"),
    "beyond-iterations": ("Too much for the solver", "PhysX lets it sag, lag or come apart", "articulate_rig"),
    "other-pieces": ("Pieces left to PhysX", "PhysX cooks other pieces, of another weight", "export_pieces"),
    "size-ratio": ("Very unequal sizes", "PhysX's contacts between them may jitter or be missed"),
    "overlap": ("Colliders overlap at the start", "PhysX pushes them apart at once", "filter_pair"),
    "animated-dynamic": ("Animated dynamic body", "PhysX ignores the animation", "make_kinematic"),
    "animated-static": ("Animated static collider", "PhysX moves it, but it carries nothing along", "make_kinematic"),
    "turned-velocity": (
        "Velocity on a turned body", "PhysX reads it in world space, but Newton in the body's own", "localize_velocity"
    ),
    "ccd-off": ("CCD is off in the scene", "PhysX does not sweep the body", "allow_ccd"),
    "ccd-kinematic": ("Swept CCD on a kinematic body", "PhysX sweeps only dynamic bodies", "use_speculative_ccd"),
    "several-groups": ("Collider in several groups", "PhysX keeps only the first"),
    "group-flags": ("Group inverts or merges", "PhysX ignores both flags", "resolve_group"),
    "frames-apart": ("Joint frames are apart", "PhysX snaps the bodies together at the first step", "join_frames"),
    "start-outside-limits": (
        "Start outside the limits", "PhysX throws the joint back inside at the first step", "start_within_limits"
    ),
    "no-drives": ("Robot with no drives", "PhysX lets it go limp, and no controller can move it", "hold_rig"),
    "weak-drive": ("Drive too weak for its load", "PhysX lets the joint sink", "raise_force_limit"),
    "welded-wheels": ("Wheeled base welded in place", "PhysX spins its wheels, and it goes nowhere", "free_base"),
    "away-from-home": ("Posed away from home", "PhysX starts this joint as it is posed", "go_home"),
    "crossed-limits": ("Limits are reversed", "PhysX locks the axis", "swap_limits"),
    "one-sided-limit": (
        "Limit with one side", "PhysX picks the other side itself, or drops the limit", "clamp_limits"
    ),
    "wide-limit": (
        "Limit at or past 180°", "PhysX stops a hinge at 180° and a swing at 90°, and a twist jumps", "clamp_limits"
    ),
    "one-cone-angle": ("Cone with one angle", "PhysX applies no cone", "complete_cone"),
    "drive-without-gains": ("Drive with no gains", "PhysX's drive does nothing", "tune_drive"),
    "drive-on-locked-axis": ("Drive on a locked axis", "PhysX keeps the axis locked", "disable_drive"),
    "drive-on-spherical": ("Drive on a spherical joint", "PhysX ignores it; use a D6 joint", "disable_drive"),
    "target-outside-limits": ("Drive aims past a limit", "PhysX stops at the limit and keeps pushing", "clamp_target"),
    "unequal-swing-gains": ("Unequal swing drives", "PhysX may use one drive's gains for both", "match_swing_gains"),
    "unequal-swing-limits": ("Unequal swing limit tuning", "PhysX uses one axis's for both", "match_swing_limits"),
    "tuning-without-limit": ("Limit tuning with no limit", "PhysX ignores it", "reset_tuning"),
    "bounce-needs-pgs": ("Limit bounce with the TGS solver", "PhysX's limits bounce only with PGS", "use_pgs"),
    "tuning-in-articulation": ("Limit tuning in an articulation", "PhysX keeps the limit hard", "reset_tuning"),
    "welded-base": ("Articulation's base cannot move", "PhysX welds that joint, whatever its type", "root_on_body"),
    "ignored-root": ("Articulation root with no effect", "PhysX solves the joints as ordinary ones", "root_on_body"),
    "break-in-articulation": ("Break force in an articulation", "PhysX never breaks the joint", "exclude_joint"),
    "needs-articulation": ("Joint needs an articulation", "PhysX ignores that, as does the preview", "articulate"),
    "older-joint-settings": (
        "Joint settings for older PhysX", "PhysX now ignores that schema, as does the preview", "renew_joint_settings"
    ),
    "friction-order": (
        "Dynamic joint friction above static", "PhysX gets the dynamic value for both", "raise_static_friction"
    ),
    "idle-mimic": ("Mimic that couples nothing", "PhysX lets the joint move on its own", "disable_mimic"),
    "mimic-needs-limits": ("Mimic on a hinge with no limits", "PhysX drops the mimic", "give_far_limits"),
    "tendon-without-root": ("Tendon with no root", "PhysX makes no tendon", "root_tendon"),
    "tendon-gap": ("Joint that its tendon cannot reach", "PhysX leaves the joint out of the tendon"),
    "ignored-on-body": ("Setting that this body ignores", "PhysX ignores it", "make_kinematic"),
    "concave-polygon": (
        "Concave polygons", "PhysX cuts them into fans, which cover their notches too", "triangulate_concave"
    ),
    "not-simulated": (
        "Kept, but not simulated", "PhysX or another engine may obey that, and then move unlike the preview"
    ),
    "idle-motors": ("Motors that are no drives", "PhysX ignores them, and lets the robot collapse", "drive_motors"),
    "no-floor": ("Robot with no floor", "It falls for ever", "add_floor"),
    "ignored-usd": ("USD data with no effect", "PhysX ignores it; it is written back as it came"),
    "file-warning": ("Mistake in the file", ""),
    "left-out": ("Left out or changed on reading", ""),
    "two-simulations": ("Also a Blender rigid body", "Both move it, and only ours is exported", "remove_native_body"),
    "constrained-body": ("Dynamic body with a constraint", "PhysX ignores the constraint", "make_kinematic"),
    "ragdoll-in-pieces": ("Ragdoll in pieces", "PhysX lets the pieces fall apart, which tears the skin"),
    "breaks": ("Joint breaks", "PhysX is likely to break it too"),
    "falls": ("Body falls for ever", "PhysX lets it fall too"),
    "restless": ("Does not settle", "It will keep moving in PhysX too; more damping may calm it"),
})
# fmt: on


@dataclass(frozen=True)
class Finding:
    code: str
    subject: str
    """The name of the object, material, group or scene."""
    problem: str
    setting: str = ""
    """The stored property at fault, such as `joint.angular.lower`, where there is one."""
    other: str = ""
    """The name of the second object of a pair."""
    fixable: bool = True
    """False where the rule's fix does not suit this case."""
    other_fix: str = ""
    """The fix that suits this case in place of the rule's."""

    @property
    def level(self) -> Level:
        return RULES[self.code].level

    @property
    def title(self) -> str:
        return RULES[self.code].title

    @property
    def consequence(self) -> str:
        return RULES[self.code].consequence

    @property
    def fix(self) -> str:
        return (self.other_fix or RULES[self.code].fix) if self.fixable else ""

    @property
    def message(self) -> str:
        return f"{self.problem}. {self.consequence}" if self.consequence else self.problem

    def as_dict(self) -> dict[str, str]:
        names = ("level", "code", "subject", "setting", "other", "problem", "consequence", "fix")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        return f"{self.level}: {self.subject}: {self.message} [{self.code}]"


def about(node: Node, code: str, problem: str, setting: str = "", **details: Any) -> Finding:
    return Finding(code, node.name, problem, setting, **details)


def folded(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings of one rule say the same if they differ only in their figures and their objects."""

    def gist(finding: Finding) -> tuple[str, str]:
        return finding.code, without_figures(
            finding.problem.replace(finding.other, "") if finding.other else finding.problem
        )

    return fold(findings, gist)


def folded_text(row: list[Finding]) -> str:
    first = row[0]
    count = times([each.problem for each in row])
    return str(replace(first, subject=listed([each.subject for each in row]), problem=first.problem + count))


def errors_first(findings: Iterable[Finding]) -> list[Finding]:
    """Each once, though many instances of an object may have it."""
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.level != "error")
