"""The layout's rules: who may import what, and that the packaging lists every package."""

import ast
import subprocess
import sys
import tomllib

import pytest

from support.files import ROOT

BLENDER = {"bpy", "bpy_extras", "mathutils", "bmesh", "gpu", "gpu_extras", "blf", "idprop"}
MAY_IMPORT = {
    "model": {"numpy", "coacd"},
    "stepper": {"model", "numpy"},
    "io/usd": {"model", "io/atomic", "io/garbage", "numpy", "pxr"},
    "io/collada": {"model", "io/atomic", "io/garbage", "numpy"},
    "addon": {"model", "stepper", "io", "numpy", "pxr", *BLENDER},
    "operators": {"model", "addon", *BLENDER},
    "panels": {"model", "addon", "operators", *BLENDER},
    "cli": {"model", "addon", "register", "bpy"},
}


def _imports(path):
    """Each import as a path: from the root for the package's own, and the top name for the rest."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name.split(".")[0], False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.split(".")[0], False
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) - node.level + 1], *(node.module.split(".") if node.module else ())]
            yield from (("/".join([*base, alias.name]), True) for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_each_layer_imports_only_what_it_may(layer):
    allowed = tuple(f"{each}/" for each in (layer, *MAY_IMPORT[layer]))
    files = [*(ROOT / layer).rglob("*.py"), *ROOT.glob(f"{layer}.py")]
    assert files
    strays = {
        f"{path.relative_to(ROOT)}: {name}"
        for path in files
        for name, is_ours in _imports(path)
        if not (f"{name}/".startswith(allowed) or (not is_ours and name in sys.stdlib_module_names))
    }
    assert strays == set()


def test_the_model_the_stepper_and_collada_load_without_blender():
    modules = "physics_assets, physics_assets.stepper, physics_assets.io.collada, physics_assets.model.checks"
    code = f"import sys; sys.modules['bpy'] = None; import {modules}"
    subprocess.run([sys.executable, "-P", "-c", code], check=True, timeout=120)


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    tops = ("addon", "io", "model", "operators", "panels", "stepper")
    folders = {path.parent.relative_to(ROOT).parts for top in tops for path in (ROOT / top).rglob("*.py")}
    assert listed == sorted(".".join(("physics_assets", *parts)) for parts in {(), *folders})


def test_the_manifest_and_the_package_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
