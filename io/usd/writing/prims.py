"""Authoring one prim."""

import functools
from collections.abc import Iterable
from typing import cast

import numpy as np
from pxr import Gf, Sdf, Tf, Vt

from ....model.settings.declaration import Vector, same_value, settings_of
from ....model.transforms import SHEAR_TOLERANCE, Array, decompose, quaternion_from_rotation, rotation_from_euler, shear
from ..specs import remove_property, schemas_of
from ..tables import Row, Schema
from ..units import StageUnits
from ..values import decode, encode, off_value, stored_factor

STORED_TYPES = {"axes": "int", "rotation": "quatf", "not": "bool", "first": "float[]"}
VARIABILITIES = {False: Sdf.VariabilityVarying, True: Sdf.VariabilityUniform}
value_type_of = functools.cache(Sdf.ValueTypeNames.Find)


class PrimWriter:
    def __init__(self, layer: Sdf.Layer, path: Sdf.Path, type_name: str, units: StageUnits) -> None:
        self.path = path
        self.spec = Sdf.CreatePrimInLayer(layer, path)
        self.spec.specifier = Sdf.SpecifierDef
        if type_name:
            self.spec.typeName = type_name
        self.has_kept_properties = False
        self.original: Sdf.PrimSpec | None = None
        self.edited: set[str] = set()
        """The attributes whose settings are not what the original says."""
        self.schema_of: dict[tuple[Sdf.Path, str], str] | None = None
        self._authored: set[str] = set()
        self._original_apis: list[str] = []
        self._units = units
        self._apis = dict.fromkeys(schemas_of(self.spec))

    def remember(self, original: Sdf.PrimSpec | None, schema_of: dict[tuple[Sdf.Path, str], str]) -> None:
        """From now on, write every setting that the imported prim stated, and in its words while they are true."""
        self.original, self.schema_of = original, schema_of
        self._authored = set(original.properties.keys()) if original else set()
        self._original_apis = schemas_of(original)

    def apply(self, *apis: str) -> None:
        if not all(api in self._apis for api in apis):
            self._apis.update(dict.fromkeys(apis))
            self.spec.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=list(self._apis)))

    def withdraw(self, prefixes: tuple[str, ...]) -> None:
        """Take off the schemas that start like this."""
        if any(api.startswith(prefixes) for api in self._apis):
            self._apis = {api: None for api in self._apis if not api.startswith(prefixes)}
            self.spec.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=list(self._apis)))

    def has(self, api: str) -> bool:
        return api in self._apis

    def remove(self, name: str) -> None:
        remove_property(self.spec, name)

    def set(self, name: str, type_name: str, value: object, *, uniform: bool = False) -> Sdf.AttributeSpec:
        arguments = self.spec, name, value_type_of(type_name), VARIABILITIES[uniform]
        # The name is nearly always free, and asking first would take as long as writing.
        try:
            attribute = Sdf.AttributeSpec(*arguments)
        except Tf.ErrorException:
            self.remove(name)
            attribute = Sdf.AttributeSpec(*arguments)
        attribute.default = value
        return attribute

    def set_unless(self, name: str, type_name: str, value: object, *, assumed: object) -> None:
        """Leave out the value that USD assumes, unless the imported prim stated one."""
        if value != assumed or name in self._authored:
            self.set(name, type_name, value)

    def set_samples(self, name: str, time_codes: Iterable[float], values: Iterable[object]) -> None:
        path = self.path.AppendProperty(name)
        for time, value in zip(time_codes, values, strict=True):
            self.spec.layer.SetTimeSample(path, round(float(time), 6), value)

    def relate(self, name: str, targets: Iterable[Sdf.Path]) -> None:
        if targets := list(dict.fromkeys(targets)):
            self.remove(name)
            Sdf.RelationshipSpec(self.spec, name, custom=False).targetPathList.explicitItems = targets

    def bind(self, material: Sdf.Path, purpose: str = "") -> None:
        self.apply("MaterialBindingAPI")
        self.relate(f"material:binding:{purpose}" if purpose else "material:binding", [material])

    def write(self, schema: Schema, settings: object, instance: str = "", *, apply: bool = False) -> None:
        """Write the rows that USD would not assume. The schema is applied if there are any, or on request."""
        declarations, api = settings_of(type(settings)), schema.name(instance)
        was_applied = api in self._original_apis
        was_read = was_applied or not (schema.api and schema.needs_api)
        apply, assumed = apply or was_applied, []
        for row in schema.rows:
            name, value = row.attribute.format(instance), getattr(settings, row.setting)
            absent = declarations[row.setting].default if row.fallback is None else row.fallback
            is_assumed = value is None or value == absent or same_value(value, absent)
            was_stated = was_read and name in self._authored
            if was_stated and self._restate(row, name, settings):
                apply = apply or (not is_assumed and schema.needs_api)
            elif value is not None and (row.always or was_stated or not is_assumed):
                stored = encode(row, value, stored_factor(row, settings, self._units))
                self.set(name, STORED_TYPES.get(row.type, row.type), stored, uniform=row.uniform)
                self.edited.update([name] * (was_stated or not is_assumed))
                apply = True
            elif was_stated and (off := off_value(row)) is not None:
                self.set(name, STORED_TYPES.get(row.type, row.type), off, uniform=row.uniform)
                self.edited.add(name)
            else:
                assumed.append(name)
            if self.schema_of is not None and api:
                self.schema_of[self.path, name] = api
        if not self.original:
            self.edited.clear()
        if apply and schema.api:
            self.apply(api)
            # An attribute kept from the imported file was idle without its schema, and must not wake up.
            for name in assumed if self.has_kept_properties else ():
                self.remove(name)

    def _restate(self, row: Row, name: str, settings: object) -> bool:
        """Write the imported value, if that still means the setting. Files have many ways to say "no limit"."""
        kept = self.original.attributes.get(name) if self.original else None
        if not kept or (stored := kept.default) is None or isinstance(stored, Sdf.ValueBlock):
            return False
        declared = settings_of(type(settings))[row.setting]
        try:
            meaning = decode(row, declared, stored, stored_factor(row, settings, self._units))
        except (ValueError, TypeError, AttributeError):
            return False
        value = getattr(settings, row.setting)
        if row.type == "rotation" and meaning and value:
            is_same = np.allclose(rotation_from_euler(cast(Vector, meaning)), rotation_from_euler(value), 0, 1e-6)
        else:
            is_same = meaning == value or same_value(meaning, value)
        if is_same:
            self.set(name, str(kept.typeName), stored, uniform=row.uniform)
        return is_same

    def set_transform(
        self, matrix: Array, *, reset: bool = False, animation: tuple[Array, Array] | None = None
    ) -> None:
        """As translate, orient and scale; as one matrix only where there is shear, which those cannot say."""
        matrices = [matrix, *animation[1]] if animation else [matrix]
        if max(map(shear, matrices)) > SHEAR_TOLERANCE:
            operations = {"xformOp:transform": ("matrix4d", [Gf.Matrix4d(each.T.tolist()) for each in matrices])}
        else:
            poses, scales = zip(*map(decompose, matrices), strict=True)
            operations = {
                "xformOp:translate": ("double3", [Gf.Vec3d(*_tidy(pose[:3, 3])) for pose in poses]),
                "xformOp:orient": ("quatf", _continuous_quaternions(poses)),
                "xformOp:scale": ("float3", [Gf.Vec3f(*_tidy(scale)) for scale in scales]),
            }
        for name, (type_name, values) in operations.items():
            self.set(name, type_name, values[0])
            if animation and any(value != values[0] for value in values):
                self.set_samples(name, animation[0], values[1:])
        self.set("xformOpOrder", "token[]", ["!resetXformStack!"] * reset + list(operations), uniform=True)

    def set_extent(self, vertices: Array) -> None:
        if len(vertices):
            self.set("extent", "float3[]", vectors(np.array([vertices.min(0), vertices.max(0)])))


def vectors(array: Array) -> Vt.Vec3fArray:
    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(array, np.float32))


def integers(array: Array) -> Vt.IntArray:
    return Vt.IntArray.FromNumpy(np.ascontiguousarray(array, np.int32).ravel())


def _tidy(values: Array) -> list[float]:
    """Blender holds single precision; seven digits drop the noise beyond it."""
    return [float(f"{value:.7g}") + 0.0 for value in values.tolist()]


def _continuous_quaternions(poses: Iterable[Array]) -> list[Gf.Quatf]:
    quaternions, previous = [], None
    for pose in poses:
        current = quaternion_from_rotation(pose)
        previous = -current if previous is not None and current @ previous < 0 else current
        x, y, z, w = (previous.round(8) + 0.0).tolist()
        quaternions.append(Gf.Quatf(w, x, y, z))
    return quaternions
