"""Figures marked as PhysX's were read from PhysX 5 for the same scene in USD."""

import numpy as np
import pytest

from physics_assets.model.asset import Asset, Body, Collider, Material, Node
from physics_assets.model.geometry.cache import slow_cooks
from physics_assets.model.mass import collider_masses, collider_volume, mass_properties
from physics_assets.model.settings import BodySettings, ColliderSettings, MaterialSettings
from physics_assets.model.settings.collider import MESH_SHAPES, PRIMITIVE_SHAPES
from physics_assets.model.transforms import compose, rotation_about
from support.shapes import add, box_mesh, cloud, cup, lathe, random_rotation

QUARTER = np.linspace(0, np.pi / 2, 25)
PROFILES = {
    "SPHERE": [(0.3 * np.sin(a), -0.3 * np.cos(a)) for a in np.linspace(0, np.pi, 50)],
    "CAPSULE": [(0.3 * np.sin(a), -0.4 - 0.3 * np.cos(a)) for a in QUARTER]
    + [(0.3 * np.cos(a), 0.4 + 0.3 * np.sin(a)) for a in QUARTER],
    "CYLINDER": [(0, -0.4), (0.3, -0.4), (0.3, 0.4), (0, 0.4)],
    "CONE": [(0, -0.4), (0.3, -0.4), (0, 0.4)],
}


def body(matrix=None, **settings):
    return Body(Node("Body", matrix=np.eye(4) if matrix is None else matrix), BodySettings(**settings))


def collider(matrix=None, mesh=None, **settings):
    return Collider(Node("Part", matrix=np.eye(4) if matrix is None else matrix), ColliderSettings(**settings), mesh)


def two_cubes():
    return [collider(compose((1, 0, 0))), collider(compose((0, 1, 0.5), scale=(0.5, 0.5, 0.5)))]


@pytest.mark.parametrize("hollow", [False, True])
@pytest.mark.parametrize("shape", ["BOX", *PROFILES])
def test_a_primitive_agrees_with_a_fine_mesh_of_it(shape, hollow):
    mesh = box_mesh((1, 2, 3)) if shape == "BOX" else lathe(PROFILES[shape], 120)
    exact = mass_properties(body(), [collider(shape=shape, size=(1, 2, 3), radius=0.3, height=0.8, hollow=hollow)])
    meshed = mass_properties(body(), [collider(mesh=mesh, shape="SDF", hollow=hollow)])
    assert exact.mass == pytest.approx(meshed.mass, rel=3e-3)
    assert exact.center == pytest.approx(meshed.center, abs=1e-3)
    # As in PhysX, a solid cone has the inertia about its middle, a quarter of its height from its centre of mass.
    excess = np.diag([1, 1, 0]) * exact.mass * 0.2**2 * (shape == "CONE" and not hollow)
    assert exact.inertia == pytest.approx(meshed.inertia + excess, rel=5e-3, abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "physx"),
    [
        ({}, [310.764, 111.111, 55.556, 310.764, -55.556, 394.097]),
        ({"center_of_mass": (0, 0, 1)}, [1328.125, 0, 1000, 2203.125, 62.5, 1296.876]),
        ({"center_of_mass": (0, 0, 1), "mass": 5}, [5.903, 0, 4.444, 9.792, 0.278, 5.764]),
        ({"inertia": (100, 200, 250)}, [152.778, -52.778, 11.111, 152.778, -11.111, 244.444]),
        ({"principal_axes": (2 * np.arcsin(0.6), 0, 0)}, [421.875, 0, 0, 402.275, -67.2, 191.475]),
    ],
)
def test_partly_authored_inertia_is_completed_as_in_physx(settings, physx):
    found = mass_properties(body(**settings), two_cubes())
    assert found.inertia[np.triu_indices(3)] == pytest.approx(physx, abs=2e-3)
    moments, axes = found.principal()
    assert (axes * moments) @ axes.T == pytest.approx(found.inertia, abs=1e-5)
    assert np.linalg.det(axes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "body_mass", "center", "physx"),
    [
        ({"center_of_mass": (0, 0, 1)}, None, (1, 0, 3), (59000, 60500, 2500)),
        ({"inertia": (100, 200, 250)}, None, (1, 0, 0), (200, 100, 250)),
        ({"inertia": (100, 200, 250)}, 60, (1, 0, 0), (2, 1, 2.5)),
        ({"principal_axes": (1, 0, 0)}, None, (1, 0, 0), (5000, 6500, 2500)),
    ],
)
def test_a_colliders_own_centre_and_inertia_count_as_in_physx(settings, body_mass, center, physx):
    part = collider(compose((1, 0, 0), rotation_about((0, 0, 1), np.pi / 2), (1, 2, 3)), **settings)
    found = mass_properties(body(mass=body_mass), [part])
    assert found.center == pytest.approx(center)
    assert found.inertia == pytest.approx(np.diag(physx), abs=1e-3)


