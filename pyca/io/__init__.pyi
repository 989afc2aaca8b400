from .figures import inline_svg as inline_svg
from .reading import read_chunks as read_chunks
from .reading import read_table as read_table
from .report import write_report as write_report
from .tables import write_tables as write_tables
from .writing import atomic_write as atomic_write
