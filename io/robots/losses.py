"""Reports every setting that is in use and that a writer has not said it writes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from ...model.asset import Asset
from ...model.joint_axes import moving_axes
from ...model.report import Report
from ...model.settings.declaration import changed_settings
from ...model.settings.joint import BLOCKS_IN_USE
from ..formats import Format

# These shape the geometry or the mass, and what is written is their result.
_RESOLVED = {
    "body": "kind mass density mass_distribution center_of_mass inertia principal_axes",
    "collider": "shape collides trigger size radius height axis offset rotation mass density center_of_mass inertia "
    "principal_axes hollow hull_vertex_limit min_thickness max_hulls error_percentage max_spheres "
    "fill_voxel_resolution weld_tolerance simplification",
    "material": "density",
    "joint": "kind active broken axis exclude_from_articulation gear_ratio rack_ratio *.motion *.lower *.upper "
    "mimic.enabled mimic.*axis mimic.ratio mimic.*offset *.viscous_friction *.dynamic_friction",
    "articulation": "active",
}
_ALL_BLOCKS = {name for names in BLOCKS_IN_USE.values() for name in names}
_MOST_NAMED = 3


def report_losses(asset: Asset, own: Format, written: Mapping[str, str], report: Report) -> None:
    """`written` has, for each kind of part, the patterns of the settings that the writer deals with."""
    lost: dict[tuple[str, str], list[str]] = defaultdict(list)
    patterns = {kind: f"{_RESOLVED.get(kind, '')} {text}".split() for kind, text in written.items()}
    for kind, subject, path in _in_use(asset):
        if not any(fnmatchcase(path, pattern) for pattern in patterns[kind]):
            lost[kind, path].append(subject)
    for (_, path), subjects in lost.items():
        report_for_all(report, subjects, path, f"{own.title} has no place for it")


def report_idle_efforts(asset: Asset, own: Format, report: Report) -> None:
    """URDF's effort and a motor's range are the force limit of a drive that is off. USD and COLLADA lack that."""
    drives = ((joint, axis.drive) for joint in asset.joints for axis in moving_axes(joint.settings).values())
    names = [joint.node.name for joint, drive in drives if not drive.enabled and drive.max_force < math.inf]
    report_for_all(report, names, "max_force", f"{own.title} holds a force limit only for a drive that is on")


def report_for_all(report: Report, subjects: list[str], field: str, message: str, *, dropped: bool = True) -> None:
    """One entry for a loss that all the joints of a robot share."""
    tell = report.dropped if dropped else report.approximated
    subjects = list(dict.fromkeys(subjects))
    if len(subjects) > _MOST_NAMED:
        tell(subjects[0], field, f"{message}, here and on {len(subjects) - 1} others")
        return
    for subject in subjects:
        tell(subject, field, message)


def _in_use(asset: Asset) -> Iterator[tuple[str, str, str]]:
    yield from (("scene", "Scene", path) for path in changed_settings(asset.settings))
    yield from (("material", "Scene", path) for path in changed_settings(asset.default_material))
    for material in asset.materials:
        yield from (("material", material.name, path) for path in changed_settings(material.settings))
    for body in asset.bodies:
        paths = [path for path in changed_settings(body.settings) if path != "angular_damping"]
        # These formats have no damping, so even the default is lost.
        paths += ["angular_damping"] * (body.settings.kind == "DYNAMIC" and body.settings.angular_damping > 0)
        yield from (("body", body.node.name, path) for path in paths)
    yield from (("collider", each.node.name, "face_materials") for each in asset.colliders if each.face_materials)
    for kind, parts in (("collider", asset.colliders), ("articulation", asset.articulations)):
        yield from ((kind, part.node.name, path) for part in parts for path in changed_settings(part.settings))
    for joint in asset.joints:
        unused = _ALL_BLOCKS.difference(BLOCKS_IN_USE[joint.settings.kind])
        for path in changed_settings(joint.settings):
            name, _, rest = path.partition(".")
            block = getattr(joint.settings, name)
            if name not in unused and not (
                rest == "static_friction" and block.static_friction <= block.dynamic_friction
            ):
                yield "joint", joint.node.name, path
