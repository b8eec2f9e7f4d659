"""MuJoCo, running the asset's MJCF export."""

import numpy as np

from ..model.asset import Asset
from ..model.report import AssetError
from ..model.transforms import Array
from .engine import Contacts, UnstableError
from .external import ExternalEngine, Motion, Target


class MujocoEngine(ExternalEngine):
    title = "MuJoCo"
    lacks = "Joints never break, and those in loops show no force. A kinematic body pushes, but carries nothing along"

    def __init__(self, asset: Asset) -> None:
        from ..io.mjcf.library import require_mujoco
        from ..io.mjcf.writing.runnable import runnable

        super().__init__(asset)
        require_mujoco("this engine")
        import mujoco

        # Without a handler, MuJoCo writes its warnings to a file in the current folder.
        mujoco.set_mju_user_warning(lambda text: self.report.warn(asset.name, self.title, " ".join(text.split())))
        self._mujoco = mujoco
        made = runnable(asset, self.report)
        try:
            self._model = model = mujoco.MjModel.from_xml_string(made.xml, made.assets)
        except ValueError as error:
            raise AssetError(f"{asset.name}: MuJoCo refuses its export: {' '.join(str(error).split())}") from None
        self._data = data = mujoco.MjData(model)
        if made.key:
            mujoco.mj_resetDataKeyframe(model, data, model.key(made.key).id)
        mujoco.mj_forward(model, data)
        self._ids = np.array([model.body(made.bodies[index]).id for index in range(len(asset.bodies))], int)
        self._controls = {key: (model.actuator(each.actuator).id, each) for key, each in made.controls.items()}
        self._first_controls, self._links = data.ctrl.copy(), self._find_links(list(made.equalities | made.tendons))
        self.start(1 / model.opt.timestep, model.body_mass[self._ids], model.body_ipos[self._ids], list(made.controls))

    def _find_links(self, outside_tree: list[int]) -> Array:
        """(3, k) for the joints of the tree: the joint, MuJoCo's body that hangs on it, and that body's side of it."""
        asset, owners, model = self.asset, self.asset.owners(), self._model
        ids = dict(zip(asset.bodies, self._ids.tolist(), strict=True))
        found = []
        for index, joint in enumerate(asset.joints):
            if joint.settings.active and index not in outside_tree:
                ends = [ids.get(body, 0) if (body := owners[each]) else 0 for each in (joint.target0, joint.target1)]
                # MuJoCo numbers a body after its parent, and what does not move is welded to the world or is a mocap.
                side = int(np.argmax([each * (model.body_dofnum[model.body_weldid[each]] > 0) for each in ends]))
                found.append((index, ends[side], side))
        return np.array(found, int).reshape(-1, 3).T

    def advance(self, count: int, moved: list[int], poses: Array) -> None:
        mujoco, model, data = self._mujoco, self._model, self._data
        mocaps = model.body_mocapid[self._ids[moved]]
        for step in poses if moved else ():
            data.mocap_pos[mocaps], data.mocap_quat[mocaps] = step[:, :3], np.roll(step[:, 3:], 1, axis=1)
            mujoco.mj_step(model, data)
        if not moved:
            mujoco.mj_step(model, data, count)
        # After these warnings MuJoCo has jumped back to the start.
        kinds = mujoco.mjtWarning
        for warning in (data.warning[each] for each in (kinds.mjWARN_BADQVEL, kinds.mjWARN_BADQACC)):
            if warning.number:
                name = model.body(model.dof_bodyid[warning.lastinfo]).name
                raise UnstableError.about(name, "MuJoCo has become unstable; more steps a second may help")
        mujoco.mj_forward(model, data)

    def set_targets(self, targets: dict[Target, float]) -> None:
        self._data.ctrl = self._first_controls
        for key, (actuator, control) in self._controls.items():
            self._data.ctrl[actuator] += control.scale * self.targets[key] + control.offset

    def _reference_points(self, ids: Array) -> Array:
        """MuJoCo gives a body's velocity and load about the centre of mass of its whole tree."""
        return self._data.subtree_com[self._model.body_rootid[ids]]

    def read_motion(self) -> Motion:
        data, ids = self._data, self._ids
        spin, speed = data.cvel[ids, :3], data.cvel[ids, 3:]
        speed = speed + np.cross(spin, data.xipos[ids] - self._reference_points(ids))
        return Motion(data.xpos[ids], np.roll(data.xquat[ids], -1, axis=1), speed, spin, np.zeros(len(ids), bool))

    def read_loads(self, poses: Array) -> Array:
        loads, (joints, links, sides) = np.zeros((len(self.asset.joints), 6)), self._links
        self._mujoco.mj_rnePostConstraint(self._model, self._data)
        torque, force = np.hsplit(self._data.cfrc_int[links] * (2 * sides - 1)[:, None], 2)
        levers = self._reference_points(links) - self.meter.frames(poses)[joints, 1, :3, 3]
        loads[joints] = np.hstack([force, torque + np.cross(levers, force)])
        return loads

    def read_contacts(self) -> Contacts:
        contacts = self._data.contact
        return Contacts(contacts.pos.reshape(-1, 3).copy(), contacts.frame.reshape(-1, 9)[:, :3].copy())
