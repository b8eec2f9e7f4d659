"""The extension's preferences."""

import os

import bpy

from ..addon.blender_types import Context
from ..addon.properties.preferences import PACKAGE, PYTHON_VARIABLE, physx_python
from ..addon.runtime import state
from ..operators.engines import PhysxTest
from .text import draw_hint, draw_text


def _forget_test(_preferences: object, _context: object) -> None:
    state(PhysxTest).outcome = ""


class PhysicsAssetsPreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    physx_python: bpy.props.StringProperty(
        name="Python for PhysX",
        description="A Python program that has PhysX installed, for the PhysX engine and for Compare",
        subtype="FILE_PATH",
        update=_forget_test,
    )

    def draw(self, context: Context) -> None:
        from ..addon.preview.runs import install_command

        layout, test = self.layout, state(PhysxTest)
        row = layout.split(factor=0.85)
        row.prop(self, "physx_python")
        row.operator("physics_assets.test_physx")
        if os.environ.get(PYTHON_VARIABLE):
            draw_hint(layout, f"{PYTHON_VARIABLE} is set, and is used instead")
        if test.outcome:
            draw_text(layout, test.outcome, "CHECKMARK" if test.has_passed else "ERROR")
        draw_hint(layout, "PhysX is under NVIDIA's licence. Install it in a virtual environment of its own:")
        row = layout.box().row()
        draw_text(row, install_command(physx_python()))
        row.operator("physics_assets.copy_install_command", text="", icon="COPYDOWN")


CLASSES = (PhysicsAssetsPreferences,)
