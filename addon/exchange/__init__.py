"""Import and export by the table of formats, and the report of the last one."""

from ...io.common.file_names import readable
from .files import export_file, import_file, last_report, remember_report

__all__ = ["export_file", "import_file", "last_report", "readable", "remember_report"]
