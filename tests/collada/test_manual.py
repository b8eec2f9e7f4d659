"""The manual's tables follow the mapping."""

import math

from physics_assets.io.collada import mapping
from physics_assets.io.common import limits
from physics_assets.model.settings import BodySettings, ColliderSettings, JointSettings, MaterialSettings, SceneSettings
from physics_assets.model.settings.declaration import settings_of
from support.manual import assert_tables_are_current

PARTS = {
    "Scene": (SceneSettings, mapping.SCENE_CORE | mapping.SCENE_EXTRAS, {}),
    "Body": (BodySettings, mapping.BODY_CORE, {"px_rigid_body": mapping.PX_BODY}),
    "Collider": (ColliderSettings, mapping.COLLIDER_CORE, {"px_shape": mapping.PX_SHAPE}),
    "Material": (
        MaterialSettings,
        mapping.MATERIAL_CORE,
        {"physics_material": mapping.MATERIAL, "px_material": mapping.PX_MATERIAL},
    ),
    "Joint": (JointSettings, mapping.JOINT_CORE | mapping.JOINT_EXTRAS, {"px_d6joint": mapping.PX_JOINT}),
}


def default_of(row):
    if isinstance(row.default, tuple | str):
        return " ".join(map(str, row.default)) if isinstance(row.default, tuple) else row.default
    return "INF" if math.isinf(row.default) else f"{row.default:g}{'°' * row.degrees}"


def table_rows(root, table):
    for row in table:
        if isinstance(row, mapping.Value):
            yield row.setting, f"{root}: {row.element}", default_of(row)
        else:
            for flag, names in row.flags.items():
                if len(names) == 1:
                    yield names[0], f"{root}: {row.element} {flag}", "on" if flag in row.default else "off"


def settings_tables():
    for title, (kind, core, tables) in PARTS.items():
        rows = [(name, place, "") for name, place in core.items()]
        rows += [row for root, table in tables.items() for row in table_rows(root, table)]
        assert {name for name, *_ in rows} <= settings_of(kind).keys()
        yield f"### {title}\n\n| Setting | Element | If absent |\n|---|---|---|"
        yield from (f"| `{name}` | {place} | {default} |" for name, place, default in rows)
        if rest := [f"`{name}`" for name in settings_of(kind) if name not in {row[0] for row in rows}]:
            yield f"\nNo element: {', '.join(rest)}."
        yield ""


def limits_table():
    yield "| Most | Of |\n|---|---|"
    yield from (f"| {each.most:,} | {each.what} |" for each in vars(limits).values() if isinstance(each, limits.Limit))


def test_the_tables_are_current():
    assert_tables_are_current("collada.md", settings=settings_tables(), limits=limits_table())
