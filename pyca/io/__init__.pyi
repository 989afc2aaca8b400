from .figures import inline_svg as inline_svg
from .reading import read_table as read_table
from .writing import atomic_write as atomic_write
