"""The bones that move a character, as one tree, whatever control bones lie between them.

Files from other programs hold only the heads of bones. Blender's importers guess the tails, and may be far off.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..transforms import Array

HELPER_WORDS = {"ik", "pole", "target", "end", "nub", "site"}
"""A bone with such a word in its name and no skin only marks a place."""
SAME_PLACE = 1e-3
"""As a share of a bone's length."""
NEAR_TAIL = 0.1
IN_LINE = 0.995
"""The cosine of about 6 degrees."""


@dataclass(eq=False)
class Bone:
    name: str
    frame: Array
    """Its head and axes in the world."""
    tail: Array
    deforms: bool = True
    parent: "Bone | None" = field(default=None, repr=False)
    skin: Array = field(default_factory=lambda: np.zeros((0, 3)), repr=False)
    """Points on the surface that it moves more than any other bone does."""

    @property
    def head(self) -> Array:
        return self.frame[:3, 3]

    @cached_property
    def words(self) -> list[str]:
        """`mixamorig:LeftUpLeg` gives left, up and leg."""
        return [each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", self.name.rpartition(":")[2])]

    def ancestors(self) -> Iterator["Bone"]:
        bone = self.parent
        while bone is not None:
            yield bone
            bone = bone.parent


def distance(first: Array, second: Array) -> float:
    return float(np.linalg.norm(first - second))


def unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-30)


class Skeleton:
    def __init__(self, bones: list[Bone], members: Iterable[Bone]) -> None:
        """`bones` are all of the armature's, and `members`, at least one, are those to make the tree of."""
        self.bones = bones
        self.parent: dict[Bone, Bone | None] = dict.fromkeys(members)
        self._members = list(self.parent)
        self._heads = np.array([bone.head for bone in self._members])
        for bone in self._members:
            above = (each if each in self.parent else self.twin_of(each) for each in bone.ancestors())
            self.parent[bone] = next((each for each in above if each and bone not in self.lineage(each)), None)
        self._measure()
        self._join_pieces()
        self._measure()

    def twin_of(self, bone: Bone) -> Bone | None:
        """The member that lies along another bone, as Rigify's `DEF-` bones lie along the `ORG-` bones they copy."""
        way = bone.tail - bone.head
        near = np.flatnonzero(np.linalg.norm(self._heads - bone.head, axis=1) <= SAME_PLACE * np.linalg.norm(way))
        candidates = (self._members[index] for index in near)
        return next((each for each in candidates if unit(each.tail - each.head) @ unit(way) > IN_LINE), None)

    def lineage(self, bone: Bone | None) -> list[Bone]:
        """The bone, and then those above it."""
        found = []
        while bone is not None:
            found.append(bone)
            bone = self.parent[bone]
        return found

    def below(self, bone: Bone) -> list[Bone]:
        """The bone and all that hangs on it, parents first."""
        found = [bone]
        for each in found:
            found += self.children[each]
        return found

    def fork(self, *bones: Bone) -> Bone:
        """The lowest bone that has all of these at or below it."""
        others = [set(self.lineage(each)) for each in bones[1:]]
        return next(each for each in self.lineage(bones[0]) if all(each in other for other in others))

    def main_child(self, bone: Bone) -> Bone | None:
        return max(
            self.children[bone], key=lambda each: distance(bone.head, each.head) + self.reach[each], default=None
        )

    def main_chain(self, bone: Bone) -> list[Bone]:
        chain = [bone]
        while child := self.main_child(chain[-1]):
            chain.append(child)
        return chain

    def length(self, bone: Bone) -> float:
        return distance(bone.head, self.tip[bone])

    def nearest(self, point: Array, among: list[Bone]) -> tuple[float, Bone]:
        heads, tips = np.array([(each.head, self.tip[each]) for each in among]).swapaxes(0, 1)
        ways = tips - heads
        along = ((point - heads) * ways).sum(1) / np.maximum((ways * ways).sum(1), 1e-30)
        gaps = np.linalg.norm(heads + along.clip(0, 1)[:, None] * ways - point, axis=1)
        return float(gaps.min()), among[int(gaps.argmin())]

    def skinned(self) -> "Skeleton":
        """Without the bones that neither have skin nor lie between some that have."""
        if len(wearers := [bone for bone in self.order if len(bone.skin)]) < 2:
            return self
        top = self.fork(*wearers)
        kept = {each for bone in wearers for each in self.lineage(bone)}.difference(
            self.lineage(top)[bool(len(top.skin)) :]
        )
        return Skeleton(self.bones, [bone for bone in self.order if bone in kept])

    def _measure(self) -> None:
        self.children: dict[Bone, list[Bone]] = {bone: [] for bone in self.parent}
        for bone, parent in self.parent.items():
            if parent:
                self.children[parent].append(bone)
        self.order = [each for bone, parent in self.parent.items() if parent is None for each in self.below(bone)]
        """Parents first."""
        meets = [
            any(distance(bone.tail, each.head) <= NEAR_TAIL * distance(bone.head, bone.tail) for each in children)
            for bone, children in self.children.items()
            if children
        ]
        has_tails = 2 * sum(meets) >= len(meets)
        self.tip: dict[Bone, Array] = {}
        self.reach: dict[Bone, float] = {}
        """The longest way from a bone's head to the end of what hangs on it."""
        for bone in reversed(self.order):
            child = self.main_child(bone)
            self.tip[bone] = bone.tail if has_tails else child.head if child else self._guessed_tip(bone)
            onward = distance(bone.head, child.head) + self.reach[child] if child else 0.0
            self.reach[bone] = max(self.length(bone), onward)

    def _guessed_tip(self, bone: Bone) -> Array:
        if len(bone.skin):
            return bone.skin.min(0) + bone.skin.max(0) - bone.head
        if markers := [each.head for each in self.bones if each.parent is bone]:
            return np.mean(markers, 0)
        parent = self.parent[bone]
        return bone.head + (bone.head - parent.head) / 2 if parent else bone.tail

    def _join_pieces(self) -> None:
        """Each smaller piece hangs on the bone that it is nearest to."""
        roots = [bone for bone in self.order if self.parent[bone] is None]
        roots.remove(largest := max(roots, key=lambda root: sum(map(self.length, self.below(root)))))
        joined = self.below(largest)
        while roots:
            (_, holder), root = min(
                ((self.nearest(each.head, joined), each) for each in roots), key=lambda at: at[0][0]
            )
            self.parent[root] = holder
            roots.remove(root)
            joined += self.below(root)


def deforming(bones: list[Bone]) -> list[Bone]:
    found = [bone for bone in bones if bone.deforms or len(bone.skin)]
    return [bone for bone in found if len(bone.skin) or HELPER_WORDS.isdisjoint(bone.words)] or found


def carriers(skeleton: Skeleton, bodies: Iterable[Bone]) -> dict[Bone, Bone]:
    """For each of the armature's bones, the bone with a body that it rides on."""
    found = {bone: bone for bone in bodies}
    own = list(found)
    for bone in skeleton.order:
        if bone not in found and (parent := skeleton.parent[bone]) in found:
            found[bone] = found[parent]
    found |= {bone: skeleton.nearest(bone.head, own)[1] for bone in skeleton.order if bone not in found}
    for bone in (each for each in skeleton.bones if each not in found):
        parent = bone.parent if bone.parent in skeleton.parent else None
        # A control at a joint belongs to the bone that starts there, which a point a little way along it tells.
        point = bone.head + NEAR_TAIL * (bone.tail - bone.head)
        found[bone] = found[skeleton.twin_of(bone) or parent or skeleton.nearest(point, skeleton.order)[1]]
    return found
