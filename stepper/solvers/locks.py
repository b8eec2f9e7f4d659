"""A short way for the direct solver where every row is a lock, as in a chain or a linkage that touches nothing.

No row can let go, so there is one linear system and nothing to search for:

    (G Gᵀ + give) λ = wanted − G kick,   z = kick + Gᵀ λ
"""

import numpy as np

from ...model.transforms import Array
from ..algebra import einsum, marked
from ..constraints.rows import Rows
from .response import Response, places


def solve_locks(rows: Rows, response: Response, wanted: Array, kick: Array, give: float) -> tuple[Array, Array, Array]:
    """z, the rows' impulses, and the changes of their rates. `give` is a share of each row's mobility."""
    (count, pairs), size = wanted.shape, response.size
    columns = response.column.take(rows.bodies)
    scaled = response.scale(rows.jacobian, columns)
    matrix = np.zeros((count, pairs * size))
    matrix[:, places(columns) + np.arange(0, pairs * size, size)] = scaled
    matrix = matrix.reshape(-1, size)

    kept = marked(((rows.max_force > 0) & (einsum("rik,rik->rk", scaled, scaled) > 1e-20)).ravel())
    held = matrix if len(kept) == len(matrix) else matrix.take(kept, 0)
    system = held @ held.T
    system.ravel()[:: len(kept) + 1] *= 1 + give
    impulse = np.zeros(len(matrix))
    impulse[kept] = np.linalg.solve(system, wanted.take(kept) - held @ kick)
    z = kick + impulse @ matrix
    return z, impulse.reshape(count, pairs), (matrix @ z).reshape(count, pairs)
