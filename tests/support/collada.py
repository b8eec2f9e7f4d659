"""Small COLLADA documents built from text, and the outside judges of what we write."""

import dataclasses
import functools

import numpy as np
from lxml import etree

from physics_assets.io.collada import read_file, write_file
from physics_assets.model.mass import mass_properties
from physics_assets.model.report import Report
from support.files import DATA, shared_file

FIXTURES = DATA / "collada"
EXPORTER = "OpenCOLLADA2015; Version: 1.6"
MAYA = "Maya 7.0 | ColladaMaya v2.01 | FCollada v1.12"
OLD_BLENDER = "Blender v:242 - Illusoft Collada Exporter v:0.2.65"
BULLET = "Bullet Physics SDK 2.69 Snapshot(BulletColladaConverter)"
BALL = "<shape><sphere><radius>0.5</radius></sphere></shape>"
NO_POSE = "0 0 0 1 0 0 0"


def document(content="", *, tool="", meter=1, up="Z_UP"):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><contributor><authoring_tool>{tool}</authoring_tool></contributor>
<unit meter="{meter}"/><up_axis>{up}</up_axis></asset>
{content}
</COLLADA>"""


def visual_scene(nodes, libraries="", **options):
    content = f'<library_visual_scenes><visual_scene id="seen">{nodes}</visual_scene></library_visual_scenes>'
    return document(f'{libraries}{content}<scene><instance_visual_scene url="#seen"/></scene>', **options)


def physics(model, nodes='<node id="a"/>', bindings=None, *, libraries="", common="", **options):
    """One model, in which by default each body `a`, `b` or `c` is bound to the node of the same id."""
    if bindings is None:
        bound = [sid for sid in "abc" if f'<rigid_body sid="{sid}"' in model]
        bindings = "".join(f'<instance_rigid_body body="{sid}" target="#{sid}"/>' for sid in bound)
    return document(
        f"""{libraries}
<library_visual_scenes><visual_scene id="seen">{nodes}</visual_scene></library_visual_scenes>
<library_physics_models><physics_model id="model">{model}</physics_model></library_physics_models>
<library_physics_scenes><physics_scene id="felt">
<instance_physics_model url="#model" sid="placed">{bindings}</instance_physics_model>
<technique_common>{common}</technique_common></physics_scene></library_physics_scenes>
<scene><instance_physics_scene url="#felt"/><instance_visual_scene url="#seen"/></scene>""",
        **options,
    )


def px(root, content):
    return f'<extra><technique profile="PhysX_3.x"><{root}>{content}</{root}></technique></extra>'


def body(content=f"<mass>1</mass>{BALL}", sid="a", pose=None, extras=""):
    extra = px("px_rigid_body", f"<global_pose>{pose}</global_pose>{extras}") if pose else ""
    return f'<rigid_body sid="{sid}"><technique_common>{content}</technique_common>{extra}</rigid_body>'


def constraint(common="", extras=None, *, first="", second="a", frame0="", frame1="", poses=(NO_POSE, NO_POSE)):
    local_poses = f"<local_pose0>{poses[0]}</local_pose0><local_pose1>{poses[1]}</local_pose1>"
    return f"""<rigid_constraint sid="joint"><ref_attachment rigid_body="{first}">{frame0}</ref_attachment>
<attachment rigid_body="{second}">{frame1}</attachment><technique_common>{common}</technique_common>
{"" if extras is None else px("px_d6joint", local_poses + extras)}</rigid_constraint>"""


def limits(angular=("0 0 0", "0 0 0"), linear=("0 0 0", "0 0 0")):
    pairs = {"swing_cone_and_twist": angular, "linear": linear}
    inner = "".join(f"<{tag}><min>{low}</min><max>{high}</max></{tag}>" for tag, (low, high) in pairs.items())
    return f"<limits>{inner}</limits>"


def geometry(primitives, positions="0 0 0  1 0 0  1 1 0  0 1 0  0 0 1", sources="", kind="mesh"):
    """A library with the geometry `mesh`. In `primitives`, VERTEX stands for the usual input."""
    primitives = primitives.replace("VERTEX", '<input semantic="VERTEX" source="#vertices" offset="0"/>')
    return f"""<library_geometries><geometry id="mesh"><{kind}>{source("positions", positions, "XYZ")}{sources}
<vertices id="vertices"><input semantic="POSITION" source="#positions"/></vertices>
{primitives}</{kind}></geometry></library_geometries>"""


def source(name, values, params):
    named = "".join(f'<param name="{each}" type="float"/>' for each in params)
    return f"""<source id="{name}"><float_array id="{name}-array">{values}</float_array><technique_common>
<accessor source="#{name}-array" stride="{len(params)}">{named}</accessor></technique_common></source>"""


def load(path, **options):
    report = Report()
    return read_file(path, report, **options), report


def read(folder, text, name="scene.dae", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(folder / name, **options)


def write(folder, asset, name="written.dae", **options):
    report = Report()
    write_file(asset, folder / name, report, **options)
    return folder / name, report


def round_trip(folder, asset, **options):
    """The asset as it comes back, and the report of writing it. Reading our own file must have nothing to say."""
    path, report = write(folder, asset, **options)
    back, reading = load(path)
    assert [entry for entry in reading if "triangle mesh collides" not in entry.message] == []
    return back, report


def texts(path, tag):
    """The text of each element with a local name, as lxml reads it."""
    return [each.text or "" for each in etree.parse(path).iter(f"{{*}}{tag}")]


def fields(report):
    return {entry.field for entry in report}


def named(parts, name):
    (found,) = (part for part in parts if getattr(part, "node", part).name == name)
    return found


def mass_of(asset, one):
    return mass_properties(one, asset.colliders_by_body()[one])


def axis_of(joint):
    """The world direction of a hinge or slider."""
    return joint.frame0[:3, "XYZ".index(joint.settings.axis)]


def summary(value):
    """An asset as nested plain values, for comparing two that should be the same."""
    if isinstance(value, np.ndarray):
        return (value.round(6) + 0).tolist()
    if dataclasses.is_dataclass(value):
        return {each.name: summary(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: summary(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [summary(each) for each in value]
    return round(value, 6) if isinstance(value, float) else value


@functools.cache
def _schema(folder):
    class Offline(etree.Resolver):
        def resolve(self, url, _, context):
            name = url.rpartition("/")[2]
            return self.resolve_filename(str(folder / name), context) if url.startswith("http") else None

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(Offline())
    return etree.XMLSchema(etree.parse(folder / "COLLADAPhysX3Schema.xsd", parser))


def schema_errors(path):
    """Against COLLADA 1.4.1 and the PhysX extension. The calling test is skipped where the schemas are absent."""
    schema = _schema(shared_file("data/collada/schemas"))
    schema.validate(etree.parse(path, etree.XMLParser(huge_tree=True)))
    return [f"line {error.line}: {error.message}" for error in schema.error_log]
