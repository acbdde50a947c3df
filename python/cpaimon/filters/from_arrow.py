"""The tree of a pyarrow expression.

pyarrow has no call that takes an expression apart, but it pickles one as an Arrow file: the schema's metadata
lists the nodes in prefix order, and the only row holds the literals and options that they refer to.
"""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from .. import _native
from .tree import Call, Column, Literal, Node


def parse(expression: pc.Expression) -> Node | None:
    """None for one that pyarrow cannot pickle, or pickles in a form that is not known here."""
    try:
        return _parse(pa.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0))
    except (pa.ArrowException, LookupError, StopIteration, TypeError, ValueError):
        return None


def _parse(batch: pa.RecordBatch) -> Node:
    words = iter(_native.schema_metadata(batch.schema.__arrow_c_schema__()))
    entries = zip(words, words)
    calls = [Call("root")]
    for key, value in entries:
        if key == "call":
            calls.append(Call(value))
        elif key == "end":
            finished = calls.pop()
            calls[-1].operands.append(finished)
        elif key == "options":
            options = batch.column(int(value))[0]
            calls[-1].options = {name: options[name] for name in options}
        elif key == "literal":
            calls[-1].operands.append(Literal(batch.column(int(value))[0]))
        elif key == "field_ref":
            calls[-1].operands.append(Column((value,)))
        elif key == "nested_field_ref":
            calls[-1].operands.append(Column(tuple([next(entries)[1] for _ in range(int(value))])))
        else:
            raise ValueError(key)
    (root,) = calls[0].operands
    return root
