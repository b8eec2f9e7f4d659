"""Copying from what is remembered of an imported file into the layer that is being written."""

from dataclasses import dataclass

from pxr import Sdf

from .....model.asset import Source
from ...original import Original, is_left_out
from ...specs import copy_property, samples_of, schemas_of, set_targets, targets_of
from ..context import WriteContext
from ..geometry import LENGTH_ATTRIBUTES, scale_lengths
from ..prims import PrimWriter

# The writer decides these.
STRUCTURE = ("specifier", "typeName", "apiSchemas", "instanceable", "references", "primOrder", "propertyOrder")


@dataclass
class Copier:
    """For one imported part."""

    subject: str
    source: Source
    original: Original
    context: WriteContext
    subtree: tuple[Sdf.Path, Sdf.Path] | None = None
    """The old and the new path of a subtree that is copied whole, whose connections stay inside it."""

    @property
    def has_same_units(self) -> bool:
        return self.original.units.matches(self.context.units)

    def metadata(self, old: Sdf.PrimSpec, new: Sdf.PrimSpec, but: tuple[str, ...] = ()) -> None:
        for key in old.ListInfoKeys():
            if key not in STRUCTURE and key not in but:
                new.SetInfo(key, old.GetInfo(key))

    def copy(self, old: Sdf.PropertySpec, new: Sdf.PrimSpec) -> None:
        """With its lengths, times and targets as this stage needs them."""
        copy = copy_property(old, new)
        targets = targets_of(copy)
        if self.subtree and targets and all(each.HasPrefix(self.subtree[0]) for each in targets):
            set_targets(copy, [each.ReplacePrefix(*self.subtree) for each in targets])
        else:
            self.context.note_targets(copy, self.subject, self.source)
        if not isinstance(copy, Sdf.AttributeSpec):
            return
        theirs, ours = self.original.timeline, self.context.timeline
        if theirs != ours and (times := samples_of(old)):
            copy.ClearInfo("spline")
            copy.ClearInfo("timeSamples")
            for time in times:
                copy.layer.SetTimeSample(
                    copy.path, theirs.convert(time, ours), old.layer.QueryTimeSample(old.path, time)
                )
        if copy.name in LENGTH_ATTRIBUTES:
            scale_lengths(copy, self.original.units.metres / self.context.units.metres)

    def prim(self, old: Sdf.PrimSpec, path: Sdf.Path) -> PrimWriter:
        """Without its children."""
        new = self.context.define(path, old.typeName)
        new.apply(*schemas_of(old))
        self.metadata(old, new.spec)
        for each in old.properties:
            if not is_left_out(each):
                self.copy(each, new.spec)
        return new
