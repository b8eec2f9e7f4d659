"""Mistakes between parts: groups, very unequal bodies, and shapes that PhysX cannot pair on the GPU."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..asset import Collider
from ..filtering import members
from ..geometry.cooking import SURFACE_SHAPES
from ..mass import mass_properties
from .colliders import has_face_materials, is_oblong
from .findings import Finding, about
from .survey import Survey

RATIO = 100
MOST_PARTNERS = 200
"""How many colliders of a kind are tried as the partner of a CPU-only one, which keeps the time linear."""

# The primitives work with everything. Each CPU-only kind, with the kinds of partner that it has trouble with.
TROUBLE = {
    ("CPU mesh", "SDF"): "no-contacts",
    ("CPU SDF", "SDF"): "no-contacts",
    ("CPU mesh", "hull"): "cpu-contacts",
    ("CPU hull", "hull"): "cpu-contacts",
    ("CPU hull", "SDF"): "cpu-contacts",
    ("CPU hull", "mesh"): "cpu-contacts",
}
CAUSES = {
    "CPU mesh": "a triangle mesh with several materials",
    "CPU SDF": "an SDF with several materials",
    "CPU hull": "an oblong hull",
}


def check(survey: Survey) -> Iterator[Finding]:
    yield from _groups(survey)
    yield from _ratios(survey)
    if survey.asset.settings.gpu_dynamics:
        yield from _devices(survey)


def _groups(survey: Survey) -> Iterator[Finding]:
    asset, groups_of = survey.asset, defaultdict(list)
    for group in asset.groups:
        settings = group.settings
        if settings.keep_flags and (settings.invert or settings.merge_name):
            problem = "it is inverted" if settings.invert else f"it is merged as {settings.merge_name}"
            yield Finding("group-flags", group.name, problem, setting="group.keep_flags")
        for collider in members(group, asset.colliders):
            groups_of[collider].append(group.name)
    for collider, names in groups_of.items():
        if len(names) > 1:
            yield about(collider.node, "several-groups", f"it is in {' and '.join(names)}")


def _ratios(survey: Survey) -> Iterator[Finding]:
    """Each joint that is too unequal or, failing that, the extremes of the bodies that can touch.

    An articulation is solved as one: its joints cannot stretch, and a contact with a link feels the whole of it.
    """
    bodies = [body for body in survey.asset.bodies if survey.is_dynamic(body.node) and body.node not in survey.unplaced]
    if len(bodies) < 2:
        return
    masses = {body: mass_properties(body, survey.compounds[body]).mass for body in bodies}
    sizes = {body: float(np.ptp(box, axis=0).max()) for body, box in survey.body_bounds.items() if body in masses}
    for links in (tree.links for tree in survey.trees):
        masses |= dict.fromkeys(links, sum(masses.get(link, 0) for link in links))
        sizes |= dict.fromkeys(sizes.keys() & links, max(sizes.get(link, 0) for link in links))
    jointed = [[body for body in survey.ends(joint) if body] for joint in survey.asset.joints if joint.settings.active]
    for code, adjective, values in (("mass-ratio", "heavy", masses), ("size-ratio", "large", sizes)):
        values = {body: value for body, value in values.items() if 0 < value < np.inf}
        pairs = [sorted(pair, key=values.__getitem__) for pair in jointed if pair and values.keys() >= {*pair}]
        solid = sorted((body for body in values if body in sizes), key=values.__getitem__)
        extremes = [solid] if solid else []
        unequal = [[(p[0], p[-1]) for p in each if values[p[-1]] > RATIO * values[p[0]]] for each in (pairs, extremes)]
        for least, most in unequal[0] or unequal[1]:
            problem = f"{most.node.name} is {values[most] / values[least]:.0f} times as {adjective}"
            yield about(least.node, code, problem, other=most.node.name)


def _devices(survey: Survey) -> Iterator[Finding]:
    kinds: dict[str, list[Collider]] = defaultdict(list)
    # Dynamic ones first: they are the likeliest partners.
    for collider in sorted(survey.pieces, key=lambda each: not survey.is_dynamic(each.node)):
        kinds[_kind(collider, survey)].append(collider)
    for (own, other), code in TROUBLE.items():
        for collider in kinds[own]:
            partner = next((each for each in kinds[other][:MOST_PARTNERS] if survey.can_touch(collider, each)), None)
            if partner:
                name = partner.node.name
                yield about(collider.node, code, f"it is {CAUSES[own]}, and may meet the {other} {name}", other=name)


def _kind(collider: Collider, survey: Survey) -> str:
    shape = survey.shape(collider)
    if shape in ("CONVEX_HULL", "CONVEX_DECOMPOSITION"):
        return "CPU hull" if shape == "CONVEX_HULL" and is_oblong(collider) else "hull"
    if shape in (*SURFACE_SHAPES, "SDF"):
        return "CPU " * has_face_materials(collider) + ("SDF" if shape == "SDF" else "mesh")
    return "primitive"
