"""The motors that NVIDIA's converters leave in a stage and PhysX ignores: `MjcActuator` prims and URDF efforts."""

import math
from collections import defaultdict
from collections.abc import Sequence

from pxr import Sdf, Tf

from ....model.asset import Asset, Joint, Node
from ...robots.servos import Servo, shares_of

EFFORT = "urdf:limit:effort"


class _Kept:
    """The properties that were kept of a prim."""

    def __init__(self, node: Node) -> None:
        self._layer = Sdf.Layer.CreateAnonymous(".usda")
        try:
            self._layer.ImportFromString(node.source.foreign or "#usda 1.0")
        except Tf.ErrorException:
            self._layer.Clear()
        self._prim = self._layer.pseudoRoot
        while self._prim.nameChildren:
            self._prim = self._prim.nameChildren[0]

    def _value(self, name: str) -> object:
        return next((each.default for each in self._prim.attributes if each.name == name), None)

    def text(self, name: str, default: str) -> str:
        return str(self._value(name) or default)

    def numbers(self, name: str, default: Sequence[float]) -> list[float]:
        """As many as `default` has, or more."""
        value = self._value(name)
        values = [] if value is None or isinstance(value, str) else [value] if isinstance(value, int | float) else value
        given = [float(each) for each in values]  # pyright: ignore[reportGeneralTypeIssues] (any of USD's arrays)
        return [*given, *default[len(given) :]]

    def range(self, name: str) -> list[float] | None:
        bounds = [self.numbers(f"mjc:{name}Range:{end}", [0])[0] for end in ("min", "max")]
        return bounds if self.text(f"mjc:{name}Limited", "auto") != "false" and bounds[0] < bounds[1] else None

    def targets(self, name: str) -> list[str]:
        lists = (each.targetPathList for each in self._prim.relationships if each.name == name)
        return [str(path) for each in lists for path in each.GetAddedOrExplicitItems()]


def kept_motors(asset: Asset) -> dict[Joint, list[Servo]]:
    """What drives each hinge and slider. A servo's pull is left out, since the stage has no controls."""
    joints = {each.node.source.path: each for each in asset.joints if each.settings.kind in ("REVOLUTE", "PRISMATIC")}
    tendons = {node.source.path: node for node in asset.nodes if node.source.prim_type == "MjcTendon"}
    servos: dict[Joint, list[Servo]] = defaultdict(list)
    for actuator in (_Kept(node) for node in asset.nodes if node.source.prim_type == "MjcActuator"):
        target = next(iter(actuator.targets("mjc:target")), "")
        terms = _terms(_Kept(tendons[target])) if target in tendons else {target: 1.0}
        is_affine = actuator.text("mjc:biasType", "none") == "affine"
        gain, gear = (actuator.numbers(f"mjc:{name}", [1])[0] for name in ("gainPrm", "gear"))
        bias = [each * is_affine for each in actuator.numbers("mjc:biasPrm", [0, 0, 0])]
        # Above zero, the third is a damping ratio, which only MuJoCo's compiler resolves.
        servo = Servo.of_actuator(
            gain, [0, min(bias[1], 0), min(bias[2], 0)], 0, actuator.range("ctrl"), actuator.range("force")
        )
        servo = servo._replace(damping_ratio=max(bias[2], 0))
        if all(path and path in joints for path in terms) and gear:
            for path, share in shares_of(servo, {path: gear * each for path, each in terms.items() if each}).items():
                servos[joints[path]].append(share)
    for joint in joints.values():
        text = joint.node.source.foreign
        if joint in servos and "mjc:actuatorfrc" in text and (bounds := _Kept(joint.node).range("actuatorfrc")):
            most = max(map(abs, bounds)) / len(servos[joint])
            servos[joint] = [each._replace(max_force=min(each.max_force, most)) for each in servos[joint]]
        elif joint not in servos and EFFORT in text and not joint.settings.mimic.enabled:
            servos[joint] = [Servo(max_force=max(_Kept(joint.node).numbers(EFFORT, [0])[0], 0) or math.inf)]
    return servos


def _terms(tendon: _Kept) -> dict[str, float]:
    paths = tendon.targets("mjc:path")
    order = [paths[int(each)] for each in tendon.numbers("mjc:path:indices", []) if 0 <= each < len(paths)] or paths
    return dict(zip(order, tendon.numbers("mjc:path:coef", [1] * len(order)), strict=False))
