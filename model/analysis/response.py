"""A joint's motion over time, with its drive's target and effort, and the figures of a step response."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..joint_axes import Axis
from ..transforms import Array

RISE = (0.1, 0.9)
"""The shares of the step between which the rise time is measured."""
SETTLED = 0.02
"""The band around the final position, as a share of the step."""
REST = SETTLED / 10
"""At rest, a joint moves by less than this share of the step."""
LAST_STRETCH = 0.1
"""The final position is known only if the joint rests for this share of the run."""
FEWEST_SAMPLES = 4
"""A rise that takes fewer is not resolved."""
AT_LIMIT = 0.99
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Sample(NamedTuple):
    """One axis at one moment, in SI units. With no drive, its target and effort are not numbers."""

    time: float
    position: float
    velocity: float
    target: float
    effort: float
    effort_limit: float


def sample_of(
    time: float, position: float, velocity: float, axis: Axis, targets: tuple[float, float], inertia: float, wraps: bool
) -> Sample:
    """effort = stiffness (target − position) + damping (target velocity − velocity), within the drive's limit.

    Engines solve drives implicitly, so this is the effort of the step that ends in this state. `inertia` is what the
    gains of an acceleration drive are multiplied by. An ordinary joint's turning drive `wraps`: it takes the short way
    round, and pulls with 2 sin(error / 2).
    """
    drive, error = axis.drive, targets[0] - position
    if not drive.enabled:
        return Sample(time, position, velocity, math.nan, math.nan, math.inf)
    if wraps:
        error = 2 * math.sin(math.remainder(error, math.tau) / 2)
    demand = drive.stiffness * error + drive.damping * (targets[1] - velocity)
    demand *= inertia if drive.mode == "ACCELERATION" else 1
    limit = max(drive.max_force - drive.effort_drop * abs(velocity), 0)
    target = targets[0] if drive.stiffness else math.nan
    return Sample(time, position, velocity, target, min(max(demand, -limit), limit), limit)


@dataclass(frozen=True, eq=False)
class Trace:
    """The samples of one degree of freedom, as columns."""

    name: str
    is_angle: bool
    time: Array
    position: Array
    velocity: Array
    target: Array
    effort: Array
    effort_limit: Array

    @staticmethod
    def of(name: str, is_angle: bool, samples: Sequence[Sample]) -> "Trace":
        return Trace(name, is_angle, *np.array(samples).reshape(-1, len(Sample._fields)).T)

    @property
    def effort_unit(self) -> str:
        return "N·m" if self.is_angle else "N"

    @property
    def is_saturated(self) -> Array:
        return np.abs(np.nan_to_num(self.effort)) >= AT_LIMIT * self.effort_limit


@dataclass(frozen=True, eq=False)
class StepResponse:
    """Times are in seconds after the step. Shares are of the way that the joint really goes."""

    trace: Trace
    step: float
    rise_time: float | None
    """None, like the next two, if the joint does not follow the step."""
    overshoot: float | None
    settling_time: float | None
    """Also None if it is still moving at the end."""
    error: float
    """The target less the position, at the end."""
    peak_effort: float
    saturated_time: float
    """How long the drive is at its effort limit."""
    hits_top_speed: bool
    started_at_rest: bool

    @property
    def remarks(self) -> list[str]:
        """What keeps the figures from being those of the gains alone."""
        limit = f"{self.peak_effort:.3g} {self.trace.effort_unit}"
        interval = float(self.trace.time[-1] - self.trace.time[-2])
        remarks = {
            "it rises too quickly for the test to follow": (self.rise_time or math.inf) < FEWEST_SAMPLES * interval,
            f"the drive is at its effort limit, {limit}, for {self.saturated_time:.2g} s": self.saturated_time > 0,
            "the joint reaches its top speed": self.hits_top_speed,
            "the joint does not follow its target": self.overshoot is None,
            "it is still moving at the end": self.overshoot is not None and self.settling_time is None,
            "it was not at rest before the step": not self.started_at_rest,
        }
        return [text for text, is_so in remarks.items() if is_so]


def step_response(trace: Trace, top_speed: float) -> StepResponse:
    """The target steps just after time zero."""
    first = int(np.searchsorted(trace.time, 0))
    time, position = trace.time[first:], trace.position[first:]
    step, tail = float(trace.target[-1] - trace.target[first]), time >= (1 - LAST_STRETCH) * time[-1]
    band = SETTLED * abs(step)
    is_still = np.ptp(position[tail]) <= REST * abs(step)
    # Where it is still moving, the best guess at its end is that it sags as much as before.
    travel = float(position[-1] - position[0]) if is_still else step
    rise = overshoot = settling = None
    if travel / step > RISE[0]:
        share = (position - position[0]) / travel
        start, end = (_first_crossing(time, share, level) for level in RISE)
        rise, overshoot = None if start is None or end is None else end - start, max(float(share.max()) - 1, 0)
        if is_still:
            settling = _first_crossing(time[::-1], np.abs(share - 1)[::-1], SETTLED)
    return StepResponse(
        trace,
        step,
        rise,
        overshoot,
        settling,
        float(trace.target[-1] - position[-1]),
        float(np.abs(trace.effort[first:]).max()),
        float(np.diff(time) @ trace.is_saturated[first + 1 :]),
        bool(np.abs(trace.velocity[first:]).max() >= AT_LIMIT * top_speed),
        bool(np.ptp(trace.position[: first + 1]) <= band),
    )


def _first_crossing(time: Array, values: Array, level: float) -> float | None:
    """The values start below the level, and are taken as linear between the samples."""
    if not (after := int(np.argmax(values >= level))):
        return None
    return float(np.interp(level, values[after - 1 : after + 1], time[after - 1 : after + 1]))


def as_csv(trace: Trace) -> str:
    """A row for each sample. A spreadsheet would run a name that starts like a formula, so an apostrophe goes first."""
    unit, effort = ("rad", "N m") if trace.is_angle else ("m", "N")
    name = "'" * trace.name.lstrip(" ").startswith(FORMULA_STARTS) + trace.name
    columns = {
        "time (s)": trace.time,
        f"position ({unit})": trace.position,
        f"velocity ({unit}/s)": trace.velocity,
        f"target ({unit})": trace.target,
        f"effort ({effort})": trace.effort,
        f"effort limit ({effort})": trace.effort_limit,
    }
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["joint", *columns])
    for row in zip(*columns.values(), strict=True):
        writer.writerow([name, *(f"{each:.9g}" if math.isfinite(each) else "" for each in row)])
    return text.getvalue()
