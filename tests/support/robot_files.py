"""Small URDF and MJCF files, and ways to read them back."""

import bpy
import mujoco

from physics_assets.addon import api
from physics_assets.io.common.documents import input_format_of
from physics_assets.model.report import Report

from .files import DATA

ROVER, DIGGER = DATA / "robot_files" / "rover.urdf", DATA / "robot_files" / "digger.xml"
INERTIAL = '<inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>'


def link(name, inside=""):
    return f'<link name="{name}">{INERTIAL}{inside}</link>'


def joint(name, kind, parent, child, inside=""):
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inside}</joint>'


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def urdf(folder, *elements, name="robot.urdf"):
    return saved(folder / name, f'<robot name="robot">{"".join(elements)}</robot>')


def mjcf(folder, bodies, more=""):
    return saved(folder / "model.xml", f"<mujoco><worldbody>{bodies}</worldbody>{more}</mujoco>")


def read(path, **options):
    """The asset and the report, without Blender."""
    report = Report()
    return input_format_of(path).read(path, report, **options), report


def named(parts):
    return {part.node.name: part for part in parts}


def stored_joint(name):
    return bpy.data.objects[name].physics_assets.joint


def compiled(path):
    """MuJoCo reads URDF too, and is asked to keep every link."""
    spec = mujoco.MjSpec.from_file(str(path))
    spec.compiler.fusestatic = False
    return spec.compile()


def exported(path, **options):
    """The scene as MuJoCo compiles its export, and the report."""
    report = api.export_file(path, **options)
    return compiled(path), report