def test_the_order_of_precedence():
    parts = [
        collider(mass=7, density=2),
        collider(density=2),
        collider(),
        collider(trigger=True),
        collider(collides=False),
    ]
    parts[1].material = parts[2].material = Material("Dense", MaterialSettings(density=5))
    assert collider_masses(body(), parts) == [7, 2, 5, 0, 1000]
    assert collider_masses(body(density=3), parts) == [7, 2, 3, 0, 3]
    assert collider_masses(body(density=3, mass=30, mass_distribution="BY_DENSITY"), parts) == [14, 4, 6, 0, 6]
    assert collider_masses(body(density=3, mass=30), parts) == [7.5, 7.5, 7.5, 0, 7.5]


def test_results_are_in_the_bodys_frame_without_its_scale():
    pose = compose((5, 6, 7), random_rotation(np.random.default_rng(0)))
    scaled = pose @ compose(scale=(2, 2, 2))
    found = mass_properties(body(scaled), [collider(scaled, offset=(1, 0, 0), size=(1, 1, 2))])
    assert found.center == pytest.approx([2, 0, 0])
    assert found.inertia == pytest.approx(np.diag([20, 20, 8]) * 16000 / 12, abs=1e-3)
    assert mass_properties(body(scaled, center_of_mass=(0, 1, 0)), []).center == pytest.approx([0, 2, 0])


def test_a_body_with_no_collider_is_a_small_ball():
    assert mass_properties(body(), []).mass == 1
    assert mass_properties(body(mass=5), []).inertia == pytest.approx(0.02 * np.eye(3))


def test_the_volume_is_that_of_the_shape_that_collides_and_needs_no_slow_cook(monkeypatch):
    monkeypatch.setattr(slow_cooks, "get", pytest.fail)
    base = 8 * np.sin(np.pi / 8)
    filled, walls = base * 0.09 * 0.4, base * (0.09 * 0.4 - 0.0625 * 0.35)
    shell = 32 * 0.3 * np.sin(np.pi / 16) * 0.4 * 0.006
    for shape in ("CONVEX_DECOMPOSITION", "SDF", "SPHERE_FILL"):
        assert collider_volume(add(Asset(), shape, mesh=cup())) == pytest.approx(walls)
        tube = collider_volume(add(Asset(), shape, mesh=lathe([(0.3, 0), (0.3, 0.4)])))
        assert tube == pytest.approx(shell if shape == "CONVEX_DECOMPOSITION" else filled)
    triangles = add(Asset(), "TRIANGLE_MESH", mesh=cup())
    assert (collider_volume(triangles), collider_volume(triangles, dynamic=False)) == pytest.approx((filled, walls))


@pytest.mark.parametrize(("size", "physx"), [((0.1, 0.05, 0), 0.025), ((2, 1, 0), 40), ((20, 10, 0), 4000)])
def test_a_flat_hull_is_as_heavy_as_in_physx(size, physx):
    assert 1000 * collider_volume(collider(mesh=box_mesh(size), shape="CONVEX_HULL")) == pytest.approx(physx)


@pytest.mark.parametrize("shape", [*PRIMITIVE_SHAPES, *MESH_SHAPES])
def test_degenerate_colliders_give_a_usable_body(shape):
    meshes = [None, cloud(np.zeros((0, 3))), cloud([(1, 1, 1)]), cloud([(np.nan, 0, 0), (0, 0, 1)]), box_mesh()]
    for mesh in meshes:
        for scale in ((1, 1, 1), (0, 0, 0), (0, 0, 1), (1, 0, -1), (np.nan, 1, 1)):
            for settings in ({}, {"radius": 0, "size": (0, 0, 0), "mass": 2}, {"density": -1, "height": -1}):
                part = collider(compose(scale=scale), mesh, shape=shape, **settings)
                found = mass_properties(Body(part.node), [part])
                assert found.mass > 0
                assert np.isfinite(found.center).all()
                assert found.principal()[0].min() > 0
