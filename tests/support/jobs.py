"""What tests send to the worker process, which has to be able to import it."""

import os
import time

import numpy as np

from physics_assets.engines.engine import Engine, Frame
from physics_assets.model.kinematics import JointStates


def hang(seconds=600):
    time.sleep(seconds)


def crash():
    os.abort()


def fail():
    raise ValueError("no good")


def spheres():
    return np.array([[0, 0, 0, 1.0]])


class Odometer(Engine):
    """An engine with no abilities. Its one body's X adds up a drive target, and its Y is the time."""

    title = "Odometer"

    def __init__(self, asset):
        self._position = np.zeros((1, 3))

    def step(self, time, frame_input):
        self._position = np.array([[self._position[0, 0] + sum(frame_input.targets.values()), time, 0]])

    def frame(self, *, with_contacts):
        still, joints = np.zeros((1, 3)), JointStates(*[np.zeros(0)] * 6)
        return Frame(self._position, np.eye(4)[3:], still, still, np.zeros(1, bool), np.ones(1), joints)


class Sluggish(Odometer):
    def step(self, time, frame_input):
        hang()
