# pyright: reportMissingImports=false
"""The program that runs a USD file in PhysX 5, in a Python that has `ovphysx` and nothing of ours.

It answers the requests of `process.PhysxProcess` until the pipe closes. The two Pythons may have different NumPys, so
arrays travel as the bytes of single-precision numbers. All values are in the stage's units.
"""

import pickle
import sys
import tempfile
import time
import warnings
from importlib import metadata
from multiprocessing import connection
from pathlib import Path

PACKAGES = ("ovphysx", "physx-usd-schemas", "newton-usd-schemas")
SERIES = "0.7"
"""Its API changes with each minor version."""
MOTION = {"position": 3, "orientation": 4, "linearVelocity": 3, "angularVelocity": 3, "isSleeping": 1}
MASS = {"mass": 1, "centerOfMassPosition": 3}


class RefusalError(Exception):
    pass


def checked_version() -> str:
    installed = {each.name.lower().replace("_", "-"): each.version for each in metadata.distributions() if each.name}
    if missing := [name for name in PACKAGES if name not in installed]:
        raise RefusalError(f"it lacks {', '.join(missing)}")
    if not (version := installed["ovphysx"]).startswith(f"{SERIES}."):
        raise RefusalError(f"it has ovphysx {version}, and {SERIES} is needed")
    return version


class Runner:
    def __init__(self) -> None:
        self._version = checked_version()
        warnings.simplefilter("ignore")
        import numpy
        import ovphysx
        import ovstage

        self._np, self._ovstage, self._kinds = numpy, ovstage, ovphysx.types.SimObjectType
        schemas = metadata.distribution("physx-usd-schemas").locate_file("physx_usd_schemas")
        roots = [*sorted(Path(str(schemas)).glob("*/resources")), ovphysx.newton_schema_root()]
        ovstage.population.register_usd_schemas(list(map(str, roots)))
        ovphysx.PhysX.set_cpu_mode(True)
        # Its threads wait for each other by spinning, which stalls on a busy machine and changes no result.
        self._physx = ovphysx.PhysX(config=ovphysx.PhysXConfig(num_threads=0))
        self._is_loaded = False

    def version(self) -> str:
        return self._version

    def load_text(self, text: str) -> tuple[list[str], bytes]:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "scene.usda")).write_text(text, "utf-8")
            return self.load(str(path))

    def load(self, path: str) -> tuple[list[str], bytes]:
        """The paths of the bodies, whose order every array then has, and a row of `MASS` for each."""
        self.unload()
        ovstage, self._ordinal = self._ovstage, 1
        self._stage = stage = ovstage.Stage("scene")
        self._names, self._is_loaded = ovstage.PathDictionary(stage), True
        ovstage.population.open_usd(stage, path, ordinal=1, domains=ovstage.PopulationDomain.ALL)
        stage.advance_write_floor(ordinal=1).wait()
        self._physx.wait_task(self._physx.attach_ovstage(stage, read_ordinal=1))
        kinds = (self._kinds.RIGID_BODY, self._kinds.ARTICULATION_LINK)
        paths = sorted(path for kind in kinds for listed, _ in self._read(kind, "mass") for path in listed)
        self._rows = {path: row for row, path in enumerate(paths)}
        return paths, self._table(MASS).tobytes()

    def unload(self) -> None:
        if self._is_loaded:
            self._is_loaded = False
            if self._physx.is_stage_attached(self._stage):
                self._physx.wait_task(self._physx.detach_ovstage())
            self._names.destroy()
            self._stage.destroy()

    def _read(self, kind: int, attribute: str) -> list:
        """Groups, each with its prims' paths and a copy of their values."""
        with self._physx.read_sync(kind, [attribute]) as result:
            return [
                (self._names.get_path_strings(group.prim_list), self._np.array(group.tensors[0].numpy()))
                for group in result.groups
                if group.tensors and not (group.is_array or group.is_delete)
            ]

    def _table(self, widths: dict[str, int], *, links_only: bool = False):  # noqa: ANN202 (NumPy is not loaded yet)
        table, start = self._np.zeros((len(self._rows), sum(widths.values())), "f4"), 0
        for attribute, width in widths.items():
            for kind in (self._kinds.ARTICULATION_LINK, *[self._kinds.RIGID_BODY] * (not links_only)):
                for paths, values in self._read(kind, attribute):
                    table[[self._rows[path] for path in paths], start : start + width] = values.reshape(-1, width)
            start += width
        return table

    def motion(self) -> bytes:
        return self._table(MOTION).tobytes()

    def joint_loads(self) -> bytes:
        """The force and torque on each link of an articulation, in the frame of the joint that it hangs on."""
        return self._table({"linkIncomingJointForce": 6}, links_only=True).tobytes()

    def contacts(self) -> tuple[bytes, bytes]:
        """Points and normals, of the bodies that report them."""

        def values(attribute: str) -> bytes:
            with self._physx.read_sync(self._kinds.CONTACT_SENSOR, [attribute]) as result:
                return b"".join(each.numpy().tobytes() for group in result.groups for each in group.tensors)

        return values("rawContactPoint"), values("rawContactNormal")

    def set_values(self, values: list[tuple[str, str, float]]) -> None:
        """Each is a prim's path, one of its attributes, and the new value."""
        self._ordinal += 1
        for path, attribute, value in values:
            listed = self._names.create_path_list_from_strings([path])
            query = self._stage.query_from_path_list(listed)
            tensor = self._np.array([value], "f4")
            self._stage.write_attribute(query, attribute, self._ordinal, tensor, is_array=False).wait()
            self._stage.release_query(query).wait()
            self._names.destroy_path_list(listed)
        self._stage.advance_write_floor(ordinal=self._ordinal).wait()
        self._physx.wait_task(self._physx.update_from_ovstage(self._ordinal, self._ordinal))

    def advance(self, duration: float, count: int, moved: list[str], poses: bytes) -> float:
        """`poses` has a position and an orientation for each step and moved body. Returns the seconds in PhysX."""
        spent = 0.0
        for step in self._np.frombuffer(poses, "f4").reshape(count, len(moved), 7):
            if moved:
                self._send(moved, "kinematicTargetPosition", step[:, :3])
                self._send(moved, "kinematicTargetOrientation", step[:, 3:])
            start = time.perf_counter()
            self._physx.step_sync(duration)
            spent += time.perf_counter() - start
        return spent

    def _send(self, paths: list[str], attribute: str, values) -> None:  # noqa: ANN001 (likewise)
        handles = [self._names.intern_path(path) for path in paths]
        with self._physx.write_sync(self._kinds.RIGID_BODY, attribute, prim_paths=handles) as session:
            for group in session.groups:
                listed = self._names.get_path_strings(group.prim_list)[group.prim_offset :][: group.prim_count]
                group.tensors[0].assign(values[[paths.index(path) for path in listed]])
                session.commit_sync(group)


def main() -> None:
    handle = int(sys.argv[1])
    pipe = connection.PipeConnection(handle) if sys.platform == "win32" else connection.Connection(handle)
    runner = None
    try:
        pipe.send((None, None))
        while True:
            name, *arguments = pickle.loads(pipe.recv_bytes())
            try:
                runner = runner or Runner()
                reply = getattr(runner, name)(*arguments), None
            except Exception as error:
                cause = str(error) if isinstance(error, RefusalError) else f"{type(error).__name__}: {error}"
                reply = None, RuntimeError(" ".join(cause.split()))
            pipe.send(reply)
    except (EOFError, OSError):
        return


if __name__ == "__main__":
    main()
