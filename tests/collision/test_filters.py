"""What joints do to collisions was measured in PhysX 5."""

import pytest

from physics_assets.model.asset import Articulation, Asset, Group, Joint, Node
from physics_assets.model.settings import ArticulationSettings, JointSettings
from support.shapes import Probe, add

ALL = {(1, 2), (1, 3), (2, 3)}


def three_balls():
    asset = Asset()
    return asset, [add(asset, "SPHERE", (0.1 * number, 0, 0)).node for number in range(3)]


def join(asset, first, second, **settings):
    asset.nodes.append(Node("Joint"))
    asset.joints.append(Joint(asset.nodes[-1], JointSettings(kind="SPHERICAL", **settings), first, second))
    return asset.joints[-1]


def test_switches_take_a_collider_out():
    for switch in ("collides", "trigger", "disable_simulation"):
        asset, _ = three_balls()
        settings = (asset.bodies if switch == "disable_simulation" else asset.colliders)[0].settings
        setattr(settings, switch, not getattr(settings, switch))
        assert Probe(asset).touching() == {(2, 3)}


def test_a_pair_needs_two_bodies_and_a_dynamic_one():
    asset = Asset()
    add(asset, "BOX", body=None, parent=add(asset, "BOX").node)
    for kind in ("KINEMATIC", "STATIC", None):
        add(asset, "SPHERE", body=kind)
    probe = Probe(asset)
    probe.awake[2] = True
    assert probe.touching() == {(0, 1), (1, 2), (1, 3)}


def test_groups_and_filtered_pairs():
    asset, nodes = three_balls()
    asset.groups = [Group("Ghosts", includes=nodes[:2])]
    assert Probe(asset).touching() == ALL
    asset.groups[0].filtered = asset.groups[:]
    assert Probe(asset).touching() == ALL - {(1, 2)}
    add(asset, "BOX", body=None, parent=nodes[2])
    asset.filtered_pairs = [(nodes[2], nodes[0])]
    assert Probe(asset).touching() == {(2, 3)}


@pytest.mark.parametrize(("settings", "collide"), [({}, False), ({"collide": True}, True), ({"active": False}, True)])
def test_jointed_bodies(settings, collide):
    asset, nodes = three_balls()
    join(asset, nodes[0], nodes[1], **settings)
    assert Probe(asset).touching() == (ALL if collide else ALL - {(1, 2)})


def test_bodies_collide_once_their_last_joint_breaks_and_not_after_a_restore():
    asset, nodes = three_balls()
    joints = [join(asset, nodes[0], nodes[1]), join(asset, nodes[1], nodes[0])]
    probe = Probe(asset)
    probe.detector.release_joint(joints[0])
    assert (1, 2) not in probe.touching()
    before = probe.detector.snapshot()
    probe.detector.release_joint(joints[1])
    assert (1, 2) in probe.touching()
    probe.detector.restore(before)
    assert (1, 2) not in probe.touching()


def test_a_joint_to_a_static_collider_filters_that_collider_alone():
    asset = Asset(nodes=[above := Node("Above")])
    ball, post = add(asset, "SPHERE").node, add(asset, "BOX", body=None, parent=above).node
    add(asset, "CAPSULE", body=None)
    for target, manifolds in ((None, 2), (above, 2), (post, 1)):
        asset.joints.clear()
        join(asset, target, ball)
        assert len(Probe(asset).detect()) == manifolds


@pytest.mark.parametrize("self_collisions", [True, False])
def test_links_of_an_articulation(self_collisions):
    asset, nodes = three_balls()
    join(asset, nodes[0], nodes[1])
    join(asset, nodes[1], nodes[2])
    asset.articulations.append(Articulation(nodes[0], ArticulationSettings(self_collisions=self_collisions)))
    assert Probe(asset).touching() == ({(1, 3)} if self_collisions else set())
