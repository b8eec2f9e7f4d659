"""Physics materials and their bindings."""

from pxr import Usd, UsdShade, UsdUtils

from ....model.asset import Material
from .. import tables
from ..point_instancers import outermost_instance
from .context import ReadContext


def read_materials(context: ReadContext) -> None:
    by_prototype: dict[str, Material] = {}
    for prim in context.of_type("Material"):
        if not prim.has(tables.MATERIAL.api):
            continue
        material = Material(prim.source().name, source=prim.source())
        prim.read(tables.MATERIAL, material.settings)
        prim.read(tables.PHYSX_MATERIAL, material.settings)
        for name in ("physics:staticFriction", "physics:dynamicFriction"):
            if name not in prim.authored:
                prim.warn(name, "it is not authored, which PhysX reads as no friction")
        context.materials[prim.path] = by_prototype.setdefault(prototype_path(prim.prim), material)
    context.asset.materials = list(by_prototype.values())


def prototype_path(prim: Usd.Prim) -> str:
    """The same for a prim in every instance of one prototype."""
    return str((prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim).GetPath())


def bound_material(prim: Usd.Prim, context: ReadContext) -> Material | None:
    """The physics material that the rules of USD bind to the prim."""
    return context.materials.get(bound_path(prim, "physics")) if context.materials else None


def material_in_physx(prim: Usd.Prim, context: ReadContext) -> Material | None:
    """PhysX sees no binding inside an instance, only one on the instance or above it."""
    return bound_material(outermost_instance(prim) or prim, context)


def bound_path(prim: Usd.Prim, purpose: str) -> str:
    # USD prints a warning for each binding made without its API, and then honours it.
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(purpose)
    listener.TakeUncoalescedDiagnostics()
    return str(material.GetPath()) if material else ""
