"""Geoms as colliders and visuals, with their meshes, looks and friction; and sites."""

from dataclasses import replace

import mujoco
import numpy as np

from ....model.asset import Collider, Material
from ....model.geometry.polygons import fan_triangles
from ....model.settings import ColliderSettings, MaterialSettings
from ....model.shapes import Mesh
from ....model.transforms import compose, invert_pose
from ....model.visuals import Visual
from ...common.xml_tree import Element
from ...robots.assembly import Assembly, Part
from ...robots.losses import report_for_all
from ...robots.notes import keep
from ...robots.shapes import primitive_visual, triangle_visual
from ...robots.spelling import amounts
from .compiled import Compiled, pose_of
from .looks import Looks

FIRST_HIDDEN_GROUP = 3
PLANE_SIZE = 10.0
"""The width at which an endless plane is shown."""
_MODELLED = "type size pos quat fromto mesh hfield material rgba mass density shellinertia fitscale"
_TUNING = "contype conaffinity condim friction priority solref solimp solmix margin gap"


class GeomReader:
    def __init__(self, compiled: Compiled, assembly: Assembly, parts: list[Part]) -> None:
        self._compiled, self._assembly, self._parts = compiled, assembly, parts
        self._model, self._looks = compiled.model, Looks(compiled)
        self._meshes: dict[int, tuple[Visual, Mesh]] = {}
        self._visuals: dict[tuple[object, ...], Visual] = {}
        self._approximated: dict[str, list[str]] = {}
        self.colliders: dict[int, Collider] = {}

    def read(self) -> None:
        model = self._model
        paired = {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}
        for index in range(model.ngeom):
            self._read_geom(index, bool(model.geom_contype[index] or model.geom_conaffinity[index] or index in paired))
        for index in range(model.nsite):
            name, local = model.site(index).name, pose_of(model.site_pos[index], model.site_quat[index])
            node = self._assembly.add_shape(self._parts[model.site_bodyid[index]], name, local)
            kept = self._compiled.element("site", name, "pos quat fromto material mesh")
            kept.set(size=amounts(*model.site_size[index]), type=kept.get("type").replace("mesh", ""))
            keep(node, "mjcf", kept)
        self._read_friction()
        for message, names in self._approximated.items():
            report_for_all(self._compiled.report, names, "shape", message, dropped=False)

    def _read_geom(self, index: int, collides: bool) -> None:
        model, name = self._model, self._model.geom(index).name
        kind = mujoco.mjtGeom(model.geom_type[index]).name.removeprefix("mjGEOM_")
        local, data = pose_of(model.geom_pos[index], model.geom_quat[index]), model.geom_dataid[index]
        kept, mesh = self._compiled.element("geom", name, _MODELLED), None
        self._compiled.note_unknown(name, kept, f"{_TUNING} castshadow")
        if kind in ("MESH", "SDF"):
            if model.mesh(data).name in self._compiled.missing_meshes:
                return
            local = local @ invert_pose(pose_of(model.mesh_pos[data], model.mesh_quat[data]))
            settings, (visual, mesh) = ColliderSettings("SDF" if kind == "SDF" else "CONVEX_HULL"), self._mesh(data)
        elif kind == "HFIELD":
            rows = {"nrow": str(model.hfield_nrow[data]), "ncol": str(model.hfield_ncol[data])}
            kept.add("hfield", **rows, base=amounts(model.hfield_size[data, 3]))
            settings, mesh = ColliderSettings("TRIANGLE_MESH"), self._height_field(data)
            visual = triangle_visual(name, mesh)
        elif kind == "ELLIPSOID":
            kept.add("ellipsoid")
            ball = primitive_visual(name, ColliderSettings("SPHERE", radius=1), None)
            settings, visual = ColliderSettings("CONVEX_HULL"), ball.transformed(compose(scale=model.geom_size[index]))
            mesh = Mesh(visual.positions, fan_triangles(visual.face_sizes, visual.corners)[0])
            if collides:
                self._approximated.setdefault("PhysX has no ellipsoid, so it collides as a convex hull", []).append(
                    name
                )
        else:
            x, y, z = (2 * model.geom_size[index]).tolist()
            settings = ColliderSettings(kind)
            if kind in ("BOX", "PLANE"):
                settings.size = (x, y, z) if kind == "BOX" else (x or PLANE_SIZE, y or PLANE_SIZE, 1.0)
            else:
                settings.radius, settings.height = x / 2, settings.height if kind == "SPHERE" else y
            visual = primitive_visual(name, settings, None)
            kept.set(size=amounts(*model.geom_size[index]) * (kind == "PLANE"))
        node = self._assembly.add_shape(self._parts[model.geom_bodyid[index]], name, local)
        if model.geom_group[index] < FIRST_HIDDEN_GROUP and (look := self._looks.of(index)).alpha:
            dressed = replace(visual, looks=[look], uv_maps=self._looks.uv_maps(index, visual))
            node.visuals = [self._visuals.setdefault((visual, look), dressed)]
        if collides or not node.visuals:
            settings.collides = collides
            self.colliders[index] = self._assembly.add_collider(node, settings, mesh)
        keep(node, "mjcf", kept)

    def _mesh(self, index: int) -> tuple[Visual, Mesh]:
        """As it was in its file: MuJoCo has moved it to its centroid and principal axes."""
        if index not in self._meshes:
            model = self._model

            def own(values: np.ndarray, kind: str) -> np.ndarray:
                first = getattr(model, f"mesh_{kind}adr")[index]
                return values[first : first + getattr(model, f"mesh_{kind}num")[index]].copy()

            faces = own(model.mesh_face, "face")
            is_whole = (faces != np.roll(faces, 1, axis=1)).all(1)
            visual = triangle_visual(
                model.mesh(index).name, Mesh(own(model.mesh_vert, "vert").astype(float), faces[is_whole])
            )
            visual.normals = own(model.mesh_normal, "normal")[own(model.mesh_facenormal, "face")[is_whole].ravel()]
            # MuJoCo shades a corner flat where its normal is far from the face's.
            a, b, c = visual.positions[faces[is_whole].T]
            flat = np.repeat(np.cross(b - a, c - a), 3, axis=0)
            visual.normals[np.einsum("ij,ij->i", visual.normals, flat) < 0.8 * np.linalg.norm(flat, axis=1)] = 0
            if model.mesh_texcoordadr[index] >= 0:
                uvs = own(model.mesh_texcoord, "texcoord")[own(model.mesh_facetexcoord, "face")[is_whole].ravel()]
                visual.uv_maps = [uvs * (1, -1) + (0, 1)]
            visual = visual.transformed(pose_of(model.mesh_pos[index], model.mesh_quat[index]))
            self._meshes[index] = visual, Mesh(visual.positions, faces[is_whole])
        return self._meshes[index]

    def _height_field(self, index: int) -> Mesh:
        model = self._model
        rows, columns, (x, y, z, _) = model.hfield_nrow[index], model.hfield_ncol[index], model.hfield_size[index]
        heights = model.hfield_data[model.hfield_adr[index] :][: rows * columns] * z
        grid = np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows))
        first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
        triangles = first + np.array([0, 1, columns + 1, 0, columns + 1, columns])
        return Mesh(np.column_stack([grid[0].ravel(), grid[1].ravel(), heights]), triangles.reshape(-1, 3))

    def _read_friction(self) -> None:
        """Of two geoms MuJoCo takes the greater friction, unless one has priority. PhysX ranks its ways to combine."""
        model, solid = self._model, [index for index, each in self.colliders.items() if each.settings.collides]
        frictions = {each: float(model.geom_friction[each, 0] * (model.geom_condim[each] > 1)) for each in solid}
        lowest = min(model.geom_priority[solid], default=0)
        ordinary = [frictions[each] for each in solid if model.geom_priority[each] == lowest]
        slippery = {each for each in solid if model.geom_priority[each] > lowest and frictions[each] < max(ordinary)}
        materials: dict[tuple[float, str], Material] = {}
        for index, friction in frictions.items():
            mode = "MIN" if index in slippery else "AVERAGE" if slippery and friction == min(ordinary) else "MAX"
            settings = MaterialSettings(friction, friction, friction_combine=mode)
            name = f"Friction {friction:.4g}{' Priority' * (index in slippery)}"
            self.colliders[index].material = materials.setdefault((friction, mode), Material(name, settings))
            if model.geom_condim[index] > 3:
                self._compiled.unsimulated["friction against spinning and rolling"].append(model.geom(index).name)
        self._assembly.asset.materials = list(materials.values())

    def kept_assets(self) -> Element:
        return self._looks.kept()
