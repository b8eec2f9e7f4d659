"""The model as MuJoCo compiles it, and each element with its defaults applied, for what we keep as text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mujoco
import numpy as np

from ....model.report import AssetError, Report
from ....model.transforms import Array, compose, rotation_from_quaternion
from ...common import limits
from ...common.numbers import parse_number
from ...common.references import candidate_paths, find_file
from ...common.xml_tree import Element, parse, serialize
from ...robots.names import FileNames
from ...robots.notes import HOME

_ASSET_FOLDERS = {"mesh": "meshdir", "hfield": "meshdir", "skin": "meshdir", "texture": "texturedir"}
_PLACEHOLDER = "0 0 0 0.001 0 0 0 0.001 0 0 0 0.001"


def pose_of(position: Array, quaternion: Array) -> Array:
    return compose(position, rotation_from_quaternion(np.roll(quaternion, -1)))


class Compiled:
    def __init__(self, root: Element, path: Path, report: Report) -> None:
        self.file_name, self.folder, self.report = path.name, path.parent, report
        self.unsimulated: dict[str, list[str]] = defaultdict(list)
        """What is kept and changes the motion in MuJoCo alone, with the names of those that have it."""
        self.missing_meshes = self._find_assets(root)
        with self._refusing():
            spec = mujoco.MjSpec.from_string(serialize(root).decode())
            spec.modelfiledir = f"{path.parent}/"
            limits.LINKS.check(len(spec.bodies), path.name)
            _name_everything(spec)
            self.model = model = spec.compile()
            self.root = parse(spec.to_xml().encode(), path.name, Report())
        self.name = root.get("model") or path.stem
        self.texture_files = {each.name: str(Path(spec.texturedir, each.file)) for each in spec.textures if each.file}
        self.start = mujoco.MjData(model)
        if (key := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, HOME)) >= 0:
            mujoco.mj_resetDataKeyframe(model, self.start, key)
        values = (self.start.qpos, model.body_pos, model.body_mass, model.body_inertia, model.geom_pos, model.geom_size)
        if not all((np.abs(each) < 1e12).all() for each in values):
            raise AssetError(f"{path.name}: a position, a size or a mass is no number, or too large to use")
        self._elements = _with_defaults(self.root)

    def element(self, kind: str, name: str, without: str = "") -> Element:
        """With no children, and without its name and the attributes that are listed."""
        found, skipped = self._elements.get((kind, name)) or Element(kind, {}), {"name", *without.split()}
        return Element(found.tag, {key: text for key, text in found.attributes.items() if key not in skipped})

    def whole(self, kind: str, name: str) -> Element:
        return self._elements[kind, name]

    def is_on(self, flag: str) -> bool:
        return not self.model.opt.disableflags & int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag}"))

    def note_unknown(self, name: str, element: Element, harmless: str) -> None:
        """Any attribute that is not known to be simulated or harmless is taken to change the motion."""
        for attribute in element.attributes.keys() - {"name", "user", "group", "rgba", "material", *harmless.split()}:
            self.unsimulated[f"the {element.tag} attribute {attribute}"].append(name)

    def _find_assets(self, root: Element) -> set[str]:
        """Points each file's name at where the file is. Returns the meshes that are missing, and have a placeholder."""
        compiler = {key: text for each in root.find_all("compiler") for key, text in each.attributes.items()}
        missing = set()
        for element in (each for each in root.descendants() if each.tag in _ASSET_FOLDERS and each.get("file")):
            folder = self.folder / compiler.get(_ASSET_FOLDERS[element.tag], compiler.get("assetdir", "")).replace(
                "\\", "/"
            )
            reference = element.get("file")
            name = element.get("name") or Path(reference.replace("\\", "/")).stem
            tried = (
                find_file(each, candidate) for candidate in candidate_paths(reference) for each in (folder, self.folder)
            )
            if found := next(filter(None, tried), None):
                element.set(name=name, file=str(found))
            elif element.tag == "mesh":
                message = (
                    f"the mesh '{reference}' was not found in {folder}; its geoms, and any mass they give, are left out"
                )
                self.report.error(name, "mesh", message)
                element.attributes = {"name": name, "vertex": _PLACEHOLDER, "scale": "1 1 1"}
                missing.add(name)
            elif element.tag == "texture":
                self.report.warn(name, "image", f"the image '{reference}' was not found in {folder}")
                flat = {"builtin": "flat", "width": "1", "height": "1", "rgb1": "1 1 1", "rgb2": "1 1 1"}
                element.attributes = {"name": name, "type": element.get("type") or "cube", **flat}
        if compiler.get("strippath") == "true":
            root.add("compiler", strippath="false")
        return missing

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Without a handler, MuJoCo writes its warnings to a log file in the current folder."""
        before = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(lambda text: self.report.warn(self.file_name, "MuJoCo", " ".join(text.split())))
        try:
            yield
        except (ValueError, mujoco.FatalError, mujoco.UnexpectedError) as error:
            # Its line numbers are those of the text with the includes pasted in.
            reason = re.sub(r",? line \d+|^(XML )?Error: ", "", " ".join(str(error).split()))
            raise AssetError(f"{self.file_name}: MuJoCo refuses it: {reason}") from None
        finally:
            mujoco.set_mju_user_warning(before)


def _name_everything(spec: mujoco.MjSpec) -> None:
    """The compiled model and the text can then be matched by name, and each object gets a name that says what it is."""
    names = FileNames()
    kinds = {
        "body": spec.bodies,
        **{"joint": spec.joints, "geom": spec.geoms, "site": spec.sites, "camera": spec.cameras, "light": spec.lights},
        **{"tendon": spec.tendons, "equality": spec.equalities, "actuator": spec.actuators, "pair": spec.pairs},
    }
    for kind, elements in kinds.items():
        for each in (each for each in elements if each.name):
            names.new(kind, each.name)
        for each in (each for each in elements if not each.name):
            owner = each.parent.name if hasattr(each, "parent") else getattr(each, "target", getattr(each, "name1", ""))
            each.name = names.new(kind, f"{owner}_{kind}" if owner and kind != "body" else kind)


def _with_defaults(root: Element) -> dict[tuple[str, str], Element]:
    """By kind and name. MuJoCo writes only what differs from an element's class, and leaves off a list's equal tail."""
    classes: dict[str, dict[str, dict[str, str]]] = {"main": {}}
    waiting = [(each, "main") for each in root.find_all("default")]
    for default, above in waiting:
        own = classes[default.get("class") or "main"] = dict(classes[above])
        for each in default.children:
            if each.tag == "default":
                waiting.append((each, default.get("class") or "main"))
            else:
                own[each.tag] = _merged(own.get(each.tag, {}), each.attributes)
    found = {}
    waiting = [
        (each, "main")
        for each in root.children
        if each.tag in ("worldbody", "tendon", "equality", "actuator", "contact")
    ]
    for holder, above in waiting:
        for each in holder.children:
            if each.tag in ("body", "frame"):
                waiting.append((each, each.get("childclass") or above))
            kind = holder.tag if holder.tag in ("tendon", "equality", "actuator") else each.tag.removeprefix("free")
            defaults = classes[each.get("class") or above].get({"actuator": "general"}.get(kind, kind), {})
            each.attributes = _merged({} if each.tag == "freejoint" else defaults, each.attributes)
            # The defaults of tendons say how to draw them, which a fixed tendon does not take.
            unfit = ("class", "childclass", *("width", "rgba", "material") * (each.tag == "fixed"))
            each.set(**dict.fromkeys(unfit, ""))
            found[kind, each.get("name")] = each
    return found


def _merged(defaults: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    merged = defaults | own
    for name in defaults.keys() & own.keys():
        words, tail = own[name].split(), defaults[name].split()
        if all(np.isfinite(parse_number(each)) for each in tail) and name != "springlength":
            merged[name] = " ".join(words + tail[len(words) :])
    return merged
