"""Transform elements and PhysX poses, as matrices in metres."""

import math

import numpy as np

from ....model.transforms import Array, compose, rotation_about, rotation_from_quaternion
from ...common.xml_tree import Element
from .document import Document

_COUNTS = {"translate": 3, "rotate": 4, "scale": 3, "matrix": 16, "lookat": 9, "skew": 7}


def read_transform(document: Document, parent: Element | None) -> Array:
    """The product of an element's transform children, in document order."""
    product = None
    for element in parent.children if parent else ():
        if element.tag in _COUNTS and (values := document.numbers(element, (_COUNTS[element.tag],), None)):
            step = _matrix(element.tag, values)
            step[:3, 3] *= document.metres
            if not is_usable(step := step if product is None else product @ step):
                document.warn(element, "the transform is too large to use, and is left out")
            else:
                product = step
    return np.eye(4) if product is None else product


def is_usable(matrix: Array) -> bool:
    """Whether its squares still fit Blender's single precision."""
    return bool(np.abs(matrix).max() < 1e15)


def read_px_pose(document: Document, element: Element | None) -> Array | None:
    """x y z w, then the translation."""
    values = document.numbers(element, (7,), None)
    if element is None or values is None:
        return None
    position = [value * document.metres for value in values[4:]]
    if math.hypot(*values[:4]) < 1e-6 or math.hypot(*position) >= 1e15:
        document.damaged(element, "a quaternion and a position")
        return None
    return compose(position, rotation_from_quaternion(values[:4]))


def same_place(first: Array, second: Array) -> bool:
    """Whether two matrices agree to the six digits that writers print."""
    gap, size = np.abs(first - second), np.abs(first)
    return bool(gap[:3, :3].max() <= 1e-4 * size[:3, :3].max() and gap[:3, 3].max() <= 1e-5 * (1 + size[:3, 3].max()))


def frame_along(axis: Array) -> Array:
    """The shortest 3x3 rotation that takes Z to a direction."""
    x, y, z = axis.tolist()
    return rotation_about((-y, x, 0) if x or y else (1, 0, 0), math.atan2(math.hypot(x, y), z))


def _matrix(tag: str, values: list[float]) -> Array:
    matrix = np.eye(4)
    if tag == "translate":
        matrix[:3, 3] = values
    elif tag == "rotate":
        if math.hypot(*values[:3]) > 1e-30:
            matrix[:3, :3] = rotation_about(values[:3], math.radians(values[3]))
    elif tag == "scale":
        matrix[:3, :3] *= values
    elif tag == "matrix":
        matrix[:3] = np.reshape(values[:12], (3, 4))
    elif tag == "lookat":
        eye, target, up = np.reshape(values, (3, 3))
        back = _unit(eye - target)
        right = _unit(np.cross(up, back))
        matrix = compose(eye, np.column_stack([right, np.cross(back, right), back]) if right.any() else None)
    else:
        # A skew slides points along the second vector until the first has turned by the angle.
        turned, along = _unit(np.array(values[1:4])), _unit(np.array(values[4:]))
        across = _unit(turned - (turned @ along) * along)
        start = math.atan2(turned @ along, turned @ across)
        matrix[:3, :3] += (math.tan(start + math.radians(values[0])) - math.tan(start)) * np.outer(along, across)
    return matrix


def _unit(vector: Array) -> Array:
    return vector / max(math.hypot(*vector), 1e-30)
