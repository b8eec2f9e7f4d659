"""Starting an engine on an asset."""

from functools import partial

from ...engines.cooking import Cooking
from ...engines.engine import EngineSettings
from ...engines.frame_cache import FrameCache
from ...engines.physx.process import install_command, version_in
from ...engines.table import engine_class
from ...model.asset import Asset
from ...model.report import AssetError, Report
from ...model.settings.scene import ENGINES
from .. import runtime
from ..properties.preferences import physx_python

__all__ = ["abilities_lacked", "engine_name", "install_command", "open_run", "physx_version"]


def engine_name(given: str) -> str:
    """One of `ENGINES`, from a script's spelling."""
    if (name := str(given).upper()) not in ENGINES:
        raise AssetError(f"there is no engine '{given}'; choose one of {', '.join(map(str.lower, ENGINES))}")
    return name


def open_run(
    asset: Asset, rate: float, report: Report, engine: str = "NUMPY", *, tune_solver: bool = True
) -> FrameCache:
    """Start simulating in the worker process, once the slow cooks are done. `rate` is ticks a second."""
    if engine == "PHYSX":
        runtime.require_usd("the PhysX engine")
    kind, cooked = engine_class(engine), Cooking(runtime.cooker(), asset).outcomes()
    prepared = kind.prepare(asset, report, EngineSettings(physx_python(), tune_solver))
    return FrameCache(runtime.workers(), kind, asset, cooked, rate, report, prepared)


def physx_version() -> str:
    """Starts PhysX, which then stays ready in the worker process."""
    worker = runtime.workers().take()
    try:
        return worker.run(partial(version_in, physx_python())).result()
    finally:
        runtime.workers().give_back(worker)


def abilities_lacked(engine: str) -> list[str]:
    """As sentences for the panel."""
    kind = engine_class(engine)
    sentences = {
        "Bodies cannot be dragged": not kind.can_drag,
        "Any change but a drive's target starts the run again": not kind.can_retune,
        kind.lacks: bool(kind.lacks),
    }
    return [sentence for sentence, holds in sentences.items() if holds]
