"""The process that embeds R, and the only importer of rpy2.

It runs as a script, perhaps under another Python, so it imports nothing else of this package.
Requests and replies are lines of JSON. It exits as soon as its parent closes the pipe or dies.
"""

import json
import math
import os
import queue
import shutil
import signal
import sys
import threading
from array import array
from pathlib import Path
from typing import Any, TextIO

NA_INTEGER = -(2**31)
NA_DOUBLE_BITS = 0x7FF00000000007A2


def main() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(requests, waiting), daemon=True).start()
    r = EmbeddedR()
    while True:
        request = json.loads(waiting.get())
        reply = r.call(**request) if "source" in request else r.describe(**request)
        print(json.dumps(reply, allow_nan=False), file=replies, flush=True)


def listen(requests: TextIO, waiting: "queue.SimpleQueue[str]") -> None:
    for line in requests:
        waiting.put(line)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if hasattr(os, "killpg"):  # R's own children go too
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


class EmbeddedR:
    """R, with the conversions between its objects and the nodes of `rbridge.codec`."""

    def __init__(self) -> None:
        if (beside := Path(sys.prefix, "lib", "R")).is_dir():  # a conda environment's own R
            os.environ.setdefault("R_HOME", str(beside))
        from rpy2 import rinterface

        self.ri = rinterface
        rinterface.initr()
        source = Path(__file__).with_suffix(".R").read_text(encoding="utf-8")
        self._call, self._describe = rinterface.evalr(source)
        self._with_attribute = rinterface.baseenv["attr<-"]

    def call(
        self, key: str, source: str, packages: list[str], inputs: Any, repeats: int
    ) -> dict[str, Any]:
        arguments = key, source, self.ri.StrSexpVector(packages), self.to_r(inputs), repeats
        value, error, warnings, seconds = self._call(*arguments)
        if error is not self.ri.NULL and len(error):
            return {"error": error[0], "warnings": list(warnings)}
        return {"value": self.from_r(value), "warnings": list(warnings), "seconds": seconds[0]}

    def describe(self, packages: list[str]) -> dict[str, Any]:
        return self.from_r(self._describe(self.ri.StrSexpVector(packages)))

    def to_r(self, node: dict[str, Any]) -> Any:
        kind, values = node["type"], node.get("values", [])
        if kind == "null":
            return self.ri.NULL
        if kind in ("list", "frame"):
            made = self.ri.ListSexpVector([self.to_r(item) for item in values])
        else:
            made = self._vector(kind, values)
        attributes = {str(k): self._names(node[k]) for k in ("names", "levels") if k in node}
        if "dim" in node:
            attributes["dim"] = self._vector("integer", node["dim"])
        if kind == "factor":
            attributes["class"] = self._names(["ordered"] * node["ordered"] + ["factor"])
        if kind == "frame":
            attributes.setdefault("names", self._names([f"V{j + 1}" for j in range(len(values))]))
            attributes["class"] = self._names(["data.frame"])
            automatic = self._vector("integer", [None, -node["rows"]])
            named = "row_names" in node
            attributes["row.names"] = self._names(node["row_names"]) if named else automatic
        for name, value in attributes.items():
            made = self._with_attribute(made, name, value)
        return made

    def from_r(self, value: Any) -> dict[str, Any]:
        kind = value.typeof.name
        if kind not in ("VECSXP", "REALSXP", "INTSXP", "LGLSXP", "STRSXP"):
            return {"type": "null"}  # functions, formulas and environments are not data
        node, present = self._values(kind, value), set(value.list_attrs())
        for name in ("names", "dim"):
            if name in present:
                node[name] = self.from_r(value.do_slot(name))["values"]
        if "dimnames" in present:
            node["dimnames"] = [self.from_r(x).get("values") for x in value.do_slot("dimnames")]
        classes = list(value.do_slot("class")) if "class" in present else []
        if "factor" in classes:
            levels = self.from_r(value.do_slot("levels"))["values"]
            node |= {"type": "factor", "levels": levels, "ordered": "ordered" in classes}
        if "data.frame" in classes:
            rows = self.from_r(value.do_slot("row.names"))["values"]
            node |= {"type": "frame", "rows": len(rows)}
            if rows != list(range(1, len(rows) + 1)):
                node["row_names"] = rows
        return node

    def _names(self, labels: list[Any]) -> Any:
        return self.ri.StrSexpVector([str(label) for label in labels])

    def _vector(self, kind: str, values: list[Any]) -> Any:
        ri = self.ri
        if kind == "character":
            return ri.StrSexpVector([ri.NA_Character if x is None else x for x in values])
        if kind == "logical":
            return ri.BoolSexpVector([ri.NA_Logical if x is None else x for x in values])
        if kind != "double" and all(x is None or abs(x) < 2**31 for x in values):
            integers = array("i", [NA_INTEGER if x is None else x for x in values])
            return ri.IntSexpVector.from_memoryview(memoryview(integers))
        doubles = memoryview(array("d", [float(0 if x is None else x) for x in values]))
        bits = doubles.cast("B").cast("Q")
        for at, x in enumerate(values):
            if x is None:
                bits[at] = NA_DOUBLE_BITS
        return ri.FloatSexpVector.from_memoryview(doubles)

    def _values(self, kind: str, vector: Any) -> dict[str, Any]:
        if kind == "VECSXP":
            return {"type": "list", "values": [self.from_r(item) for item in vector]}
        if kind == "STRSXP":
            text = [None if x is self.ri.NA_Character else x for x in vector]
            return {"type": "character", "values": text}
        # vector.memoryview() drops a reference to None in rpy2 3.6, which in time aborts Python.
        library, width = self.ri.openrlib, 8 if kind == "REALSXP" else 4
        start = {"REALSXP": library.REAL, "INTSXP": library.INTEGER, "LGLSXP": library.LOGICAL}[
            kind
        ]
        raw = memoryview(library.ffi.buffer(start(vector.__sexp__._cdata), width * len(vector)))
        if kind != "REALSXP":
            name, convert = ("integer", int) if kind == "INTSXP" else ("logical", bool)
            whole = [None if x == NA_INTEGER else convert(x) for x in raw.cast("i")]
            return {"type": name, "values": whole}
        pairs = zip(raw.cast("d"), raw.cast("Q"), strict=True)
        doubles = [x if math.isfinite(x) else special(x, bits) for x, bits in pairs]
        return {"type": "double", "values": doubles}


def special(value: float, bits: int) -> str | None:
    """R marks NA as a NaN whose low word is 1954."""
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    return None if bits % 2**32 == NA_DOUBLE_BITS % 2**32 else "NaN"


if __name__ == "__main__":
    main()
