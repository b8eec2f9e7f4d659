"""Writing a file, step by step."""

import re
from functools import partial
from pathlib import Path

from ....model.asset import Asset, Node
from ....model.report import AssetError, Report
from ...common.atomic import write_whole
from ...common.companions import Paths, write_with_companions
from ...common.file_names import portable
from ...common.kept import report_kept_for_others
from ...common.xml_tree import Element, serialize
from ...formats import URDF
from ...robots.couplings import couplings_of
from ...robots.losses import report_for_all, report_losses
from ...robots.names import FileNames, name_in_file
from ...robots.notes import HOME, kept_on, note_of
from ...robots.spelling import amounts
from ...robots.tree import LinkTree
from ..kept import follow_renames
from ..packages import MOST_LEVELS
from ..packages import package_name as name_of_package
from .links import LinkWriter
from .shapes import ShapeWriter

_WRITTEN = {
    "scene": "",
    "body": "",
    "collider": "",
    "material": "",
    "joint": "*.drive.max_force angular*.max_velocity linear*.max_velocity cone.max_velocity *.start_position "
    "cone.angle? cone.starts_at_zero distance.* *.drive.*",
    "articulation": "self_collisions",
}
_BUILD_FILE = """cmake_minimum_required(VERSION 3.8)
project({name} NONE)
find_package(ament_cmake REQUIRED)
install(DIRECTORY . DESTINATION share/${{PROJECT_NAME}})
ament_package()
"""


def write_file(asset: Asset, path: Path | str, report: Report, *, package_name: str = "") -> None:
    """Write URDF, with its meshes and images in a folder `NAME_meshes` beside it.

    They are named by relative paths, or with `package_name` by `package://` URIs.
    """
    path, tree, names = Path(path), LinkTree(asset, report, balls=False), FileNames()
    package = _package_folder(path, package_name) if package_name else None
    prefix = f"package://{package_name}/{path.absolute().parent.relative_to(package).as_posix()}/" if package else ""
    tree.dissolve_mounts()
    shapes = ShapeWriter(tree, names, report)
    links = LinkWriter(tree, names, shapes, report)
    links.write()
    robots = [node for node in asset.nodes if note_of(node).role == "robot"]
    root = Element("robot", {"name": name_in_file(robots[0]) if len(robots) == 1 else path.stem})
    root.children = [*shapes.materials.values(), *links.elements]
    _write_mimics(tree, links, report)
    _write_home(root, links)
    _write_kept(root, robots, links, names)
    shapes.report_replaced()
    _report_unwritten(tree, report)

    def document(paths: Paths) -> bytes:
        for file, element in shapes.references:
            element.set(filename=prefix.replace("/./", "/") + paths[file])
        return serialize(root)

    files = list(dict.fromkeys(file for file, _ in shapes.references))
    write_with_companions(path, document, files, portable(f"{path.stem}_meshes"))
    if package and not (package / "package.xml").exists():
        _write_package(package, package_name, report)


def _package_folder(path: Path, name: str) -> Path:
    """The nearest folder that is that package or has its name, and else the file's own."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise AssetError(f"{path.name}: the package's name '{name}' must be letters, digits and underscores")
    for folder in path.absolute().parents[: MOST_LEVELS + 1]:
        if (known := name_of_package(folder)) and known != name:
            raise AssetError(f"{path.name}: it would lie in the package {known}, and not in {name}")
        if known or folder.name == name:
            return folder
    return path.absolute().parent


def _write_package(folder: Path, name: str, report: Report) -> None:
    package = Element("package", {"format": "3"})
    for tag, text in (("name", name), ("version", "0.0.0"), ("description", "A robot description")):
        package.add(tag, text)
    package.add("maintainer", "TODO", email="todo@example.com")
    package.add("license", "TODO")
    package.add("buildtool_depend", "ament_cmake")
    package.add("export").add("build_type", "ament_cmake")
    write_whole(folder / "package.xml", serialize(package))
    if not (folder / "CMakeLists.txt").exists():
        write_whole(folder / "CMakeLists.txt", _BUILD_FILE.format(name=name).encode())
    report.warn("package.xml", "", f"it is new in {folder}; fill in its maintainer and license")


def _write_mimics(tree: LinkTree, links: LinkWriter, report: Report) -> None:
    leaders = {}
    for joint, follower, leader, ratio, offset in couplings_of(tree, report):
        # A joint has one mimic, so a gear between two others follows the one and leads the other.
        if follower in leaders and ratio:
            follower, leader, ratio, offset = leader, follower, 1 / ratio, -offset / ratio
        ahead = leader
        while ahead in leaders and ahead is not follower:
            ahead = leaders[ahead]
        if follower in leaders or ahead is follower or not {follower, leader} <= links.joints.keys():
            report.dropped(joint.node.name, "mimic", "in URDF a joint follows one other at most, and never itself")
            continue
        leaders[follower] = leader
        factors = {"multiplier": amounts(ratio), "offset": amounts(round(offset, 7))}
        links.joints[follower].add("mimic", joint=links.joints[leader].get("name"), **factors)


def _write_home(root: Element, links: LinkWriter) -> None:
    """URDF has no start pose. This is how SRDF gives one, and URDF's parsers pass over it."""
    if any(each.start for each in links.joints):
        state = root.add("group_state", name=HOME, group="all")
        for coordinate, joint in links.joints.items():
            state.add("joint", name=joint.get("name"), value=amounts(coordinate.start))


def _write_kept(root: Element, robots: list[Node], links: LinkWriter, names: FileNames) -> None:
    elements = list(links.kept)
    for robot in robots:
        if kept := kept_on(robot, "urdf"):
            root.set(**kept.attributes)
            root.children += kept.children
            elements += [(robot, each) for each in kept.children]
    for robot, element in elements:
        follow_renames(element, partial(names.renamed, robot))


def _report_unwritten(tree: LinkTree, report: Report) -> None:
    asset = tree.asset
    for joint in tree.joints:
        if joint in tree.loops:
            report.dropped(joint.node.name, "kind", "it closes a loop, and URDF has none, so the loop is cut here")
        elif joint.settings.kind == "DISTANCE" or (joint.settings.kind == "D6" and joint.settings.distance.maximum):
            report.dropped(joint.node.name, "distance", "URDF has no limit on a distance")
    driven = [
        joint.node.name for joint, chain in tree.chains.items() if any(each.settings.drive.enabled for each in chain)
    ]
    moved = [link.node.name for link in tree.world.below() if link.node and link.is_kinematic]
    selves = [each.node.name for each in asset.articulations if each.settings.self_collisions]
    for subjects, field, message in (
        (driven, "drive", "URDF has a drive's force limit, but not its gains and targets"),
        ([joint.node.name for joint in tree.joints if joint.tendons], "tendons", "URDF has no tendons"),
        (moved, "kind", "URDF has no animation, so it is fixed to the world"),
        ([first.name for first, _ in asset.filtered_pairs], "filtered", "URDF has no collision filters"),
        ([group.name for group in asset.groups], "group", "URDF has no collision groups"),
        (selves, "self_collisions", "URDF does not say whether links collide, and most programs assume not"),
        (["Scene"] * (amounts(*asset.gravity) != amounts(*Asset().gravity)), "gravity", "URDF has no place for it"),
    ):
        report_for_all(report, subjects, field, message)
    report_losses(asset, URDF, _WRITTEN, report)
    report_kept_for_others(asset, URDF, report)
