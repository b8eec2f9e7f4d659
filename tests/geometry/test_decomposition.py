"""What is done to a mesh before CoACD gets it, and what is said when CoACD cannot."""

import builtins

import numpy as np
import pytest

from physics_assets.model.asset import Asset
from physics_assets.model.geometry import decomposition
from physics_assets.model.geometry.cooking import cook, slow_cooks_of
from physics_assets.model.geometry.triangles import is_closed, signed_volume, welded
from physics_assets.model.report import Report
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import compose
from support.shapes import add, box_mesh, sheet, torus


@pytest.fixture
def given(monkeypatch):
    """The mesh that CoACD is given for ours."""
    import coacd

    def run(mesh):
        seen = []
        monkeypatch.setattr(coacd, "run_coacd", lambda mesh, **_: seen.append(Mesh(mesh.vertices, mesh.indices)) or [])
        decomposition.decompose_mesh(welded(mesh), 8, 10)
        return seen[0]

    return run


def test_an_open_bowl_becomes_a_thin_closed_shell_and_stays_hollow(given):
    bowl = sheet(2, 6, lambda x, y: (x * x + y * y) / 2)
    assert is_closed(shell := given(bowl)) and len(shell.triangles) < 3 * len(bowl.triangles)
    assert 0 < signed_volume(shell) < 0.15


def test_a_solid_with_a_face_missing_is_filled(given):
    whole = welded(torus())
    filled = given(Mesh(whole.vertices, whole.triangles[1:]))
    assert is_closed(filled) and signed_volume(filled) == pytest.approx(signed_volume(whole))


def test_a_fine_mesh_is_simplified_and_keeps_its_size(given):
    light = given(hill := sheet(2, 120, lambda x, y: 0.5 * np.cos(2 * x) * np.cos(2 * y)))
    assert len(light.triangles) < 3 * decomposition.MOST_TRIANGLES < len(hill.triangles)
    assert np.ptp(light.vertices, axis=0) == pytest.approx(np.ptp(hill.vertices, axis=0), abs=0.05)


@pytest.mark.parametrize("shape", ["CONVEX_DECOMPOSITION", "SDF", "SPHERE_FILL"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_vertex_that_is_no_number_is_refused_before_any_slow_cook(shape, value):
    mesh, asset, report = torus(), Asset(), Report()
    mesh.vertices[3, 1] = value
    assert len(cook(add(asset, shape, mesh=mesh), True, report)) == 1 and not slow_cooks_of(asset)
    assert "not a number" in str(report)


def test_a_library_that_does_not_load_is_not_called_missing(monkeypatch):
    def load(name, *arguments, real=builtins.__import__, **options):
        if name == "coacd":
            raise FileNotFoundError("Could not find module 'lib_coacd.dll' (or one of its dependencies)")
        return real(name, *arguments, **options)

    collider = add(Asset(), "CONVEX_DECOMPOSITION", mesh=torus().transformed(np.diag([1, 1, 1.21, 1])))
    monkeypatch.setattr(builtins, "__import__", load)
    monkeypatch.setattr(decomposition.sys, "platform", "win32")
    cook(collider, True, report := Report())
    monkeypatch.undo()
    assert "cannot be loaded" in str(report) and "VCOMP140.DLL" in str(report) and "not installed" not in str(report)


def joined(*boxes):
    parts = [box_mesh(size).transformed(compose(centre)) for centre, size in boxes]
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return Mesh(np.concatenate([part.vertices for part in parts]), np.concatenate(triangles))


def bench(legs):
    feet = (((x, 0, 0.21), (0.08, 0.4, 0.42)) for x in np.linspace(-0.8, 0.8, legs))
    return joined(((0, 0, 0.43), (2, 0.4, 0.06)), *feet)


def test_loose_parts_that_are_convex_are_the_pieces():
    pieces = decomposition.decompose_mesh(welded(bench(2)), 8, 10)
    sizes = np.array(sorted(np.ptp(each, axis=0).tolist() for each in pieces))
    assert sizes == pytest.approx(np.array([[0.08, 0.4, 0.42], [0.08, 0.4, 0.42], [2, 0.4, 0.06]]))


def test_the_wall_of_a_cavity_is_no_piece(given):
    safe = joined(((0, 0, 0), (1, 1, 1)), ((0, 0, 0), (0.8, 0.8, 0.8)))
    safe.triangles[12:] = safe.triangles[12:, ::-1].copy()
    assert signed_volume(given(safe)) == pytest.approx(1 - 0.8**3)


@pytest.mark.parametrize(
    "mesh", [bench(4), Mesh(box_mesh((2, 1, 1)).vertices, box_mesh((2, 1, 1)).triangles[2:])], ids=["crossing", "open"]
)
def test_pieces_reach_as_far_as_the_mesh_and_no_farther(mesh):
    """The first has more parts than may be pieces, and they cut through each other, so CoACD remeshes it."""
    points, directions = (
        np.concatenate(decomposition.decompose_mesh(welded(mesh), 4, 10)),
        np.vstack([np.eye(3), -np.eye(3)]).T,
    )
    assert (points @ directions).max(0) == pytest.approx((mesh.vertices @ directions).max(0), abs=1e-3)


def test_convex_parts_that_share_corners_stay_the_pieces():
    stool = joined(((0, 0, 0.5), (1, 1, 0.2)), ((-0.4, 0, 0.2), (0.2, 1, 0.4)), ((0.4, 0, 0.2), (0.2, 1, 0.4)))
    sizes = sorted(np.ptp(each, axis=0).round(6).tolist() for each in decomposition.decompose_mesh(stool, 8, 10))
    assert sizes == [[0.2, 1, 0.4], [0.2, 1, 0.4], [1, 1, 0.2]]
