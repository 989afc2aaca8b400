"""From a file and parsed options to a function's arguments."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

import pyca
from pyca.cli.catalogue import METHODS
from pyca.cli.options import Label, Word, given, split
from pyca.cli.parsing import data_parameters
from pyca.cli.script import Named, Script
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import numeric_matrix
from pyca.io.cells import clean, number
from pyca.io.reading import LABELLED, select

# Two columns with more rows than this are two variables, not a table of counts.
_LONGEST_TABLE = 10


class Preparation:
    """Reads the file and builds `arguments`, recording each step in `script`."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.script, self.options, self.method = Script(), options, METHODS[name]
        self.data = Named(pd.DataFrame(), "data")
        self.groups: Named | None = None
        """The column that --against set aside."""
        self.arguments = given(options, "method")
        if seed := inspect.signature(getattr(pyca, name)).parameters.get("seed"):
            self.arguments.setdefault("seed", seed.default)
        if not (filled := data_parameters(name)):
            return
        if "chunks" in options:
            self._read_chunks()
            return
        self._read(numbers=self.method.numeric or filled == ["responses"])
        if "against" in options:
            self.groups = self._set_aside("groups", options["against"])
        self.arguments = self._resolved(self.arguments)
        if filled == ["responses"]:
            data = [self._responses()]
        elif "y" in filled:
            data = self._pair(name)
        else:
            data = [self._measurements(name) if self.method.numeric else self.data]
        self.arguments = dict(zip(filled, data, strict=False)) | self.arguments

    def _reading(self) -> dict[str, Any]:
        """The reader's options. Columns that other options name need not be in --columns too."""
        reading = given(self.options, "file")
        if "columns" in reading and "rows" not in self.arguments:
            named = [self.options.get("against"), *map(self.arguments.get, ("weights", "groups"))]
            named = [str(w) for w in named if w and not os.path.isfile(w) and "," not in w]
            for role in ("supplementary", "supplementary_numeric"):
                named += self.arguments.get(role, [])
            reading["columns"] = [*reading["columns"], *named]
        return reading

    def _read_chunks(self) -> None:
        reading = self._reading()
        if "dropna" in self.options or {"sheet", "totals", "value_labels"} & set(reading):
            raise InputError("--chunks takes no --dropna, --sheet, --totals or --value-labels.")
        if "weights" in self.arguments:
            self.arguments["weights"] = str(self.arguments["weights"])
        chunks = self.script.call("data", None, "read_chunks", self.options["file"], **reading)
        self.arguments = {"data": chunks} | self.arguments

    def _read(self, numbers: bool) -> None:
        reading = self._reading()
        if "rows" in self.arguments:
            if len(reading.get("columns", ())) != 1:
                raise InputError("With --rows, --columns names the one other variable.")
            self.arguments["columns"] = reading.pop("columns")[0]
        if numbers and Path(self.options["file"]).suffix.lower() in LABELLED:
            reading.setdefault("value_labels", False)
        if "long" in self.options or "rows" in self.arguments:
            reading.setdefault("index", False)
        data = self.script.call("data", None, "read_table", self.options["file"], **reading)
        frame = data.value
        if isinstance(frame.index, pd.RangeIndex) and frame.index.start == 0:
            frame.index += 1
            self.script.lines.append("data.index += 1")
        if "dropna" in self.options:
            data = self.script.call("data", data, "dropna")
            if dropped := frame.index.difference(data.value.index, sort=False).tolist():
                warn(f"Left out the rows with missing values: {listed(dropped)}.")
        self.data = data

    def _column(self, word: str) -> Named:
        column = select(self.data.value.columns, [word])[0]
        return Named(self.data.value[column], f"data[{column!r}]")

    def _set_aside(self, name: str, word: str) -> Named:
        return self.script.call(name, self.data, "pop", self._column(word).value.name)

    def _resolved(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._value(name, value) for name, value in arguments.items()}

    def _value(self, name: str, value: Any) -> Any:
        """What a word means for these data."""
        frame = self.data.value
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if isinstance(value, Label):
            labels = frame.columns if name.endswith("columns") else frame.index
            found = labels[labels.astype(str) == clean(value)].tolist()
            return found[0] if found else _literal(value)
        if not isinstance(value, Word):
            return value
        word = str(value)
        if name == "graph":
            is_edge_list = ":" in word and not os.path.exists(word)
            return [tuple(edge.split(":")) for edge in split(word)] if is_edge_list else word
        if name == "na":
            return [_literal(part) for part in split(word)]
        if number(word, ".") is not None and "," not in word:
            return _literal(word)
        if word in frame.columns:
            return self._set_aside(name, word)
        if "," in word and not os.path.exists(word):
            return [_literal(part) for part in split(word)]
        if not os.path.exists(word):
            raise InputError(f"{name}={word!r} is not a number, a list, a column or a file.")
        table = self.script.call(name, None, "read_table", word, totals="keep")
        if table.value.shape[1] > 1:
            return table
        column = table.value.iloc[:, 0]
        if isinstance(column.index, pd.RangeIndex):
            return Named(column.tolist(), f"{name}.iloc[:, 0].tolist()")
        return Named(column, f"{name}.iloc[:, 0]")

    def _responses(self) -> Named:
        answers = self._resolved(given(self.options, "answers"))
        if "long" in self.options:
            if len(roles := select(self.data.value.columns, self.options["long"])) != 3:
                raise InputError("--long names three columns: the student, item and response.")
            answers |= zip(("student", "item", "response"), roles, strict=True)
            return self.script.call("responses", None, "long_data_format", self.data, **answers)
        if answers:
            return self.script.call("responses", None, "data_format", self.data, **answers)
        return self.data

    def _pair(self, name: str) -> list[Named]:
        frame = self.data.value
        words = [self.options[side] for side in ("x", "y") if side in self.options]
        needs_two = inspect.signature(getattr(pyca, name)).parameters["y"].default is not None
        if not words and frame.shape[1] == 2 and "rows" not in self.arguments:
            has_words = any(dtype.kind not in "iuf" for dtype in frame.dtypes)
            if needs_two or has_words or (len(frame) > _LONGEST_TABLE and name != "corresp"):
                words = list(frame.columns)
        if len(words) == 1 or (needs_two and not words):
            raise InputError(f"Name both variables with --x and --y, from {listed(frame.columns)}.")
        return [self._column(word) for word in words] or [self.data]

    def _measurements(self, name: str) -> Named:
        data, frame = self.data, self.data.value
        for column, cells in frame.items():
            if cells.dtype.kind == "O" and pd.to_numeric(cells.head(100), "coerce").isna().all():
                also = f", or compare with it: --against {column}" * bool(self.method.clusters)
                raise InputError(
                    f"Column {column!r} is not numeric. Leave it out with --exclude {column}{also}."
                )
        if "scale" in self.options:
            numeric_matrix(frame, "the data", allow_missing=True, min_rows=2)
            if len(constant := frame.columns[frame.nunique() < 2]):
                raise InputError(f"Column {listed(constant)} does not vary; --exclude it.")
            scaled = (frame - frame.mean()) / frame.std()
            data = self.script.assign("data", scaled, "(data - data.mean()) / data.std()")
        metric = self.options.get("distance")
        if metric is None and name == "cmdscale" and frame.shape[0] != frame.shape[1]:
            metric = "euclidean"
        if "p" in self.options and metric != "minkowski":
            raise InputError("--p needs --distance minkowski.")
        if metric == "given":
            return self.script.call("d", None, "as_dist", data)
        power = {"p": self.options["p"]} if "p" in self.options else {}
        return self.script.call("d", None, "dist", data, metric, **power) if metric else data


def _literal(word: str) -> Any:
    value = number(word, ".")
    return clean(word) if value is None else int(value) if value.is_integer() else value
