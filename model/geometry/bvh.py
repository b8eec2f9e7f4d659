"""Bounding volume hierarchies (BVHs) over triangles. A node has eight children, so a query takes few array calls."""

import numpy as np

from ..transforms import Array

WIDTH = 8

_SWAP = np.array([3, 4, 5, 0, 1, 2])


class BVHForest:
    """One BVH for each list of (6, t) AABBs. Leaves are numbered on from one list to the next."""

    def __init__(self, aabb_lists: list[Array]) -> None:
        aabbs, children, roots = [np.zeros((0, 6, WIDTH))], [np.zeros((0, WIDTH), int)], []
        nodes = leaves = 0
        for leaf_aabbs in aabb_lists:
            order = _median_order(leaf_aabbs)
            level = np.column_stack([leaf_aabbs, np.full(6, np.inf)]).take(order, 1)
            names = ~(order + leaves)
            leaves += leaf_aabbs.shape[1]
            while len(names) > 1:
                spare = -len(names) % WIDTH
                groups = np.pad(level, ((0, 0), (0, spare)), constant_values=np.inf).reshape(6, -1, WIDTH)
                aabbs.append(groups.swapaxes(0, 1))
                children.append(np.pad(names, (0, spare)).reshape(-1, WIDTH))
                level, names = groups.min(2), nodes + np.arange(groups.shape[1])
                nodes += len(names)
            roots.append(nodes - 1)
        self._aabbs = np.ascontiguousarray(np.concatenate(aabbs))
        self._children = np.concatenate(children).ravel()
        """A node's number, or for a leaf the complement of its number."""
        self._roots = np.array(roots, int)

    def query(self, tree: Array, aabbs: Array) -> tuple[Array, Array]:
        """Each of the (6, q) AABBs with each leaf of its tree that it overlaps, sorted by box."""
        limits = -aabbs.take(_SWAP, 0).T[..., None]
        query, node = np.arange(len(tree)), self._roots.take(tree)
        queries, leaves = [query[:0]], [query[:0]]
        while len(node):
            # A node's eight answers for each side of the box are one 64-bit word.
            sides = (self._aabbs.take(node, 0) <= limits.take(query, 0)).view(np.uint64)[..., 0].T.copy()
            row, child = np.divmod(np.bitwise_and.reduce(sides).view(bool).nonzero()[0], WIDTH)
            query, node = query.take(row), self._children.take(node.take(row) * WIDTH + child)
            if (is_leaf := node < 0).any():
                queries.append(query[is_leaf])
                leaves.append(~node[is_leaf])
                query, node = query[~is_leaf], node[~is_leaf]
        query = np.concatenate(queries)
        order = query.argsort(kind="stable")
        return query.take(order), np.concatenate(leaves).take(order)


def _median_order(aabbs: Array) -> Array:
    """The leaves, halved again and again across the longest side. The index past the last pads to a power of two."""
    count = aabbs.shape[1]
    total = max(1 << (count - 1).bit_length(), WIDTH)
    centers = np.column_stack([aabbs[:3] - aabbs[3:], np.full(3, np.nan)]).astype(np.float32)
    order, size = np.minimum(np.arange(total), count), total
    while size > WIDTH:
        groups = order.reshape(-1, size)
        points = centers.take(groups, 1)
        axis = np.nan_to_num(np.fmax.reduce(points, 2) - np.fmin.reduce(points, 2)).argmax(0)
        halves = points[axis, np.arange(len(groups))].argpartition(size // 2, axis=1)
        order, size = np.take_along_axis(groups, halves, 1).ravel(), size // 2
    return order
