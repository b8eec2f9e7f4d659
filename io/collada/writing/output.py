"""A document being written: its libraries, its ids, and the report of what it cannot say."""

from collections.abc import Collection

from ....model.report import Report
from ....model.settings.declaration import settings_of
from ...common.xml_tree import Element
from ..habits import AUTHORING_TOOL
from ..mapping import CORE_NAMESPACE, PX_NAMESPACE, Table, settings_in
from .elements import Ids, is_default

# In an order in which nothing refers to what follows it, for readers that make one pass.
_LIBRARIES = (
    "images",
    "effects",
    "materials",
    "geometries",
    "visual_scenes",
    "physics_materials",
    "physics_models",
    "physics_scenes",
)
# The schema requires dates, and the real ones would change the bytes at every export.
_DATE = "1970-01-01T00:00:00Z"


class Output:
    def __init__(self, report: Report, extras: bool) -> None:
        self.report = report
        self.extras = extras
        self.ids = Ids()
        self.libraries = {name: Element(f"library_{name}", {}) for name in _LIBRARIES}
        self.scene = Element("scene", {})

    def report_unwritten(self, subject: str, settings: object, written: Collection[str], px_table: Table = ()) -> None:
        """Report each changed setting, outside any block, that is neither `written` nor in the extras in use."""
        for path, declared in settings_of(type(settings)).items():
            if path in written or is_default(getattr(settings, path), declared.default):
                continue
            if path not in settings_in(px_table):
                self.report.dropped(subject, path, "COLLADA has no such setting")
            elif not self.extras:
                self.report.dropped(subject, path, "only the PhysX extras can hold it")

    def document(self) -> Element:
        namespaces = {"xmlns": CORE_NAMESPACE} | ({"xmlns:px": PX_NAMESPACE} if self.extras else {})
        root = Element("COLLADA", {**namespaces, "version": "1.4.1"})
        asset = root.add("asset")
        asset.add("contributor").add("authoring_tool", AUTHORING_TOOL)
        asset.add("created", _DATE)
        asset.add("modified", _DATE)
        asset.add("unit", name="meter", meter="1")
        asset.add("up_axis", "Z_UP")
        root.children += [each for each in (*self.libraries.values(), self.scene) if each.children]
        return root
