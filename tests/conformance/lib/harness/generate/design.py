"""A random table's columns, keys and merge engine."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random
from typing import Any

from ..datatypes import Type, parse_type
from ..literals import plain_text
from . import sources
from .features import Features
from .specs import Spec, Specs, not_null, row_of
from .storage import index_options, statistics_options, storage_options

ROWS = {"empty": (0, 0), "tiny": (1, 20), "small": (20, 500), "medium": (500, 5_000), "large": (10_000, 30_000)}

_SUMMABLE = ["INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(18, 2)", "DECIMAL(30, 4)"]
_COMPARABLE = ["INT", "BIGINT", "DOUBLE", "STRING", "DATE", "DECIMAL", "TIMESTAMP"]
_SCALAR_FUNCTIONS = [
    "sum",
    "sum",
    "product",
    "min",
    "max",
    "last_value",
    "last_non_null_value",
    "first_value",
    "first_non_null_value",
]
_SCALAR_FUNCTIONS += ["listagg", "bool_and", "bool_or"]
_WITH_DEFAULTS = ["BOOLEAN", "TINYINT", "INT", "BIGINT", "DOUBLE", "STRING", "DECIMAL", "DATE", "TIMESTAMP"]
_NESTED_FUNCTIONS = ["collect", "merge_map", "nested_update"]
_RETRACTING = ("sum", "last_value", "last_non_null_value", "collect", "merge_map", "nested_update")


@dataclass(eq=False)
class Column:
    name: str
    spec: Spec
    source: sources.Source
    samples: list[Any] = field(default_factory=list)  # Some of the values written.
    default: str | None = None  # As SQL.

    @property
    def type(self) -> Type:
        return parse_type(self.spec)


class Design:
    def __init__(self, rng: Random, features: Features) -> None:
        self.rng = rng
        self.format = features.pick(rng, "format")
        self.engine = features.pick(rng, "engine")
        self.fixed_buckets = features.pick(rng, "buckets") == "fixed"
        self.size = features.pick(rng, "size")
        self.traits = features.pick_traits(rng)
        self.specs = Specs(rng, self.format, self.traits)
        self.options = storage_options(rng, self.format, self.traits)
        self.columns: list[Column] = []
        self.free: list[Column] = []  # Columns that no key or option names, and so may change.
        self._names_used = 0
        partition_depth = rng.choice([1, 1, 2]) if "partitions" in self.traits else 0
        self.partition_keys = [self._add_partition() for _ in range(partition_depth)]
        self.primary_keys: list[Column] = []
        self.keys: list[dict[Column, Any]] = []  # The primary keys that its history writes.
        self.row_kind_column: Column | None = None
        self.bucket_function = rng.choice(["default", "default", "mod", "hive"]) if self.fixed_buckets else "default"
        if self.engine == "append" or self.fixed_buckets or not self.partition_keys:
            self.traits.discard("cross-partition")
        self._add_plain_columns()
        if self.engine == "append":
            self._design_append()
        else:
            self._design_primary_key()
        if "indexes" in self.traits:
            indexed = [self.free.pop() for _ in range(rng.randint(1, min(3, len(self.free))))]
            self.options.update(index_options(rng, {column.name: column.type for column in indexed}))
        if self.bucket_function != "default":
            self.options["bucket-function.type"] = self.bucket_function
        self.options.update(statistics_options(rng, [column.name for column in self.columns]))
        self.free = [column for column in self.free if f"fields.{column.name}.stats-mode" not in self.options]
        rng.shuffle(self.columns)

    def draw_default(self, column: Column) -> str:
        text = plain_text(sources.few_values(self.rng, column.type, 1)(0), column.type)
        return "'" + text.replace("'", "") + "'"  # Java takes all between the outer quotes as it is.

    def add_column(self, spec: Spec, source: sources.Source | None = None, prefix: str = "c") -> Column:
        self._names_used += 1
        source = source or sources.column_source(self.rng, parse_type(spec))
        self.columns.append(Column(f"{prefix}{self._names_used}", spec, source))
        return self.columns[-1]

    def _add_partition(self) -> Column:
        rng, spec = self.rng, self.specs.partition()
        value = sources.few_values(rng, parse_type(spec), rng.randint(1, 3))
        has_null = self.engine == "append" and rng.random() < 0.4
        self.options["partition.legacy-name"] = rng.choice(["true", "false"])
        return self.add_column(spec, lambda at: None if has_null and rng.random() < 0.2 else value(at), "p")

    def _add_plain_columns(self) -> None:
        rng = self.rng
        specs = [self.specs.any() for _ in range(rng.randint(1, 7))]
        if self.engine in ("append", "deduplicate", "first-row"):
            specs = [not_null(spec) if rng.random() < 0.15 else spec for spec in specs]
        if self.format == "parquet":
            specs += ["VARIANT"] * ("variant" in self.traits) + [self.specs.vector()] * ("vector" in self.traits)
            specs += [rng.choice(["GEOMETRY", "GEOGRAPHY"])] * ("geometry" in self.traits)
            if "variant" in self.traits and rng.random() < 0.5:
                self.options["variant.inferShreddingSchema"] = "true"
        self.free = [self.add_column(spec) for spec in [*specs, self.specs.scalar()]]
        for _ in range(rng.randint(1, 3) * ("defaults" in self.traits)):
            column = self.add_column(self.specs.scalar(_WITH_DEFAULTS), prefix="d")
            column.default = self.draw_default(column)

    def _design_append(self) -> None:
        if self.fixed_buckets:
            self.options.update({"bucket": str(self.rng.randint(1, 4)), "bucket-key": self._add_key().name})
            self.traits.discard("deletion-vectors")
        elif "deletion-vectors" in self.traits:
            self.options["deletion-vectors.enabled"] = "true"

    def _design_primary_key(self) -> None:
        rng, options, traits = self.rng, self.options, self.traits
        keys = [self._add_key() for _ in range(rng.choice([1, 1, 2, 3]))]
        within_key = self.partition_keys[1:] if "cross-partition" in traits else self.partition_keys
        self.primary_keys = rng.sample(keys + within_key, len(keys) + len(within_key))
        options["merge-engine"] = self.engine
        options["bucket"] = str(rng.randint(1, 4)) if self.fixed_buckets else "-1"
        if self.fixed_buckets and (rng.random() < 0.3 or self.bucket_function == "mod"):
            options["bucket-key"] = rng.choice(keys).name
        if not self.fixed_buckets:
            options["dynamic-bucket.target-row-num"] = str(max(1, ROWS[self.size][1] // rng.choice([4, 8, 15])))
            if rng.random() < 0.3:
                options["dynamic-bucket.max-buckets"] = str(rng.randint(1, 3))
        if "cross-partition" in traits:
            # Java refuses a sequence field. A row-kind field would undo the delete that moves a key.
            traits -= {"sequence", "row-kind"}
            if self.engine != "deduplicate":
                traits.discard("deletes")  # Java makes an insert of a delete that it sends to the key's old partition.
        if "row-kind" in traits:
            self.row_kind_column = self.add_column("STRING", lambda _: "+I", "r")
            options["rowkind.field"] = self.row_kind_column.name
        if rng.random() < 0.2:
            options["data-file.thin-mode"] = "true"
        if self.engine == "first-row":
            traits -= {"deletion-vectors", "sequence"}
            traits.add("compaction")
        if "deletion-vectors" in traits:
            options["deletion-vectors.enabled"] = "true"
            options["deletion-vectors.bitmap64"] = rng.choice(["false", "false", "true"])
            traits.add("compaction")
        if "changelog" in traits:
            producers = ["input", "lookup"] + ["full-compaction"] * ("deletion-vectors" not in traits)
            options["changelog-producer"] = "lookup" if self.engine == "first-row" else rng.choice(producers)
            if options["changelog-producer"] != "input" and rng.random() < 0.3:
                options["changelog-producer.row-deduplicate"] = "true"
        if "force-lookup" in traits and options.get("changelog-producer") != "full-compaction":
            options["force-lookup"] = "true"
        self._design_merging()

    def _design_merging(self) -> None:
        rng, options, traits = self.rng, self.options, self.traits
        if self.engine == "partial-update":
            self._design_partial_update()
        elif "sequence" in traits:
            self._add_sequence_field()
        if self.engine == "aggregation":
            for _ in range(rng.randint(1, 5)):
                self._add_aggregate()
            if "deletes" in traits and not any(name.endswith("ignore-retract") for name in options):
                options["aggregation.remove-record-on-delete"] = rng.choice(["true", "false"])
        if "deletes" in traits and self.engine == "first-row":
            options["ignore-delete"] = "true"
        if self.engine == "deduplicate" and "cross-partition" not in traits and rng.random() < 0.2:
            options[rng.choice(["ignore-delete", "ignore-update-before"])] = "true"

    def _design_partial_update(self) -> None:
        rng = self.rng
        if "sequence" in self.traits and rng.random() < 0.7:
            for _ in range(rng.randint(1, 2)):
                members = [self.add_column(self.specs.any()) for _ in range(rng.randint(1, 2))]
                members += [self._add_aggregate() for _ in range(rng.randint(0, 1))]
                self.options[f"fields.{self._add_order_columns()}.sequence-group"] = ",".join(c.name for c in members)
            return
        if "sequence" in self.traits:
            self._add_sequence_field()
        if "deletes" in self.traits:
            self.options[rng.choice(["ignore-delete", "partial-update.remove-record-on-delete"])] = "true"

    def _add_key(self) -> Column:
        spec = self.specs.key(self.bucket_function)
        return self.add_column(not_null(spec), sources.key_source(self.rng, parse_type(spec)), "k")

    def _add_sequence_field(self) -> None:
        self.options["sequence.field"] = self._add_order_columns()
        self.options["sequence.field.sort-order"] = self.rng.choice(["ascending", "ascending", "descending"])

    def _add_order_columns(self) -> str:
        count = self.rng.choice([1, 1, 2])
        return ",".join(self.add_column(self.specs.order(), prefix="s").name for _ in range(count))

    def _add_aggregate(self) -> Column:
        rng = self.rng
        function = rng.choice(_SCALAR_FUNCTIONS + _NESTED_FUNCTIONS * ("nested" in self.traits))
        spec = self._aggregate_spec(function)
        source = sources.small_numbers(rng, parse_type(spec)) if function in ("sum", "product") else None
        column = self.add_column(spec, source, "a")
        settings = {"aggregate-function": function}
        if "deletes" in self.traits and function not in _RETRACTING:
            settings["ignore-retract"] = "true"
        if function in ("collect", "listagg") and rng.random() < 0.4:
            settings["distinct"] = "true"
        if function == "nested_update" and rng.random() < 0.6:
            settings["nested-key"] = "id"
        self.options.update({f"fields.{column.name}.{name}": value for name, value in settings.items()})
        return column

    def _aggregate_spec(self, function: str) -> Spec:
        if function in ("min", "max"):
            return self.specs.scalar(_COMPARABLE)
        specs: dict[str, Spec] = {
            "sum": self.rng.choice(_SUMMABLE),
            "product": "DOUBLE",
            "listagg": "STRING",
            "bool_and": "BOOLEAN",
            "bool_or": "BOOLEAN",
            "collect": {"type": "ARRAY", "element": self.rng.choice(["INT", "STRING"])},
            "merge_map": {"type": "MAP", "key": "STRING NOT NULL", "value": self.specs.scalar()},
            "nested_update": {"type": "ARRAY", "element": row_of({"id": "TINYINT NOT NULL", "v": self.specs.scalar()})},
        }
        return specs.get(function) or self.specs.any()
