"""Compares two trajectories. Bodies pair up by where they start, then by name; turns count from each one's start."""

import numpy as np

DEFAULT_TOLERANCE = {"position": 0.01, "end": 0.01, "rotation": 2.0, "mass": 0.01}


def _turns(body):
    """(samples, 4) quaternions q(t) q(0)⁻¹."""
    quaternions = np.array(body["orientation"], float)
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    x, y, z, w = quaternions[0]
    return quaternions @ np.array([[w, z, -y, x], [-z, w, x, y], [y, -x, w, z], [-x, -y, -z, w]])


def _short_name(body):
    return body["name"].split("/")[-1].split(".")[0]


def _pairs(reference, candidate):
    left = list(candidate["bodies"])
    for wanted in reference["bodies"]:
        assert left, f"no body for {wanted['name']}"
        gaps = np.linalg.norm(np.array([body["position"][0] for body in left]) - wanted["position"][0], axis=1)
        ranks = [
            (gap > 1e-3, _short_name(body) != _short_name(wanted), gap, abs(body["mass"] - wanted["mass"]))
            for gap, body in zip(gaps, left, strict=True)
        ]
        yield wanted, left.pop(ranks.index(min(ranks)))


def worst_errors(reference, candidate):
    """The largest errors of any body: position and end position (m), rotation (degrees) and relative mass."""
    assert reference["bodies"], "the reference has no bodies"
    assert candidate["rate"] == reference["rate"]
    errors = []
    for wanted, got in _pairs(reference, candidate):
        assert len(got["position"]) == len(wanted["position"]), "the trajectories differ in length"
        distances = np.linalg.norm(np.array(got["position"]) - wanted["position"], axis=1)
        alignment = np.abs(np.einsum("ti,ti->t", _turns(wanted), _turns(got))).min()
        angle = np.degrees(2 * np.arccos(np.minimum(alignment, 1.0)))
        errors.append([distances.max(), distances[-1], angle, abs(got["mass"] / max(wanted["mass"], 1e-12) - 1)])
    return dict(zip(DEFAULT_TOLERANCE, np.max(errors, axis=0).tolist(), strict=True))


def tolerance_of(reference):
    return DEFAULT_TOLERANCE | reference.get("tolerance", {})


def assert_same_motion(reference, candidate):
    """Within the reference's own tolerance where it has one, else 1 cm, 2 degrees and 1% of mass."""
    tolerance = tolerance_of(reference)
    beyond = [
        f"{measure} is off by {error:.4g}, over {tolerance[measure]}"
        for measure, error in worst_errors(reference, candidate).items()
        if not error <= tolerance[measure]
    ]
    assert not beyond, "; ".join(beyond)
