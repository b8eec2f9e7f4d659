"""A PointInstancer whose prototypes have physics, as ordinary prims in a layer over it."""

import math

from pxr import Gf, Sdf, Usd, UsdGeom, UsdUtils

from ...model.report import Report

POINT_TRANSFORM = "xformOp:transform:point"


def outermost_instance(prim: Usd.Prim) -> Usd.Prim | None:
    """The outermost instance above a prim, or None. A point that `expand` made is no instance in the file."""
    found = None
    while prim.IsInstanceProxy():
        prim = prim.GetParent()
        if prim.IsInstance() and not prim.HasAttribute(POINT_TRANSFORM):
            found = prim
    return found


def has_physical_prototype(instancer: Usd.Prim) -> bool:
    prototypes = map(
        instancer.GetStage().GetPrimAtPath, UsdGeom.PointInstancer(instancer).GetPrototypesRel().GetTargets()
    )
    return any(
        prim.HasAPI("PhysicsCollisionAPI") or prim.HasAPI("PhysicsRigidBodyAPI")
        for prototype in prototypes
        if prototype
        for prim in Usd.PrimRange(prototype, Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))
    )


def expand(instancer: UsdGeom.PointInstancer, time: Usd.TimeCode, report: Report, layer: Sdf.Layer) -> None:
    """In `layer`, make the instancer an Xform with one referencing prim for each point, and hide its prototypes."""
    prim = instancer.GetPrim()
    stage, path = prim.GetStage(), prim.GetPath()
    prototypes = instancer.GetPrototypesRel().GetTargets()
    indices = instancer.GetProtoIndicesAttr().Get(time) or []
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    matrices = instancer.ComputeInstanceTransformsAtTime(time, time, instancer.IncludeProtoXform, instancer.IgnoreMask)
    listener.TakeUncoalescedDiagnostics()
    if prim.IsInstanceProxy() or len(matrices) != len(indices):
        cause = "it lies inside an instance" if prim.IsInstanceProxy() else "its arrays disagree with each other"
        report.dropped(str(path), "", f"the physics of this PointInstancer is left out: {cause}")
        return
    report.approximated(str(path), "", f"the PointInstancer becomes {len(indices)} linked objects")
    if any(attribute.ValueMightBeTimeVarying() for attribute in prim.GetAuthoredAttributes()):
        report.dropped(str(path), "positions", "the animation of the points is left out")
    ids = instancer.GetIdsAttr().Get(time) or []
    ids = ids if len(ids) == len(indices) else range(len(indices))
    # To PhysX an inactive point is not there, but an invisible one is.
    inactive = set(listed.ApplyOperations([])) if (listed := prim.GetMetadata("inactiveIds")) else set()
    invisible = set(instancer.GetInvisibleIdsAttr().Get(time) or [])
    velocities = {
        "physics:velocity": instancer.GetVelocitiesAttr().Get(time) or [],
        "physics:angularVelocity": instancer.GetAngularVelocitiesAttr().Get(time) or [],
    }
    to_world = Gf.Transform(UsdGeom.XformCache(time).GetLocalToWorldTransform(prim)).GetRotation()
    is_body = [stage.GetPrimAtPath(each).HasAPI("PhysicsRigidBodyAPI") for each in prototypes]
    has_children = [bool(stage.GetPrimAtPath(each).GetAllChildren()) for each in prototypes]
    hidden = [*(child.GetPath() for child in prim.GetAllChildren()), *prototypes]
    with Sdf.ChangeBlock():
        for each in hidden:
            Sdf.CreatePrimInLayer(layer, each).specifier = Sdf.SpecifierClass
        parent = Sdf.CreatePrimInLayer(layer, path)
        parent.typeName = "Xform"
        digits = int(math.log10(len(indices) or 1)) + 1
        for number, (index, matrix) in enumerate(zip(indices, matrices, strict=True)):
            if ids[number] in inactive:
                continue
            spec = Sdf.PrimSpec(parent, f"{prototypes[index].name}_instance{number:0{digits}}", Sdf.SpecifierDef)
            spec.referenceList.Prepend(Sdf.Reference(primPath=prototypes[index]))
            spec.instanceable = has_children[index]
            Sdf.AttributeSpec(spec, POINT_TRANSFORM, Sdf.ValueTypeNames.Matrix4d).default = matrix
            Sdf.AttributeSpec(spec, "xformOpOrder", Sdf.ValueTypeNames.TokenArray).default = [POINT_TRANSFORM]
            if ids[number] in invisible:
                Sdf.AttributeSpec(spec, "visibility", Sdf.ValueTypeNames.Token).default = "invisible"
            for name, values in velocities.items():
                if is_body[index] and number < len(values):
                    Sdf.AttributeSpec(spec, name, Sdf.ValueTypeNames.Vector3f).default = to_world.TransformDir(
                        values[number]
                    )
