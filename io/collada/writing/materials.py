"""Physics materials, in a library."""

from ....model.asset import Asset, Material
from ....model.settings.declaration import changed_settings
from ...common.xml_tree import Element
from ..mapping import MATERIAL, MATERIAL_CORE, PX_MATERIAL, settings_in
from .elements import add_notes, add_px, add_rows, xml_name
from .output import Output


class MaterialWriter:
    def __init__(self, output: Output, asset: Asset) -> None:
        self._output = output
        self._ids: dict[Material, str] = {}
        self.default = Material("Default", asset.default_material)
        """COLLADA's scene has no material, so this one is given to the colliders that have none."""
        for material in asset.materials:
            self._id(material)

    def add_instance(self, holder: Element, material: Material | None) -> None:
        holder.add("instance_physics_material", url=f"#{self._id(material or self.default)}")

    def report_default(self) -> None:
        report, name = self._output.report, self.default.name
        for path in changed_settings(self.default.settings):
            if self.default not in self._ids:
                report.dropped(name, path, "no collider uses the default material")
            elif path in settings_in(MATERIAL) and not self._output.extras:
                report.approximated(name, path, "the default material is written on the colliders that have none")

    def _id(self, material: Material) -> str:
        if material in self._ids:
            return self._ids[material]
        output, name, settings = self._output, material.name, material.settings
        self._ids[material] = identifier = output.ids.new(name, "physics")
        element = output.libraries["physics_materials"].add("physics_material", id=identifier, name=xml_name(name))
        add_rows(element.add("technique_common"), MATERIAL, settings, prefix="", keep=True)
        if output.extras:
            add_rows(add_px(element, "px_material"), PX_MATERIAL, settings)
            for row in sorted(settings_in(PX_MATERIAL)):
                if getattr(settings, row) == "MULTIPLY":
                    output.report.warn(name, row, "MULTIPLY is written, though the PhysX schema lacks it and fails it")
        add_notes(element, name, scene_default="true" * (material is self.default and output.extras))
        if settings.density is not None and material is not self.default:
            output.report.approximated(name, "density", "it is written on the shapes that use it")
        written = settings_in(MATERIAL) | set(MATERIAL_CORE if material is not self.default else ())
        output.report_unwritten(name, settings, written, PX_MATERIAL)
        return identifier
