"""A layer as a file.

USD only makes the bytes. It reports no full disk when it writes a package, and cannot spell every file name.
"""

import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from pxr import Sdf, Tf, Usd

from ....model.report import AssetError, Report
from ....model.visuals import Texture
from ...common.atomic import write_whole
from ...common.companions import Companion, Paths, place, write_with_companions, zipped
from ...common.file_names import portable
from ...formats import USD
from ..opening import bounded_prims, cause_of
from ..specs import asset_paths, change_asset_paths

_PACKAGE_ALIGNMENT = 64


def save_layer(
    layer: Sdf.Layer,
    path: Path,
    report: Report | None = None,
    companions: Mapping[str, Companion] | None = None,
    renamed: Mapping[str, str] | None = None,
) -> None:
    """Save in the format that the suffix names. `companions` are the files behind asset paths of the layer, and
    `renamed` has what to write in place of some others."""
    suffix, refusal = path.suffix.lower(), f"{path.name}: cannot be written"
    if suffix not in USD.suffixes:
        raise AssetError(f"{path.name}: a USD file's name ends in {', '.join(USD.suffixes)}")
    folder, named, renamed = portable(f"{path.stem}_textures"), asset_paths(layer), dict(renamed or {})
    companions = {each: companions[each] for each in named if companions and each in companions}

    def document(paths: Paths) -> bytes:
        final = _with_paths(layer, renamed | {old: f"./{paths[each]}" for old, each in companions.items()})
        return _text(final) if suffix == ".usda" else _crate(final)

    try:
        bounded_prims(Usd.Stage.Open(layer), refusal)
        if suffix != ".usdz":
            write_with_companions(path, document, companions.values(), folder)
            return
        # A package holds all that it uses, and so also the files that attributes kept from an import name.
        for each in named:
            if each not in companions and each not in renamed and Path(each).is_absolute():
                companions[each] = file_companion(Path(each), Report() if report is None else report)
        paths, files = place(companions.values(), folder)
        members = {portable(f"{path.stem}.usdc"): document(paths), **files}
        write_whole(path, zipped(members, align=_PACKAGE_ALIGNMENT))
    except Tf.ErrorException as error:
        raise AssetError(f"{refusal}: {cause_of(error)}") from None
    except OSError as error:
        raise AssetError(f"{refusal}: {error.strerror or error}") from error
    except zipfile.LargeZipFile:
        raise AssetError(f"{refusal}: it passes the limit of 2 GiB for a package") from None


def file_companion(path: Path, report: Report) -> Companion:
    return Companion.read(path.name, {"": Texture(path.name, path)}, report)


def _with_paths(layer: Sdf.Layer, new_paths: Mapping[str, str]) -> Sdf.Layer:
    if not new_paths:
        return layer
    copy = Sdf.Layer.CreateAnonymous(".usda")
    copy.TransferContent(layer)
    change_asset_paths(copy, lambda each: new_paths.get(each, each))
    return copy


def _text(layer: Sdf.Layer) -> bytes:
    text = layer.ExportToString()
    Sdf.Layer.CreateAnonymous(".usda").ImportFromString(text)  # It raises if the text does not parse.
    return text.encode()


def _crate(layer: Sdf.Layer) -> bytes:
    """USD writes its binary format to files only."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "layer.usdc")
        try:
            # A crate ends in its table of contents, so one that was cut short does not open.
            if layer.Export(str(path)) and Sdf.Layer.OpenAsAnonymous(str(path)):
                return path.read_bytes()
            cause = "USD could not write it"
        except Tf.ErrorException as error:
            cause = cause_of(error)
    raise OSError(f"in the temporary folder {tempfile.gettempdir()}: {cause}")
