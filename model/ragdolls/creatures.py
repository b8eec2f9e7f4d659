"""Which bones of any other creature get a body."""

from .skeleton import IN_LINE, Bone, Skeleton, unit

SHORTEST = 0.1
"""A bone that is shorter than this share of the longest rides on its parent."""
ENOUGH_BODIES = 24
TWIG = 0.15
"""With more than enough bodies, a branch that is shorter than this share of the creature rides along: toes, feathers
and the bones of a face."""


def creature_bones(skeleton: Skeleton) -> list[Bone]:
    longest = max(map(skeleton.length, skeleton.order))
    chosen = {bone for bone in skeleton.order if skeleton.length(bone) > SHORTEST * longest}
    chosen -= {bone for bone in chosen if _only_twists(skeleton, bone)}
    size = max(
        max(skeleton.reach[bone], sum(sorted(skeleton.reach[child] for child in skeleton.children[bone])[-2:]))
        for bone in skeleton.order
    )
    branches = [child for children in skeleton.children.values() if len(children) > 1 for child in children]
    if len(chosen) > ENOUGH_BODIES:
        chosen.difference_update(*(skeleton.below(each) for each in branches if skeleton.reach[each] < TWIG * size))
    return [bone for bone in skeleton.order if bone in chosen] or skeleton.order[:1]


def _only_twists(skeleton: Skeleton, bone: Bone) -> bool:
    """Whether it is a further piece of a limb's bone. Rigify calls that `DEF-thigh.L.001`."""
    parent = skeleton.parent[bone]
    if parent is None:
        return False
    is_piece = bone.name.startswith("DEF-") and bone.words == parent.words and bone.words[-1] in ("l", "r")
    is_in_line = unit(skeleton.tip[bone] - bone.head) @ unit(bone.head - parent.head) > IN_LINE
    return "twist" in bone.words or bool(is_piece and is_in_line)
