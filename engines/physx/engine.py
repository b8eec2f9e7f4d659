"""PhysX, running the asset's USD export."""

import numpy as np

from ...model.asset import Asset
from ...model.kinematics import joint_trees
from ...model.report import Report
from ...model.transforms import Array, invert_pose
from ..engine import Contacts, EngineSettings, poses_of
from ..external import ExternalEngine, Motion, Target, as_rows
from .process import process_of


def rows_of(data: bytes, width: int) -> Array:
    return np.frombuffer(data, np.float32).reshape(-1, width).astype(float)


class PhysxEngine(ExternalEngine):
    title = "PhysX"
    lacks = "Only the joints of an articulation show their force"

    @classmethod
    def prepare(cls, asset: Asset, report: Report, settings: EngineSettings) -> dict[str, object]:
        from ...io.usd.writing.runnable import write_runnable

        return {"python": settings.physx_python, **write_runnable(asset, report, settings.tune_solver)._asdict()}

    def __init__(
        self,
        asset: Asset,
        python: str,
        text: str,
        rate: int,
        bodies: list[str],
        drives: dict[Target, tuple[str, str, float]],
    ) -> None:
        """All but the first two are from `write_runnable`."""
        super().__init__(asset)
        self._process, self._paths, self._drives, self._step = process_of(python), bodies, drives, 1 / rate
        paths, masses = self._process.request("load_text", text)
        rows = {path: row for row, path in enumerate(paths)}
        self._rows = np.array([rows.get(path, -1) for path in bodies], int)
        for body, row in zip(asset.bodies, self._rows, strict=True):
            if row < 0 and body.settings.kind != "STATIC" and not body.settings.disable_simulation:
                self.report.dropped(body.node.name, "", "PhysX has made no body of it, so it stands still")
        self._to_nodes = np.tile(np.eye(4), (len(bodies), 1, 1))
        # A mirror can be split into a rotation and a scale in several ways, and PhysX need not choose ours.
        self._mirrored = [at for at, body in enumerate(asset.bodies) if np.linalg.det(body.node.matrix) < 0]
        start = poses_of(*self.read_motion()[:2])
        for index in self._mirrored:
            self._to_nodes[index] = invert_pose(start[index]) @ asset.bodies[index].node.pose
        mass = self._by_body(masses, 4)
        self._links = self._find_links()
        self.start(rate, mass[:, 0], np.einsum("nij,ni->nj", self._to_nodes[:, :3, :3], mass[:, 1:]), list(drives))

    def _by_body(self, data: bytes, width: int) -> Array:
        """A body that PhysX does not have gets zeros."""
        return np.vstack([rows_of(data, width), np.zeros(width)])[self._rows]

    def _find_links(self) -> Array:
        """(2, k) for the joints of articulations: the joint, and the body that hangs on it."""
        asset = self.asset
        number = {part: index for parts in (asset.bodies, asset.joints) for index, part in enumerate(parts)}
        found = [
            (number[joint], number[link])
            for tree in joint_trees(asset)
            for joint, link in list(zip(tree.joints, tree.moving_links, strict=True))[tree.fixed_base :]
        ]
        return np.array(found, int).reshape(-1, 2).T

    def advance(self, count: int, moved: list[int], poses: Array) -> None:
        poses = poses.copy()
        for place, index in enumerate(moved):
            if index in self._mirrored:
                own = poses_of(poses[:, place, :3], poses[:, place, 3:])
                poses[:, place] = as_rows(own @ invert_pose(self._to_nodes[index]))
        known = [place for place, index in enumerate(moved) if self._rows[index] >= 0]
        paths = [self._paths[moved[place]] for place in known]
        self._process.request("advance", self._step, count, paths, poses[:, known].astype(np.float32).tobytes())

    def set_targets(self, targets: dict[Target, float]) -> None:
        values = [(*self._drives[key][:2], value / self._drives[key][2]) for key, value in targets.items()]
        self._process.request("set_values", values)

    def read_motion(self) -> Motion:
        table = self._by_body(self._process.request("motion"), 14)
        table[self._rows < 0, :7] = self.authored[self._rows < 0]
        if mirrored := self._mirrored:
            table[mirrored, :7] = as_rows(
                poses_of(table[mirrored, :3], table[mirrored, 3:7]) @ self._to_nodes[mirrored]
            )
        return Motion(table[:, :3], table[:, 3:7], table[:, 7:10], table[:, 10:13], table[:, 13] > 0)

    def read_loads(self, poses: Array) -> Array:
        loads, (joints, links) = np.zeros((len(self.asset.joints), 6)), self._links
        if len(joints):
            on_links = self._by_body(self._process.request("joint_loads"), 6)[links].reshape(-1, 2, 3)
            # PhysX gives the load on the joint's second body, in that body's frame of the joint as the file has it.
            axes = self.meter.frames(poses, as_authored=True)[joints, 1, :3, :3]
            loads[joints] = np.einsum("kij,ksj->ksi", axes, on_links).reshape(-1, 6)
        return loads

    def read_contacts(self) -> Contacts:
        points, normals = (rows_of(each, 3) for each in self._process.request("contacts"))
        # Each of two bodies reports the points between them.
        first = np.unique(points, axis=0, return_index=True)[1]
        return Contacts(points[first], normals[first])
