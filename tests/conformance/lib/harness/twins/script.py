"""A random history, changed so that its result does not depend on who carries it out."""

from __future__ import annotations

from collections.abc import Iterator

from ..datatypes import FLOATS, INTEGER_BITS
from ..generate.design import Design
from ..generate.history import Step, draw_changes, steps
from ..literals import plain_text
from .questions import Question, compare, random_filters

WRITES = ("write", "overwrite")
MODIFICATIONS = ("delete where", "update where")
_SETTABLE = (*INTEGER_BITS, "BOOLEAN", "DATE", "DECIMAL", "STRING")


def compacts_at_commit(design: Design) -> bool:
    """Whether the table's writers must compact before they commit."""
    options = design.options
    looks_up = design.engine == "first-row" or "deletion-vectors.enabled" in options or "force-lookup" in options
    return bool(design.primary_keys) and (looks_up or options.get("changelog-producer", "input") != "input")


def merges_in_any_grouping(design: Design) -> bool:
    """Whether the rows are the same whichever runs are compacted, and when.

    A retraction is forgotten once it reaches the top level, and sums of floats depend on their order.
    """
    if design.engine in ("append", "first-row"):
        return True
    if design.engine == "deduplicate":
        return "sequence.field" not in design.options or "deletes" not in design.traits
    return not design.traits & {"deletes", "sequence"} and design.engine == "partial-update"


def compacts_freely(design: Design) -> bool:
    """Whether writers may compact as they see fit. A lookup merges each commit's records with the row so far."""
    if compacts_at_commit(design):
        return (
            "deletion-vectors.enabled" in design.options
            or "sequence" not in design.traits
            or merges_in_any_grouping(design)
        )
    return "compaction" in design.traits and merges_in_any_grouping(design)


def keeps_last_record(design: Design) -> bool:
    rules = {"sequence.field", "rowkind.field", "ignore-delete"}
    return design.engine == "deduplicate" and not rules & design.options.keys()


def expires(step: Step) -> bool:
    return step["action"] == "expire" or "snapshot.num-retained.max" in step.get("options", {})


def script(design: Design) -> Iterator[Step]:
    """The steps in which the twins differ."""
    rng, has_rows = design.rng, False
    for step in steps(design):
        if step["action"] == "delete":  # By position, which depends on who compacted the table.
            yield from draw_modification(design)
        elif step["action"] in WRITES:
            has_rows = True
            yield from settled(design, step)
            if "modify" in design.traits and rng.random() < 0.5:
                yield from draw_modification(design)
        elif step["action"] != "compact":
            yield step
        if has_rows and "compaction" in design.traits and rng.random() < 0.25:
            yield draw_compaction(design)


def settled(design: Design, write: Step) -> Iterator[Step]:
    """The write, and a compaction if its rows or changelog would wait for one."""
    is_free = compacts_freely(design)
    if write["action"] == "overwrite" and design.options.get("changelog-producer") == "full-compaction":
        # Java would put retractions in the top level, and its changelog later take them for rows.
        column = design.row_kind_column and design.columns.index(design.row_kind_column)
        write["changes"] = [(k, row) for k, row in write["changes"] if (k if column is None else row[column])[0] == "+"]
    if not is_free:
        write["options"]["write-only"] = "true"
    elif compacts_at_commit(design):
        write["options"]["write-only"] = str(design.rng.random() < 0.15).lower()
    yield write
    if compacts_at_commit(design) and write["options"].get("write-only", "").lower() == "true":
        is_full = not is_free or design.options.get("changelog-producer") == "full-compaction"
        yield {"action": "compact", "full": is_full or design.rng.random() < 0.5} | _same_branch(write)


def _same_branch(step: Step) -> Step:
    return {"branch": step["branch"]} if "branch" in step else {}


def draw_compaction(design: Design) -> Step:
    rng = design.rng
    if rng.random() < 0.15:
        return {"action": "merge manifests"}
    step = {"action": "compact", "full": not compacts_freely(design) or rng.random() < 0.6}
    if design.partition_keys and rng.random() < 0.4:
        column = design.partition_keys[0]
        value = rng.choice(column.samples or [column.source(0.5)])
        step["partition"] = {column.name: None if value is None else plain_text(value, column.type)}
    sortable = [c.name for c in design.columns if c.type.kind in (*_SETTABLE, *FLOATS, "BYTES", "TIMESTAMP")]
    if design.engine == "append" and not design.fixed_buckets and sortable and rng.random() < 0.5:
        step |= {"sort_by": rng.sample(sortable, min(len(sortable), rng.randint(1, 2))), "zorder": rng.random() < 0.3}
    return step


def draw_modification(design: Design) -> Iterator[Step]:
    """Java can take its turn at an append table, or a key table that keeps the last record."""
    rng, columns = design.rng, design.columns
    question = next(random_filters(rng, columns, 1), None)
    if design.partition_keys and rng.random() < 0.25:
        column = design.partition_keys[0]
        value = rng.choice(column.samples or [None])
        question = Question(columns, filter=compare(column, "=", value) or f"{column.name} IS NULL")
    if not (question and question.predicate):
        return
    step = {"action": "delete where", "filter": question.filter, "predicate": question.predicate}
    settable = [column for column in columns if column.name[0] in "ca" and column.type.kind in _SETTABLE]
    if settable and rng.random() < 0.5:
        column = rng.choice(settable)
        step |= {"action": "update where", "column": column.name, "value": column.source(rng.random())}
    step |= {"only_ours": design.engine != "append" and not keeps_last_record(design), "options": {}}
    yield from [step] if compacts_freely(design) else settled(design, step)


def epilogue(design: Design) -> Iterator[Step]:
    """What Java then does to every twin. Its write must find the buckets and sequence numbers of the earlier ones."""
    changes = draw_changes(design, min(200, len(design.keys) + 5), 0, 1)
    yield {"action": "write", "changes": changes, "options": {"write-only": "true"}}
    yield {"action": "compact"}
    yield {"action": "expire", "keep": design.rng.choice([1, 1, 3])}
    yield {"action": "clean"}
