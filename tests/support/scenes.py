"""Small assets built in code, for tests of the stepper."""

import numpy as np

from physics_assets.model.asset import Articulation, Asset, Body, Collider, Joint, Material, Node
from physics_assets.model.settings import BodySettings, ColliderSettings, JointSettings, MaterialSettings
from physics_assets.model.settings.declaration import set_value
from physics_assets.model.transforms import compose, rotation_from_euler
from physics_assets.stepper.policy import Policy, Way

GRAVITY = 9.81
BALL_AND_SOCKET = {f"linear_{axis}.motion": "LOCKED" for axis in "xyz"}


def pose(position=(0, 0, 0), angles=(0, 0, 0)):
    return compose(position, rotation_from_euler(angles))


def drive(block, **values):
    """Joint settings for an enabled drive on one axis."""
    return {f"{block}.drive.{name}": value for name, value in {"enabled": True, **values}.items()}


def limit(block, lower, upper, **values):
    return {
        f"{block}.{name}": value
        for name, value in {"motion": "LIMITED", "lower": lower, "upper": upper, **values}.items()
    }


class Scene:
    def __init__(self, gravity=GRAVITY):
        self.asset = Asset(gravity=(0.0, 0.0, -gravity))

    def node(self, name, matrix=None, parent=None):
        node = Node(f"{name}{len(self.asset.nodes)}", parent, np.eye(4) if matrix is None else matrix)
        self.asset.nodes.append(node)
        return node

    def material(self, **settings):
        self.asset.materials.append(Material("Material", MaterialSettings(**settings)))
        return self.asset.materials[-1]

    def collider(self, node, material=None, **settings):
        self.asset.colliders.append(Collider(node, ColliderSettings(**settings), material=material))
        return self.asset.colliders[-1]

    def ground(self, material=None):
        return self.collider(self.node("Ground"), material, shape="PLANE")

    def body(self, position=(0, 0, 0), angles=(0, 0, 0), **settings):
        """With no collider, and without the default angular damping."""
        body = Body(self.node("Body", pose(position, angles)), BodySettings(**{"angular_damping": 0.0, **settings}))
        self.asset.bodies.append(body)
        return body

    def box(self, position=(0, 0, 0), size=(0.2, 0.2, 0.2), material=None, **settings):
        body = self.body(position, **settings)
        self.collider(body.node, material, size=size)
        return body

    def ball(self, position=(0, 0, 0), radius=0.1, material=None, **settings):
        body = self.body(position, **settings)
        self.collider(body.node, material, shape="SPHERE", radius=radius)
        return body

    def joint(self, kind, first, second, position, settings=None, angles=(0, 0, 0)):
        """`settings` are by dotted path."""
        targets, frame = (body and body.node for body in (first, second)), pose(position, angles)
        joint = Joint(self.node("Joint", frame), JointSettings(kind=kind), *targets, frame, frame.copy())
        for path, value in (settings or {}).items():
            set_value(joint.settings, path, value)
        self.asset.joints.append(joint)
        return joint

    def articulate(self, part):
        self.asset.articulations.append(Articulation(part.node))


class SweepsAlone(Policy):
    """Solves every island as one inside a large heap is."""

    def ways(self, awake, survey, quality):
        return awake * Way.SWEPT, awake & False


def with_bystanders(asset, count=2 * Policy.balanced_bodies):
    """Makes it a large scene, with far pairs of jointed bodies that never sleep."""
    scene = Scene()
    scene.asset = asset
    for index in range(count // 2):
        pair = [scene.body((1000 + index, y, 0), disable_gravity=True, sleep_threshold=0) for y in (0, 1)]
        scene.joint("SPHERICAL", *pair, (1000 + index, 0.5, 0))
    return asset


def run(simulation, seconds, read=None, rate=60):
    """Advance frame by frame; returns what `read` (the positions, unless given) said after each frame."""
    readings = []
    for _ in range(round(seconds * rate)):
        simulation.advance(1 / rate)
        readings.append((read or simulation.positions)())
    return np.array(readings)
