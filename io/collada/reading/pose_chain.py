"""Where each body is: at its target node, or at its PhysX `global_pose`. One of the two serves the whole file."""

from collections import Counter

from ....model.asset import Body, Node
from .document import Document
from .models import BodyInstance, Instances
from .nodes import NodeTree
from .transforms import same_place


def uses_px_chain(document: Document, bodies: list[BodyInstance], pose_chain: str) -> bool:
    posed = [each for each in bodies if each.global_pose is not None]
    if pose_chain != "AUTO" or not posed:
        return pose_chain == "PHYSX"
    # The copies of a repeated body share one `global_pose`, unless a parent or an override tells them apart.
    places = Counter((each.element, each.model.parent, each.px[0]) for each in posed)
    if len(posed) == len(bodies) == len(places):
        return True
    cause = "some bodies have no global_pose" if len(posed) < len(bodies) else "repeated bodies share a global_pose"
    document.report.warn(document.file_name, "global_pose", f"{cause}, so the standard transforms place everything")
    return False


def place_bodies(document: Document, tree: NodeTree, instances: Instances, px_chain: bool) -> None:
    """Give each instance its body, on its target where that is where the body is, and else on a new node."""
    if px_chain:
        _undo_needless_parents(document, instances)
    taken: set[Node] = set()
    for instance in instances.bodies:
        target, model = instance.target, instance.model
        if px_chain and instance.global_pose is not None:
            instance.px_frame = model.origin @ instance.global_pose
        elif px_chain:
            document.warn(instance.element, "has no global_pose, so its standard transforms place it")

        if target is None:
            instance.core_frame = model.origin if instance.px_frame is None else instance.px_frame
            node = tree.add(instance.name, model.parent, instance.core_frame.copy())
        else:
            # The sizes in a PhysX export are final; other writers leave the target's scale to the reader.
            instance.core_frame = target.pose if instance.px else target.matrix
            if target in taken:
                pose = instance.core_frame if instance.px_frame is None else instance.px_frame
                node = tree.add(instance.name, target.parent, pose.copy())
            elif instance.px_frame is None or same_place(instance.px_frame, instance.core_frame):
                node = target
                instance.px_frame = None if instance.px_frame is None else instance.core_frame
            else:
                node = tree.insert_above(target, instance.name, instance.px_frame.copy())
            taken.add(target)
        instance.body = Body(node)


def _undo_needless_parents(document: Document, instances: Instances) -> None:
    """A model's parent moves its `global_pose`s, unless they lie on their targets without it."""
    verdicts = {}
    for each in instances.bodies:
        if each.model.parent and each.target and each.global_pose is not None:
            in_place = same_place(document.to_z_up @ each.global_pose, each.target.pose)
            verdicts[each.model] = verdicts.get(each.model, True) and in_place
    for model, in_place in verdicts.items():
        if in_place:
            model.origin = document.to_z_up
