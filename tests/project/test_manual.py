"""The manual's list of settings follows their declarations, and its links lead somewhere."""

import math
import re

import pytest

from physics_assets.model import settings
from physics_assets.model.settings import body, joint
from physics_assets.model.settings.declaration import settings_of
from support.files import ROOT
from support.manual import assert_tables_are_current

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PARTS = {
    "scene": (settings.SceneSettings,),
    "body": (settings.BodySettings,),
    "force": (body.ConstantForce,),
    "surface": (body.SurfaceVelocity,),
    "collider": (settings.ColliderSettings,),
    "material": (settings.MaterialSettings,),
    "group": (settings.GroupSettings,),
    "articulation": (settings.ArticulationSettings,),
    "joint": (settings.JointSettings,),
    "axis": (joint.LinearAxis, joint.AngularAxis),
    "drive": (joint.LinearDrive, joint.AngularDrive),
    "cone": (joint.ConeLimit,),
    "distance": (joint.DistanceLimit,),
    "mimic": (joint.Mimic,),
    "tendon": (settings.TendonSettings,),
}


def _value(value):
    if isinstance(value, tuple):
        return ", ".join(map(_value, value))
    if value is None or value == math.inf or isinstance(value, bool):
        return "on" if value is True else "off"
    return (
        f"{value:.4g}" if isinstance(value, float) else f"`{value}`" if value and isinstance(value, str) else str(value)
    )


def _table(kinds):
    yield "| Setting | Default | Unit | Meaning |\n|---|---|---|---|"
    inherited = settings_of(kinds[0].__base__) if kinds[0] in (joint.ConeLimit, joint.DistanceLimit) else {}
    for name, declared in settings_of(kinds[0]).items():
        if name in inherited:
            continue
        forms = [settings_of(kind)[name] for kind in kinds]
        default = " or ".join(dict.fromkeys(_value(each.default) for each in forms))
        unit = " or ".join(dict.fromkeys(each.unit.symbol for each in forms))
        meaning = ". ".join(dict.fromkeys(each.description for each in forms))
        choices = ": " + ", ".join(f"`{each}`" for each in declared.choices) if declared.choices else ""
        marks = " †" * declared.has_switch + " \\*" * (not declared.simulated)
        yield f"| `{name}`{marks} | {default} | {unit} | {meaning}{choices} |"


def test_the_settings_are_current():
    assert_tables_are_current("settings.md", **{name: _table(kinds) for name, kinds in PARTS.items()})


def _anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in _anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
