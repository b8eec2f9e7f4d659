"""MuJoCo, which not every platform has."""

from ...model.report import AssetError


def require_mujoco(purpose: str) -> None:
    try:
        import mujoco  # noqa: F401
    except (ImportError, OSError) as error:
        raise AssetError(
            f"{purpose} needs MuJoCo, which has no build for Intel Macs or Windows on Arm: {error}"
        ) from None
