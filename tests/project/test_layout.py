"""The layout's rules: who may import what, and that the packaging lists every package."""

import ast
import graphlib
import subprocess
import sys
import tomllib
from collections import Counter, defaultdict

import pytest

from support.files import ROOT

BLENDER = {"bpy", "bpy_extras", "mathutils", "bmesh", "gpu", "gpu_extras", "blf", "idprop"}
TOPS = ("addon", "engines", "io", "model", "operators", "panels", "stepper")
SOURCES = [ROOT / "cli.py", *(path for top in TOPS for path in (ROOT / top).rglob("*.py"))]
ADDON = (
    "blender_types",
    "runtime",
    "properties",
    "scene",
    "authoring",
    "preview",
    "robots",
    "overlays",
    "checking",
    "exchange",
    "library",
    "api",
)
"""Each may import those before it."""
MAY_IMPORT = {
    "model": {"numpy", "coacd"},
    "stepper": {"model", "numpy"},
    "io/formats": {"model"},
    "io/common": {"model", "io/formats", "numpy"},
    "io/usd": {"model", "io/formats", "io/common", "io/robots", "numpy", "pxr"},
    "io/collada": {"model", "io/formats", "io/common", "numpy"},
    "io/robots": {"model", "io/formats", "io/common", "numpy"},
    "io/urdf": {"model", "io/formats", "io/common", "io/robots", "io/collada", "numpy", "xacro"},
    "io/mjcf": {"model", "io/formats", "io/common", "io/robots", "numpy", "mujoco"},
    "engines": {"model", "stepper", "io", "numpy", "mujoco", "ovphysx", "ovstage"},
    "addon/blender_types": {"bpy", "mathutils", "numpy"},
    "addon/runtime": {"model", "engines", "addon/blender_types", "bpy"},
    "addon/properties": {"model", "addon/blender_types", "addon/runtime", *BLENDER},
    # None of them imports the stepper: they read an engine's frames.
    **{
        f"addon/{name}": {
            "model",
            "io",
            "engines",
            "numpy",
            "pxr",
            *BLENDER,
            *(f"addon/{each}" for each in ADDON[:place]),
        }
        for place, name in enumerate(ADDON[3:], 3)
    },
    "operators": {"model", "io/formats", "addon", *BLENDER},
    "panels": {"model", "addon", "operators", *BLENDER},
    "cli": {"model", "io/formats", "io/common", "addon", "register", "bpy"},
}


def _imports(path):
    """Each import as a path: from the root for the package's own, and the top name for the rest.

    Those inside functions and those for the type checker count too.
    """
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name.split(".")[0], False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.split(".")[0], False
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) - node.level + 1], *(node.module.split(".") if node.module else ())]
            yield from (("/".join([*base, alias.name]), True) for alias in node.names)


def _module(path):
    return path.relative_to(ROOT).with_suffix("").parts


def test_every_module_is_in_a_layer():
    names = ["/".join(_module(path)) for path in SOURCES if path.stem != "__init__"]
    assert [name for name in names if not f"{name}/".startswith(tuple(f"{each}/" for each in MAY_IMPORT))] == []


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


def test_no_import_runs_in_a_circle_between_the_modules_and_packages_of_any_folder():
    modules, graph = {_module(path) for path in SOURCES}, defaultdict(set)
    for path in SOURCES:
        own = _module(path)
        for parts in (tuple(name.split("/")) for name, is_ours in _imports(path) if is_ours):
            spellings = (parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__"))
            if (other := next((each for each in spellings if each in modules), own)) != own:
                depth = next(place for place, (a, b) in enumerate(zip(own, other, strict=False), 1) if a != b)
                graph[own[:depth]].add(other[:depth])
    assert len(graph) > 150
    graphlib.TopologicalSorter(graph).prepare()


def test_no_source_file_uses_threads():
    threads = {"threading", "_thread", "concurrent"}
    assert [path for path in SOURCES if threads.intersection(name for name, _ in _imports(path))] == []


def test_no_two_classes_of_the_stepper_share_a_name():
    trees = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "stepper").rglob("*.py")]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_model_the_engines_and_collada_load_without_blender():
    modules = (
        "physics_assets, physics_assets.engines.numpy_engine, physics_assets.io.collada, physics_assets.model.checks"
    )
    code = f"import sys; sys.modules['bpy'] = None; import {modules}"
    subprocess.run([sys.executable, "-P", "-c", code], check=True, timeout=120)


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent.relative_to(ROOT).parts for path in SOURCES}
    assert listed == sorted(".".join(("physics_assets", *parts)) for parts in {(), *folders})


def test_the_manifest_and_the_package_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
