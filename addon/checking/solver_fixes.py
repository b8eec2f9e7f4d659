"""Fixes for rigs that need more of PhysX's solver. Each takes the object of one of the rig's joints."""

from bpy.types import Object

from ...model.analysis.rigs import FLUTTER_MARGIN, Rig, rigs_of
from ...model.analysis.solver_settings import RATES, choose, solved_parts
from ...model.asset import Body
from ...model.checks import Finding
from ...model.report import AssetError
from ..authoring.objects import editable_physics
from ..authoring.settings import assign
from ..blender_types import current_context
from ..scene.reader import SceneAsset
from .mechanism_fixes import articulate, read_joint

STEADY_RATE = RATES[-2]
"""The steps a second for which a chain gets its armature."""


def raise_iterations(obj: Object, _: Finding) -> None:
    found, rig = _read_rig(obj)
    choice = choose([rig], found.asset.settings.steps_per_second)
    for part in solved_parts(rig):
        stored = editable_physics(found.objects[part.node])
        (stored.body if isinstance(part, Body) else stored.articulation).position_iterations = choice.iterations[rig]
    if choice.rate != found.asset.settings.steps_per_second:
        editable_physics(current_context().scene).steps_per_second = choice.rate


def articulate_rig(obj: Object, finding: Finding) -> None:
    """In PhysX a light link under tension would explode. Armature steadies it, and hardly slows a swing."""
    articulate(obj, finding)
    found, rig = _read_rig(obj)
    for joint, (pull, inertia) in rig.tension.items():
        if joint in rig.articulated and (lacking := 1.01 * FLUTTER_MARGIN * pull / STEADY_RATE**2 - inertia) > 0:
            assign(editable_physics(found.objects[joint.node]).joint, {"armature": joint.settings.armature + lacking})


def _read_rig(obj: Object) -> tuple[SceneAsset, Rig]:
    found, joint = read_joint(obj)
    owners = found.asset.owners()
    ends = {owners[joint.target0], owners[joint.target1]}
    if (rig := next((each for each in rigs_of(found.asset) if ends.intersection(each.bodies)), None)) is None:
        raise AssetError(f"{obj.name}: it joins no dynamic body any more; check again")
    return found, rig
