"""What a run has to own up to: joints that open, bodies that sink, and islands that got a lesser solver."""

from ..model.algebra import marked
from ..model.asset import Asset
from ..model.report import Report
from ..model.transforms import Array
from .setup import Setup
from .tolerances import OPEN_JOINT

MOST_OF_A_KIND = 5
"""So many objects are named for each kind of fault. A heap could have hundreds."""


class Notes:
    """Each object is named once for each kind of fault, with the time at which it first had it."""

    def __init__(self, asset: Asset, report: Report) -> None:
        self._report, self._scene = report, asset.name
        self._bodies = [asset.name, *(body.node.name for body in asset.bodies)]
        self._is_dynamic = [False, *(body.settings.kind == "DYNAMIC" for body in asset.bodies)]
        self._joints = [joint.node.name for joint in asset.joints]
        self._named: dict[str, set[str]] = {}

    def opened(self, joints: Array, gaps: Array, time: float) -> None:
        if (gap := gaps.max()) > OPEN_JOINT:
            self._tell("gap", self._joints[joints[gaps.argmax()]], f"at {time:.2f} s it is open by {1e3 * gap:.0f} mm")

    def sank(self, pair: Array, depth: float, time: float) -> None:
        other, body = sorted(pair.tolist(), key=lambda each: self._is_dynamic[each])
        where = self._bodies[other] if other else "a static collider"
        self._tell("overlap", self._bodies[body], f"at {time:.2f} s it has sunk {1e3 * depth:.0f} mm into {where}")

    def gave_up(self, bodies: Array, time: float) -> None:
        message = f"at {time:.2f} s the exact solver failed on it and what it touches, so they were solved roughly"
        self._tell("solver", self._bodies[bodies[0]], message)

    def spared(self, bodies: Array) -> None:
        if "quality" not in self._named and len(which := marked(bodies)):
            names = ", ".join(self._bodies[each] for each in which[:3])
            names += f" and {len(which) - 3} more" if len(which) > 3 else ""
            self._tell("quality", self._scene, f"the Quality setting saves time by a rougher solver for {names}")

    def crowded(self, setup: Setup, bodies: Array, time: float) -> None:
        message = (
            f"at {time:.2f} s it has so many contacts that its joints are solved as ordinary ones, "
            "with no friction, armature, top speed, motor envelope, mimic or tendon"
        )
        for tree in setup.trees:
            if bodies[setup.index_of[tree.links[-1].node]]:
                self._tell("articulation", tree.articulation.node.name, message)

    def _tell(self, kind: str, subject: str, message: str) -> None:
        named = self._named.setdefault(kind, set())
        if subject in named:
            return
        if len(named) < MOST_OF_A_KIND:
            self._report.approximated(subject, kind, message)
            named.add(subject)
        else:
            self._report.approximated(self._scene, kind, "further objects have the same fault, and are not named")
