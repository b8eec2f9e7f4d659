"""The most that a file may ask of the reader. Past any of these it is refused before the memory is taken."""

from dataclasses import dataclass

from ...model.report import AssetError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str

    def check(self, amount: int, file_name: str) -> None:
        if amount > self.most:
            raise AssetError(f"{file_name}: passes the limit of {self.most:,} {self.what}")


UNPACKED_SIZE = Limit(512 * 2**20, "bytes of unpacked size")
ELEMENTS = Limit(5_000_000, "XML elements")
DEPTH = Limit(2_000, "levels of nesting depth")
ENTITY_TEXT = Limit(10_000_000, "characters of entity expansion")
INSTANCES = Limit(250_000, "nodes, or physics parts, after instance expansion")
LINKS = Limit(10_000, "links, joints or bodies")
INCLUDES = Limit(1_000, "included files")
MESH_VALUES = Limit(200_000_000, "mesh values after instance expansion")
