"""Opinions about what lies inside an instance."""

from pxr import Sdf, Usd


def make_editable(stage: Usd.Stage, path: Sdf.Path, layer: Sdf.Layer) -> list[Sdf.Path]:
    """USD ignores an opinion inside an instance, so `layer` makes copies of those above the path. Returns them."""
    opened = []
    for above in path.GetPrefixes()[:-1]:
        if (prim := stage.GetPrimAtPath(above)) and prim.IsInstance():
            Sdf.CreatePrimInLayer(layer, above).instanceable = False
            opened.append(above)
    return opened
