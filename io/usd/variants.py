"""Choosing the variants of a stage before it is read."""

from collections.abc import Iterable, Iterator, Mapping

from pxr import Sdf, Usd

from ...model.report import AssetError
from .instances import make_editable

Choices = str | Iterable[str] | Mapping[str, str]
"""Each is `SET=NAME`, or `/Prim/SET=NAME` for one prim. Several in one text are separated by commas."""


def choose_variants(stage: Usd.Stage, choices: Choices, file_name: str) -> None:
    """Select them in the session layer, on every prim that offers them."""
    wanted, used = _parsed(choices, file_name), set()
    is_changed = bool(wanted)
    # A variant may bring prims that have variant sets of their own.
    while is_changed:
        is_changed = False
        for path, name, offered, selected in list(_variant_sets(stage)):
            keys = [key for key in (f"{path}/{name}", name) if wanted.get(key) in offered]
            used.update(keys)
            if keys and wanted[keys[0]] != selected and stage.GetPrimAtPath(path):
                make_editable(stage, path, stage.GetSessionLayer())
                Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[name] = wanted[keys[0]]
                is_changed = True
    for key in (each for each in wanted if each not in used):
        offers = ", ".join(offered_choices(stage)) or "no variants"
        raise AssetError(f"{file_name}: there is no variant {key}={wanted[key]}; the file has {offers}")


def offered_choices(stage: Usd.Stage) -> list[str]:
    return list(dict.fromkeys(f"{name}={each}" for _, name, offered, _ in _variant_sets(stage) for each in offered))


def _variant_sets(stage: Usd.Stage) -> Iterator[tuple[Sdf.Path, str, list[str], str]]:
    """Each set's prim, name, variants and selection."""
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        for name in prim.GetVariantSets().GetNames() if prim.HasVariantSets() else ():
            variants = prim.GetVariantSet(name)
            yield prim.GetPath(), name, variants.GetVariantNames(), variants.GetVariantSelection()


def _parsed(choices: Choices, file_name: str) -> dict[str, str]:
    if isinstance(choices, Mapping):
        return {str(key): str(name) for key, name in choices.items()}
    wanted: dict[str, str] = {}
    for text in filter(str.strip, (choices if isinstance(choices, str) else ",".join(choices)).split(",")):
        key, _, name = map(str.strip, text.partition("="))
        if not (key and name):
            raise AssetError(f"{file_name}: the variant '{text.strip()}' is not written as SET=NAME")
        if wanted.setdefault(key, name) != name:
            raise AssetError(f"{file_name}: {key} cannot be both {wanted[key]} and {name}")
    return wanted
