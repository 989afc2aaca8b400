"""The manual's pages that come from the declarations: ``python -m rbridge.documentation docs``."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rbridge import comparisons
from rbridge.comparison import Comparison, Field, KnownDifference

MARK = "<!-- Generated from the declarations by `make docs`; edit those instead. -->"


def pages(folder: Path) -> dict[Path, str]:
    """Each page as it should be: its own text up to the mark, then the generated part."""
    declared = comparisons.select()
    parts = {"coming-from-r.md": _translation(declared), "known-differences.md": _known(declared)}
    return {
        folder / name: "\n".join([_introduction(folder / name) + MARK, *lines, ""])
        for name, lines in parts.items()
    }


def known_differences(declared: Sequence[Comparison]) -> list[tuple[KnownDifference, list[str]]]:
    """Each known difference once, with the comparisons that hold it."""
    groups: dict[tuple[str, str], tuple[KnownDifference, list[str]]] = {}
    for comparison in declared:
        for difference in comparison.known_differences:
            key = difference.name, difference.reason
            groups.setdefault(key, (difference, []))[1].append(comparison.name)
    return list(groups.values())


def tolerance_text(field: Field) -> str:
    """A field's tolerance in words."""
    absolute = field.atol and f"{field.atol:g}{' of the largest value' * field.scaled}"
    relative = field.rtol and f"{field.rtol:g} relative"
    return " + ".join(part for part in (absolute, relative) if part) or "exact"


def _introduction(page: Path) -> str:
    return page.read_text(encoding="utf-8").partition(MARK)[0]


def _translation(declared: Sequence[Comparison]) -> Iterator[str]:
    yield "\n## Functions and arguments\n"
    yield "| R | pyca | Arguments with another name (R → pyca) | Comparison |\n|---|---|---|---|"
    for c in declared:
        renamed = ", ".join(f"`{r}` → `{python}`" for python, r in c.arguments.items())
        yield _row(f"`{c.r_name}`", f"`{c.python_name}`", renamed, f"[{c.name}](#{c.name.lower()})")
    yield "\n## Fields"
    for c in declared:
        yield f"\n### {c.name}\n\n| R → pyca | Tolerance | Why |\n|---|---|---|"
        groups = defaultdict(list)
        for field in c.fields:
            renamed = f"`{field.r}` → " if field.r not in (None, field.name) else ""
            groups[tolerance_text(field), field.why].append(f"{renamed}`{field.name}`")
        for path, reason in c.exempt.items():
            groups["not compared", reason].append(f"`{path}`")
        yield from (_row(", ".join(names), *rule) for rule, names in groups.items())


def _known(declared: Sequence[Comparison]) -> Iterator[str]:
    heading = None
    for difference, names in known_differences(declared):
        if (r_name := comparisons.named(names[0]).r_name) != heading:
            heading = r_name
            yield f"\n## `{heading}`"
        yield f"\n**{difference.name[0].upper()}{difference.name[1:]}.** {difference.reason}\n"
        yield f"Evidence (`rbridge check {' '.join(names)}`): {difference.evidence}"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    for path, text in pages(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
