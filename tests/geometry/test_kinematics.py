"""Joint coordinates to poses and back."""

import numpy as np
import pytest

from physics_assets.model.kinematics import BASE, Link, forward_kinematics, joint_trees, link_coordinates
from physics_assets.model.transforms import compose
from support.scenes import Scene, pose


def test_a_planar_arm_reaches_where_trigonometry_says():
    links = [Link(BASE, np.eye(4), compose((2, 0, 0))), Link(0, np.eye(4), compose((1, 0, 0)))]
    tip = forward_kinematics(compose((0, 0, 5)), links, np.array([[0, 0, 0, 0, 0, 0.3], [0, 0, 0, 0, 0, 0.9]]))[1].pose
    assert tip[:3, 3] == pytest.approx((2 * np.cos(0.3) + np.cos(1.2), 2 * np.sin(0.3) + np.sin(1.2), 5))


@pytest.mark.parametrize("seed", range(5))
def test_the_coordinates_of_a_random_tree_come_back_from_its_poses(seed):
    random = np.random.default_rng(seed)
    base, *frames = (pose(*random.normal(size=(2, 3))) for _ in range(17))
    links = [
        Link(random.integers(BASE, index), frames[index], frames[8 + index], random.random() < 0.5)
        for index in range(8)
    ]
    coordinates = random.uniform(-1.5, 1.5, (8, 6))
    poses = [each.pose for each in forward_kinematics(base, links, coordinates)]
    assert link_coordinates(base, links, poses) == pytest.approx(coordinates)


def test_a_joint_that_names_the_child_first_turns_it_the_other_way():
    scene = Scene()
    root, child = scene.body(), scene.body((1, 0, 0))
    scene.joint("REVOLUTE", child, root, (0, 0, 0)).settings.axis = "Z"
    scene.articulate(root)
    (tree,) = joint_trees(scene.asset)
    links = tree.linkage(scene.asset.owners(), lambda body: body.node.pose)
    (placed,) = forward_kinematics(np.eye(4), links, np.array([[0, 0, 0, np.pi / 2, 0, 0]]))
    assert placed.pose[:3, 3] == pytest.approx((0, -1, 0))
