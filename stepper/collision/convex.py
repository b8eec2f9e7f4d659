"""Any two convex shapes: their nearest features, then the overlap of the faces there."""

import numpy as np

from ...model.transforms import Array
from .clipping import face_contacts
from .gjk import Nearest, nearest_features
from .pairs import ContactPoints, Pairs
from .solids import Solids, solids


def convex_convex(pairs: Pairs) -> ContactPoints:
    """Each side must be all polytopes or all revolved."""
    shapes = pairs.shapes
    a, b = solids(shapes, pairs.a, *pairs.pose_a()), solids(shapes, pairs.b, *pairs.pose_b())
    skins = shapes.skin.take(pairs.a) + shapes.skin.take(pairs.b)
    nearest = nearest_features(a, b, pairs.size, pairs.margin + skins, pairs.travel)
    return skinned_contacts(pairs, a, b, nearest, np.ones(len(pairs), bool))


def skinned_contacts(pairs: Pairs, a: Solids, b: Solids, nearest: Nearest, may_be_lone: Array) -> ContactPoints:
    """The contacts of the pairs that are within reach, moved from the cores out to the surfaces."""
    skin_b = pairs.shapes.skin.take(pairs.b)
    skins = pairs.shapes.skin.take(pairs.a) + skin_b
    contacts = ContactPoints.without_points(nearest.normal, nearest.gap - skins)
    near = (contacts.gap < pairs.reach(nearest.normal)).nonzero()[0]
    if len(near):
        close = nearest.take(near)
        found = face_contacts(a.take(near), b.take(near), close, pairs.size.take(near), may_be_lone.take(near))
        found.point -= (found.normal * skin_b.take(near)).take(found.owner, -1)
        found.separation -= skins.take(near).take(found.owner)
        found.gap = contacts.gap.take(near)
        contacts.update(near, found)
    return contacts
