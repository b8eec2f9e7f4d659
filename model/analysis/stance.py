"""How a rig that stands on several feet or wheels shares its weight among them."""

import numpy as np

from ..transforms import Array

LEAST_SHARE = 0.1
"""Of an even share. A foot that the balance would lift still gets a spring."""


def load_shares(feet: Array, center: Array, up: Array) -> Array:
    """The share of the weight on each of the (n, 3) feet that balances it about its centre of mass.

    Over three feet can do that in many ways. This is the most even one, which a stiff frame on equal springs takes.
    """
    middle, level = feet.mean(0), np.eye(3) - np.outer(up, up)
    # Feet that stand nearly in a line, as those of a bicycle do, balance nothing across it.
    shares = 1 / len(feet) + np.linalg.lstsq(level @ (feet - middle).T, level @ (center - middle), rcond=0.02)[0]
    shares = np.maximum(shares, LEAST_SHARE / len(feet))
    return shares / shares.sum()
