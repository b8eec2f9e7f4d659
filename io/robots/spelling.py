"""Numbers as people write them in a robot's file: without the noise of Blender's single precision."""

import numpy as np

from ...model.transforms import Numbers


def amounts(*values: float) -> str:
    """Seven digits, for masses, gains and sizes."""
    return " ".join(f"{value + 0.0:.7g}" for value in values)


def coordinates(values: Numbers) -> str:
    """To a tenth of a micrometre or microradian, for positions and directions."""
    return " ".join(f"{value + 0.0:.12g}" for value in np.round(np.ravel(values), 7).tolist())
