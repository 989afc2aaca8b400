"""One function out of a file of R definitions."""

import re
from functools import cache
from pathlib import Path

_DEFINITION = re.compile(r"^([A-Za-z.][\w.]*) <- ", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^\s*#.*\n", re.MULTILINE)
_NAME = re.compile(r"(?<![\w.:$])[A-Za-z.][\w.]*")


def r_function(name: str, *files: str | Path) -> str:
    """The source of the function `name` and of the definitions that it uses.

    A definition starts with ``name <- `` at the start of a line. Each file's suffix is replaced
    by ".R", so ``__file__`` means the R file beside a module. Editing one function leaves the
    references of the others fresh, and so does editing a comment line.
    """
    definitions: dict[str, str] = {}
    for file in files:
        definitions |= _definitions(Path(file).with_suffix(".R"))
    if name not in definitions:
        raise ValueError(f"No line starts with `{name} <- ` in {', '.join(map(str, files))}.")
    used, waiting = set(), {name}
    while waiting:
        used.add(current := waiting.pop())
        waiting |= definitions.keys() & set(_NAME.findall(definitions[current])) - used
    helpers = [source for key, source in definitions.items() if key in used and key != name]
    return "\n\n".join([*helpers, definitions[name]])


@cache
def _definitions(path: Path) -> dict[str, str]:
    parts = _DEFINITION.split(_COMMENT_LINE.sub("", path.read_text(encoding="utf-8")))
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return {name: f"{name} <- {body.strip()}" for name, body in pairs}
