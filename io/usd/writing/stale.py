"""Kept schemas and attributes that an edit has made untrue. Another engine would obey them in place of the edit."""

import re
from collections import defaultdict

from ....model.asset import Source
from .. import tables
from ..specs import schemas_of
from .context import WriteContext
from .prims import PrimWriter

RESTATEMENTS = {
    r"(?!physics:)\w+:(full|diag)?[iI]nertia(Tensor)?": "physics:(diagonalInertia|principalAxes)",
    "mjc:armature": ".*:armature",
    "mjc:frictionloss": "newton:friction|.*:dynamicFrictionEffort",
    "mjc:damping": "newton:damping|.*:viscousFrictionCoefficient",
    r"mjc:coef\d": r"newton:mimicCoef\d|physxMimicJoint:\w+:(gearing|offset)",
    "mjc:actuatorfrcrange:.*": "drive:.*:maxForce",
    "mjc:maxhullvert|newton:maxHullVertices": ".*:hullVertexLimit",
}
"""Attributes of other engines, each with those of ours that say the same."""
EXTENSIONS = {
    tables.BODY.api: r"\w*(Body|Mass|Force|SurfaceVelocity)API",
    tables.COLLISION.api: r"\w*(Collision|Trigger\w*)API",
    tables.ARTICULATION_API: r"\w*Articulation\w*API",
    tables.MATERIAL.api: r"(Physx|Newton|Mjc)\w*MaterialAPI",
}
"""The schemas that extend a part. Some include its own schema, and so would bring a removed part back."""
JOINT_EXTENSIONS = r"\w*(Joint|Mimic|Drive|Limit|Tendon)\w*API(:.*)?"


def remove_stale(context: WriteContext) -> None:
    # The parts of one imported prim may have been written to several.
    prims_of: dict[int, list[PrimWriter]] = defaultdict(list)
    for prim, _, source in context.imported:
        prims_of[id(source)].append(prim)
    for prim, subject, source in context.imported:
        if prim.has_kept_properties:
            _remove_restatements(prim, subject, context)
            _withdraw_extensions(prim, prims_of[id(source)], subject, source, context)


def _remove_restatements(prim: PrimWriter, subject: str, context: WriteContext) -> None:
    for kept, ours in RESTATEMENTS.items() if prim.edited else ():
        if cause := next((name for name in sorted(prim.edited) if re.fullmatch(ours, name)), None):
            for name in [each.name for each in prim.spec.attributes if re.fullmatch(kept, each.name)]:
                prim.remove(name)
                context.report.dropped(subject, name, f"it was kept from the import, but {cause} has changed")


def _withdraw_extensions(
    prim: PrimWriter, family: list[PrimWriter], subject: str, source: Source, context: WriteContext
) -> None:
    had = schemas_of(context.baseline_of(source))
    patterns = [each for api, each in EXTENSIONS.items() if api in had and not any(one.has(api) for one in family)]
    if source.prim_type in tables.JOINT_TYPES.values() and prim.spec.typeName == "Scope":
        patterns.append(JOINT_EXTENSIONS)
    if stale := tuple(api for api in schemas_of(prim.spec) if any(re.fullmatch(each, api) for each in patterns)):
        prim.withdraw(stale)
        context.report.dropped(subject, ", ".join(stale), "it was kept from the import, but its part was removed")


def withdraw_coupling(prim: PrimWriter, relationship: str) -> None:
    """A kept mimic whose leader is gone would be an error to PhysX."""
    if relationship == tables.NEWTON_LEADER:
        prim.withdraw((tables.NEWTON_MIMIC.api,))
    elif found := re.fullmatch(tables.PHYSX_LEADER.format(r"(\w+)"), relationship):
        prim.withdraw((tables.PHYSX_MIMIC.name(found[1]),))
