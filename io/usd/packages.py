"""What is wrong with a `.usdz`. USD itself gives no cause, and reads damaged data without noticing."""

import zipfile
from pathlib import Path, PurePosixPath

from ...model.report import AssetError, Report
from ..formats import USD


def check_package(path: Path, report: Report) -> None:
    """Refuse a package whose scene cannot be read, and warn of any other file in it that cannot."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(archive.infolist(), key=lambda each: each.header_offset)
            if not any(map(_is_layer, members)):
                raise AssetError(f"{path.name}: not a USD package, but a zip archive with no USD file in it")
            if not _is_layer(members[0]):
                raise AssetError(f"{path.name}: a package must start with its USD file, not '{members[0].filename}'")
            for member in members:
                if (fault := _fault(archive, member)) and member is members[0]:
                    raise AssetError(f"{path.name}: '{member.filename}' in it {fault}")
                if fault:
                    report.warn(path.name, "", f"'{member.filename}' in it {fault}")
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise AssetError(f"{path.name}: the zip archive is damaged or cut short") from None


def _is_layer(member: zipfile.ZipInfo) -> bool:
    return PurePosixPath(member.filename).suffix.lower() in USD.suffixes


def _fault(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> str:
    if member.flag_bits & 1:
        return "is encrypted, which a package does not allow"
    if member.compress_type != zipfile.ZIP_STORED and member.file_size:
        return "is compressed, which a package does not allow; unpack the archive and import the USD file in it"
    try:
        with archive.open(member) as stream:
            while stream.read(2**24):  # The checksum is compared at the end.
                pass
    except (zipfile.BadZipFile, EOFError):
        return "is damaged: it does not match its checksum"
    return ""
