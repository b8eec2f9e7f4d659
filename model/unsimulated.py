"""What an import kept of a USD file and the preview does not simulate.

Every kept name counts, unless it is known to change no motion. The kept text is searched as text, so this needs no USD.
"""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

from .asset import Asset, Source
from .report import Report

CODE = "not-simulated"
IDLE_KEY = "ignoredByPhysX"
"""In the kept layer's custom data: the names that the reader knows, and that do nothing where they are."""
MOST_ATTRIBUTES_NAMED = 8


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(word for line in patterns for word in line.split()))


_HARMLESS_TYPES = _any_of(
    "Scope Xform Mesh Cube Sphere Capsule(_1)? Cylinder(_1)? Cone Plane Points PointInstancer TetMesh Volume Camera",
    r"\w*Curves NurbsPatch \w*Light(_1)? \w*LightFilter Skel\w+ Material Render\w+ \w*Audio \w*Sound OmniGraph\w*",
    r"(Omni)?(Lidar|Radar) Isaac\w*Sensor ParticleField\w* \w+Asset Backdrop",
    # These are simulated.
    "PhysicsScene PhysicsCollisionGroup Physics(Fixed|Revolute|Prismatic|Spherical|Distance)?Joint",
    "PhysxPhysics(Gear|RackAndPinion)Joint",
)
_HARMLESS_SCHEMAS = _any_of(
    # Looks, labels and bookkeeping.
    r"(Geom)?ModelAPI CollectionAPI Material\w*API Shaping\w* Shadow\w* Skel\w+ \w*Light\w*API Semantics\w*",
    r"CoordSysAPI NodeDefAPI Omni(Rtx|Lens|Sensor)\w*",
    r"MotionAPI VisibilityAPI Color\w+API AssetPreviewsAPI AccessibilityAPI \w*Graph\w*API",
    r"Isaac(Robot|Link|Joint|Site|ReferencePoint)API (Mjc|Newton)SiteAPI Houdini\w+ (Ri|Pxr)[A-Z]\w* UIHints\w*",
    # Reports and caches.
    r"PhysxContactReportAPI PhysxTriggerStateAPI PhysxResidualReportingAPI PhysxCookedDataAPI Tensor\w+API",
    # Simulated, or misplaced and then ignored by PhysX too.
    "PhysicsFilteredPairsAPI PhysxTriggerAPI",
    # These do nothing by themselves, and their attributes are judged one by one.
    "Newton(Scene|ArticulationRoot|Joint|Mass|Collision|MeshCollision|Material)API",
    "Mjc(Scene|Joint|Collision|MeshCollision|Material)API",
)
_HARMLESS_ATTRIBUTES = _any_of(
    "(ui|info|omni|semantics?|collection|model|motion|shaping|shadow|shutter|exposure|light|coordSys|accessibility):.*",
    "(ri|karma|arnold|houdini|maya|unreal|blender|rtx|config|colorSpace|isaac|urdf|ros|xformOp|assetInfo):.*",
    "physx(ContactReport|TriggerState|Trigger|ResidualReporting|CookedData):.*",
    "state:.*:appliedForce physics:(filteredPairs|JointEquivalentInertia|tensor:.*) mjcf:.*name",
    # How an engine reaches the motion, and not which motion that is.
    r"physxScene:(gpu\w+|broadphaseType|collisionSystem|enableEnhancedDeterminism|enableResidualReporting)",
    r"physxScene:((min|max)\w+IterationCount|enableSceneQuerySupport|report\w+|updateType|enableStabilization)",
    "physxRigidBody:(retainAccelerations|cfmScale) physxCollision:customGeometry",
    "physxLimit:.*:contactDistance",
    "physxArticulation:(sleep|stabilization)Threshold newton:(maxSolverIterations|timeStepsPerSecond|contactGap)",
    # The same inertia as the standard attributes give, and a viewer's layer.
    "newton:inertia mjc:group",
)
# Values at which an attribute does nothing.
_NEUTRAL = {"newton:contactMargin": "0", "newton:gravityEnabled": "1", "newton:maxHullVertices": "-1"}

_TEXT = re.compile(r'''""".*?"""|"(?:[^"\\\n]|\\.)*"|\'{3}.*?\'{3}|\'(?:[^\'\\\n]|\\.)*\'''', re.DOTALL)
_SCHEMAS = re.compile(r"^ *prepend apiSchemas = \[(.*)\]$", re.MULTILINE)
_IDLE = re.compile(rf"{IDLE_KEY} = \[(.*)\]")
# With a namespace: no engine reads an attribute that has none.
_PROPERTY = re.compile(r"^ +(?:[\w\[\]]+ )+(\w+(?::\w+)+)(?:\.\w+)?(?: = (\S+))?", re.MULTILINE)
_FAMILY = re.compile(r"(?i:physx|physics)[A-Z]?[a-z]*|.[a-z]*")


class Unsimulated(NamedTuple):
    """Names that belong together, such as all those of a vehicle."""

    names: list[str]
    """Prim types and schemas, then attributes."""
    holders: list[str]
    """The objects, materials and groups that have any of them, or the scene."""

    @property
    def description(self) -> str:
        """A clause about the first holder."""
        attributes = [name for name in self.names if ":" in name]
        named = [name for name in self.names if ":" not in name] + attributes[:MOST_ATTRIBUTES_NAMED]
        more = f" and {len(self.names) - len(named)} more attributes" if len(named) < len(self.names) else ""
        others = len(self.holders) - 1
        who = f"it and {others} other{'s' * (others > 1)} have" if others else "it has"
        return f"{who} {', '.join(named)}{more}"


def is_harmless_schema(api: str) -> bool:
    return bool(_HARMLESS_SCHEMAS.fullmatch(api.partition(":")[0]))


def unsimulated_names(source: Source) -> tuple[str, ...]:
    """The prim's type, schemas and attributes that may change the motion in an engine that reads them."""
    is_unknown = source.prim_type and not _HARMLESS_TYPES.fullmatch(source.prim_type)
    return (*([source.prim_type] if is_unknown else []), *(_names_in(source.foreign) if source.foreign else ()))


@functools.lru_cache(maxsize=4096)
def _names_in(text: str) -> tuple[str, ...]:
    idle, schemas = (re.findall(r'"([^"]+)"', " ".join(each.findall(text))) for each in (_IDLE, _SCHEMAS))
    names = [api.partition(":")[0] for api in schemas if api not in idle and not is_harmless_schema(api)]
    # A string may hold lines that look like attributes.
    for name, value in _PROPERTY.findall(_TEXT.sub('""', text)):
        if name not in idle and not _HARMLESS_ATTRIBUTES.fullmatch(name) and _NEUTRAL.get(name) != value:
            names.append(name)
    return tuple(dict.fromkeys(names))


def find_unsimulated(asset: Asset) -> list[Unsimulated]:
    """One entry for each family of names, so that a robot with the same attributes on fifty joints gets one."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    # By part, since prims in different places may have the same name.
    holders: dict[str, dict[object, str]] = defaultdict(dict)
    for part in (*asset.nodes, *asset.materials, *asset.groups, asset):
        for name in unsimulated_names(part.source):
            family = _FAMILY.findall(name)[0].lower()
            names[family][name], holders[family][part] = None, part.name
    return [Unsimulated(sorted(names[each], key=lambda name: ":" in name), [*holders[each].values()]) for each in names]


def report_unsimulated(asset: Asset, report: Report) -> None:
    for each in find_unsimulated(asset):
        report.warn(each.holders[0], "", f"kept for export, but not simulated: {each.description}", code=CODE)
