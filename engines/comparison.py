"""Where two engines' runs of one asset differ, and why they may."""

import copy
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np

from ..model.algebra import connected_labels
from ..model.asset import Asset, Body
from ..model.mass import mass_properties
from ..model.report import Entry
from ..model.settings.collider import MESH_SHAPES
from ..model.trajectory import SAMPLES_PER_SECOND
from ..model.transforms import Array, as_vector
from .engine import Frame

DISTANCE, ANGLE, MASS_SHARE, GAP = 0.01, math.radians(2), 0.01, 0.01
"""Up to these, two runs agree."""
NUDGE = 0.1
"""A nudge moves a free body by this share of `DISTANCE` and `ANGLE` over the whole run."""
CHAOS = 0.1
"""Bodies are chaotic if a nudge parts them too, and by this share of what the other engine does."""
HARMLESS_FIELDS = (
    *("mass", "mass_distribution", "position_iterations", "steps_per_second"),
    *("path", "instanceable", "starts_at_zero", "foreign", "max_force"),
)
"""An export reports these where it states more than it was asked to, or leaves out what moves nothing."""
CAUSES = {
    "mass": "Mass",
    "joint": "An opening joint",
    "setting": "A lost setting",
    "shape": "Contact shape",
    "solver": "Too few iterations or steps",
    "contact": "Contacts",
    "chaos": "Chaos",
}


class Run(NamedTuple):
    """One engine's frames, `SAMPLES_PER_SECOND` of them a second, with time along the first axis."""

    positions: Array
    orientations: Array
    velocities: Array
    gaps: Array
    masses: Array
    notes: list[Entry]
    blow_up: str = ""
    """What the engine said if it became unstable. Its last frame then stands for the rest."""

    @classmethod
    def of(cls, frames: list[Frame], notes: Iterable[Entry], blow_up: str = "") -> Self:
        columns = zip(*((f.positions, f.orientations, f.linear_velocities, f.joints.gap) for f in frames), strict=True)
        positions, orientations, velocities, gaps = map(np.array, columns)
        # A joint that breaks opens on its way, and its bodies show whether it breaks in both runs.
        gaps = gaps * ~frames[-1].joints.broken
        return cls(positions, orientations, velocities, gaps, frames[0].masses, list(notes), blow_up)


@dataclass(frozen=True)
class Difference:
    kind: Literal["body", "joint"]
    name: str
    severity: float
    """How many times the limit it is."""
    time: float
    """When the runs part, in seconds."""
    worst_time: float
    cause: str
    """One of `CAUSES`."""
    explanation: str
    distance: float = 0.0
    """m; for a joint, its widest gap."""
    angle: float = 0.0
    """Degrees."""
    mass_share: float = 0.0
    index: int = field(default=0, repr=False)
    """Its place among the asset's bodies or joints."""

    @property
    def is_fault(self) -> bool:
        return self.cause != "chaos"

    @property
    def size(self) -> str:
        if self.kind == "joint":
            return f"opens by {1000 * self.distance:.0f} mm"
        mass = f", {self.mass_share:.1%} of its mass" * (self.mass_share > MASS_SHARE)
        return f"differs by {1000 * self.distance:.0f} mm, {self.angle:.1f}°{mass}"

    def as_dict(self) -> dict[str, object]:
        return {**{name: value for name, value in vars(self).items() if name != "index"}, "is_fault": self.is_fault}

    def __str__(self) -> str:
        return f"{self.name}: {self.size}, from {self.time:.2f} s: {self.explanation}"


def strays(first: Run, second: Run) -> tuple[Array, Array]:
    """(t, n) distances and angles."""
    cosines = np.abs((first.orientations * second.orientations).sum(2))
    cosines /= np.linalg.norm(first.orientations, axis=2) * np.linalg.norm(second.orientations, axis=2)
    return np.linalg.norm(first.positions - second.positions, axis=2), 2 * np.arccos(cosines.clip(max=1))


def _severities(first: Run, second: Run) -> Array:
    distances, angles = strays(first, second)
    return np.maximum(distances / DISTANCE, angles / ANGLE)


def moves_alike(first: Run, second: Run) -> bool:
    return bool(_severities(first, second).max(initial=0) <= 1)


def nudged(asset: Asset, seconds: float) -> Asset:
    """A copy whose run stays near the asset's own unless that is chaotic. It also takes shorter steps."""
    asset, chance = copy.copy(asset), np.random.default_rng(0)
    asset.settings = copy.copy(asset.settings)
    asset.settings.steps_per_second *= 2
    asset.bodies = [Body(body.node, copy.copy(body.settings)) for body in asset.bodies]
    for settings in (body.settings for body in asset.bodies if body.settings.kind == "DYNAMIC"):
        push, spin = NUDGE * chance.uniform(-1, 1, (2, 3)) / max(seconds, 1)
        settings.linear_velocity = as_vector(settings.linear_velocity + DISTANCE * push)
        settings.angular_velocity = as_vector(settings.angular_velocity + ANGLE * spin)
    return asset


