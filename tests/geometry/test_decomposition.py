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

    collider = add(Asset(), "CONVEX_DECOMPOSITION", mesh=box_mesh((1, 2, 3.21)))
    monkeypatch.setattr(builtins, "__import__", load)
    monkeypatch.setattr(decomposition.sys, "platform", "win32")
    cook(collider, True, report := Report())
    monkeypatch.undo()
    assert "cannot be loaded" in str(report) and "VCOMP140.DLL" in str(report) and "not installed" not in str(report)
