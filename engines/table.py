"""The engines by the names of `model.settings.scene.ENGINES`. Each is loaded when it is first asked for."""

from .engine import Engine


def engine_class(name: str) -> type[Engine]:
    if name == "PHYSX":
        from .physx.engine import PhysxEngine

        return PhysxEngine
    if name == "MUJOCO":
        from .mujoco_engine import MujocoEngine

        return MujocoEngine
    from .numpy_engine import NumpyEngine

    return NumpyEngine
