"""Import and export by the table of formats, and the report of the last one."""

from .files import export_file, import_file, last_report, remember_report

__all__ = ["export_file", "import_file", "last_report", "remember_report"]
