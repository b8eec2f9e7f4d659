"""Finding a rig's self-collisions in the scene, and filtering them."""

from collections.abc import Generator, Iterable

from bpy.types import Object

from ...engines.cooking import Cooking
from ...model.checks.self_collisions import LinkPair, SelfCollisions, find_self_collisions
from ...model.report import AssetError, Report
from .. import preview
from ..authoring.filters import filter_links
from ..authoring.objects import Family
from ..blender_types import Context, find
from ..preview.tools.jobs import COOKING_POLL
from ..properties.access import has_part
from ..runtime import cooker
from .posing import pose
from .rig import authored_rig


def find_in_rig(
    context: Context, obj: Object, poses: int, report: Report
) -> Generator[tuple[str, float], None, SelfCollisions]:
    """Yields what it is doing, and the share that is done."""
    robot = authored_rig(context, obj, meshes=True).robot
    cooking = Cooking(cooker(), robot.asset)
    while not cooking.wait(COOKING_POLL):
        yield f"Cooking {cooking.name}", cooking.done / max(cooking.total, 1)
    return (yield from find_self_collisions(robot, poses, report))


def filter_named(context: Context, pairs: Iterable[tuple[str, str]]) -> None:
    for first, second in [(_link(context, first), _link(context, second)) for first, second in pairs]:
        filter_links(first, second)


def show_pair(context: Context, pair: LinkPair) -> list[Object]:
    """Pose the rig so that the two links touch, which ends a preview. Returns the objects of both."""
    links = [_link(context, pair.first), _link(context, pair.second)]
    preview.stop(context.scene)
    rig = authored_rig(context, links[0])
    positions = rig.posed()
    for name, position in pair.positions.items():
        positions[rig.index_of(name)] = position
    pose(context, rig, positions)
    family = Family()
    return [obj for link in links for obj in reversed(family.compound(link)) if not has_part(obj, "joint")]


def _link(context: Context, name: str) -> Object:
    if (obj := find(context.scene.objects, name)) is None:
        raise AssetError(f"{name}: it is gone; search for self-collisions again")
    return obj