class Comparison:
    """`shaken` is the stepper's run of the `nudged` asset. It is needed only if the two do not move alike."""

    def __init__(self, asset: Asset, title: str, ours: Run, theirs: Run, shaken: Run | None) -> None:
        self.asset, self.title, self.ours, self.theirs = asset, title, ours, theirs
        self._owners, self._compounds = asset.owners(), asset.colliders_by_body()
        self._is_dynamic = np.array([body.settings.kind == "DYNAMIC" for body in asset.bodies], bool)
        numbers = {body: index for index, body in enumerate(asset.bodies) if self._is_dynamic[index]}
        self._ends = [
            [numbers[body] for body in map(self._owners.get, (joint.target0, joint.target1)) if body in numbers]
            for joint in asset.joints
        ]
        self._jointed = np.array([ends for ends in self._ends if len(ends) == 2], int).reshape(-1, 2)
        self.rigs = connected_labels(self._jointed.T, len(asset.bodies))
        self._severities, self._lost = _severities(ours, theirs), self._lost_settings()
        self._is_chaotic = self._find_chaos(shaken) if shaken else np.zeros(len(asset.bodies), bool)
        self._openings = sorted(self._joint_differences(), key=lambda each: -each.severity)
        self.differences = sorted(
            (*self._openings, *self._body_differences()), key=lambda each: (not each.is_fault, -each.severity)
        )

    @property
    def faults(self) -> list[Difference]:
        return [each for each in self.differences if each.is_fault]

    @property
    def seconds(self) -> float:
        return (len(self.ours.positions) - 1) / SAMPLES_PER_SECOND

    def bodies_of(self, difference: Difference) -> list[int]:
        return self._ends[difference.index] if difference.kind == "joint" else [difference.index]

    def verdict(self) -> str:
        counts = [sum(each.kind == kind for each in self.faults) for kind in ("body", "joint")]
        chaotic = len(self.differences) - len(self.faults)
        if any(counts):
            text = f"{self.title} differs from the preview. Bodies: {counts[0]}. Joints: {counts[1]}."
        elif chaotic:
            text = f"{self.title} differs from the preview only where that is chaotic."
        else:
            distance, angle = (each.max(initial=0) for each in strays(self.ours, self.theirs))
            nearness = f"{1000 * distance:.1f} mm and {math.degrees(angle):.1f}°"
            text = f"{self.title} agrees with the preview for {self.seconds:g} s, within {nearness}."
        if self._openings:
            text += f" The joint that opens most is {self._openings[0].name}."
        if chaotic:
            text += f" Chaotic bodies, which no two runs move alike: {chaotic}."
        return text

    def _find_chaos(self, shaken: Run) -> Array:
        """One chaotic body unsettles all that it is jointed to or comes near."""
        crowds = connected_labels(np.vstack([self._jointed, *self._near_pairs()]).T, len(self.asset.bodies))
        by_nudge, by_engine = np.zeros((2, len(crowds)))
        np.maximum.at(by_nudge, crowds, _severities(self.ours, shaken).max(0))
        np.maximum.at(by_engine, crowds, self._severities.max(0))
        return (by_nudge > np.maximum(1, CHAOS * by_engine))[crowds]

    def _near_pairs(self) -> Iterator[Array]:
        moving = np.flatnonzero(self._is_dynamic)
        masses = [mass_properties(body, self._compounds[body]) for body in (self.asset.bodies[at] for at in moving)]
        # For a box this is half its diagonal.
        radii = np.array(
            [math.sqrt(1.5 * np.trace(each.inertia) / each.mass) + np.linalg.norm(each.center) for each in masses]
        )
        for positions in self.ours.positions[:: max(len(self.ours.positions) // 30, 1), moving]:
            for at, position in enumerate(positions):
                near = np.flatnonzero(np.linalg.norm(positions[:at] - position, axis=1) < radii[:at] + radii[at])
                yield np.column_stack([np.full(len(near), moving[at]), moving[near]])

    def _lost_settings(self) -> dict[int, Entry]:
        """By rig: something of it that one of the engines was not given, or does not simulate."""
        asset, rig_of = self.asset, {}
        for index, body in enumerate(asset.bodies):
            parts = (body, *self._compounds[body])
            materials = (each.material.name for each in self._compounds[body] if each.material)
            rig_of |= dict.fromkeys((*(part.node.name for part in parts), *materials), self.rigs[index])
        rig_of |= {
            joint.node.name: self.rigs[ends[0]] for joint, ends in zip(asset.joints, self._ends, strict=True) if ends
        }
        notes = [each for each in (*self.theirs.notes, *self.ours.notes) if each.subject in rig_of]
        notes = [each for each in notes if each.field not in HARMLESS_FIELDS and each.kind != "warning"]
        notes = [each for each in notes if each.field != "angular_damping" or self._damping_shows(rig_of[each.subject])]
        notes.sort(key=lambda each: each.kind == "dropped")
        return {rig_of[each.subject]: each for each in notes}

    def _damping_shows(self, rig: int) -> bool:
        """Nearly every body has a little angular damping d. Over a turn θ in a time t, that takes off θ d t / 2."""
        members = np.flatnonzero(self.rigs == rig)
        turns = self.ours.orientations[:, members]
        angles = 2 * np.arccos(np.abs((turns[1:] * turns[:-1]).sum(2)).clip(max=1)).sum(0)
        damping = [self.asset.bodies[index].settings.angular_damping for index in members]
        return bool((angles * damping * self.seconds / 2 > ANGLE).any())

    def _joint_differences(self) -> Iterator[Difference]:
        for index, joint in enumerate(self.asset.joints):
            ours, theirs = self.ours.gaps[:, index], self.theirs.gaps[:, index]
            if (ours.max() > GAP) != (theirs.max() > GAP):
                gaps, opener = (theirs, self.title) if theirs.max() > GAP else (ours, "the preview")
                widest, why = float(gaps.max()), f"only {opener} lets it open"
                yield Difference(
                    "joint", joint.node.name, widest / GAP, *_times(gaps / GAP), "joint", why, widest, index=index
                )

    def _body_differences(self) -> Iterator[Difference]:
        distances, angles = (each.max(0) for each in strays(self.ours, self.theirs))
        weighed = self._is_dynamic & (self.ours.masses > 0) & (self.theirs.masses > 0)
        shares = np.abs(self.theirs.masses / np.where(weighed, self.ours.masses, 1) - 1) * weighed
        for index, body in enumerate(self.asset.bodies):
            if (severity := max(self._severities[:, index].max(), shares[index] / MASS_SHARE)) > 1:
                parting, worst = _times(self._severities[:, index])
                cause, why = self._cause(index, round(parting * SAMPLES_PER_SECOND), shares)
                sizes = float(distances[index]), math.degrees(angles[index]), float(shares[index])
                yield Difference("body", body.node.name, float(severity), parting, worst, cause, why, *sizes, index)

    def _cause(self, index: int, sample: int, shares: Array) -> tuple[str, str]:
        rig, bodies = self.rigs == self.rigs[index], self.asset.bodies
        heaviest = index if shares[index] > MASS_SHARE else int((shares * rig).argmax())
        if self.theirs.blow_up:
            return "solver", self.theirs.blow_up
        if self._is_chaotic[index] and shares[index] <= MASS_SHARE:
            return "chaos", "it is chaotic: the slightest nudge changes the preview as well"
        if shares[heaviest] > MASS_SHARE:
            ours, theirs = self.ours.masses[heaviest], self.theirs.masses[heaviest]
            subject = "it" if heaviest == index else bodies[heaviest].node.name
            return "mass", f"{subject} weighs {ours:.4g} kg in the preview and {theirs:.4g} kg in {self.title}"
        if opening := next((each for each in self._openings if rig[self._ends[each.index]].any()), None):
            return "joint", f"{opening.name} {opening.size}, and {opening.explanation}"
        if lost := self._lost.get(self.rigs[index]):
            return "setting", f"{lost.subject}: {f'{lost.field}: ' * bool(lost.field)}{lost.message}"
        if self._has_fallen_freely(index, sample):
            return "solver", f"a free fall is ahead in {self.title} by half a step; more steps a second bring it nearer"
        if any(rig[ends].any() for ends in self._ends):
            return "solver", f"{self.title} may need more iterations or steps for its rig"
        if any(each.settings.shape in MESH_SHAPES for each in self._compounds[bodies[index]]):
            return "shape", f"{self.title} cooks its own shape from the mesh"
        return "contact", f"{self.title} solves its contacts in another way; more steps a second may bring it nearer"

    def _has_fallen_freely(self, index: int, sample: int) -> bool:
        pull = np.diff(self.ours.velocities[: sample + 1, index], axis=0) * SAMPLES_PER_SECOND
        gravity = np.array(self.asset.gravity)
        return bool(len(pull)) and np.linalg.norm(pull - gravity, axis=1).max() < 0.1 * np.linalg.norm(gravity)


def _times(severities: Array) -> tuple[float, float]:
    """When the limit is first passed, and when by most."""
    return int((severities > 1).argmax()) / SAMPLES_PER_SECOND, int(severities.argmax()) / SAMPLES_PER_SECOND
