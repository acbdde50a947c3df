/* A scan of one branch of a stored table: its snapshot, options, projection, filter and limit. A
 * cp_scan has one or several. Immutable; threads may share it. */
#pragma once

#include "expr/filter.h"
#include "meta/snapshot.h"
#include "meta/stored_table.h"
#include "scan/history/range.h"
#include "table/config.h"
#include "table/result_columns.h"

typedef struct cp_branch_scan {
  cp_refcount owners;
  cp_arena arena;
  cp_stored_table *table;
  cp_runtime *runtime;   /* The table's, under the request's limits. */
  cp_snapshot *snapshot; /* NULL if the table has none. */
  cp_schema *schema;     /* The schema that rows are read with. */
  /* Of the current schema's options, under the caller's. A derived scan shares its origin's. */
  cp_config *config;
  cp_options config_text; /* The strings of `config`, unless it is shared. */
  cp_merge_engine engine;
  cp_range range;                /* The history up to `snapshot` that a batch read covers. */
  struct cp_branch_scan *origin; /* The scan that this one was derived from, or NULL. */
  cp_schema *shown;              /* The schema that the caller sees, such as a system table's. */

  const cp_type *row; /* What can be projected and filtered: the schema's fields, and extra ones. */
  const cp_type *output;          /* A ROW: the type of every batch. */
  const cp_projected *projection; /* One for each field of `output`. */
  const cp_filter *filter;        /* Bound to `row`. */
  bool uses_clock;                /* The filter has now() or the like. */
  int64_t limit;                  /* -1 for none. */
  size_t batch_rows;
  bool key_order;
  bool tests_placement;   /* Its plans say whether rows are misplaced, even with no filter. */
  bool keeps_retractions; /* Records of kind -U and -D come back, as in streams and `$audit_log`. */
} cp_branch_scan;

/* The branch scans of one batch read. Each partition comes from the first branch that has it. */
typedef struct cp_branch_scans {
  cp_branch_scan *items[3];
  size_t count;
} cp_branch_scans;

/* A scan is made in steps, and shared only after the last: open or derive it, then bind it. */

/* `given` are the caller's options. With `chooses_snapshot` they select a snapshot, and with it the
 * schema; without, there is no snapshot, and the schema is the current one. */
CP_STATUS cp_branch_scan_open(cp_stored_table *table, const cp_options *given,
                              bool chooses_snapshot, cpaimon_monitor *monitor, cp_branch_scan **out,
                              cpaimon_error *error);
/* Another scan like `origin` in every way, to be changed or bound anew. */
CP_STATUS cp_branch_scan_derive(cp_branch_scan *origin, cp_branch_scan **out, cpaimon_error *error);

/* Puts the scan on `runtime`, under other limits. Zero keeps a limit. */
CP_STATUS cp_branch_scan_run_on(cp_branch_scan *scan, cp_runtime *runtime, int32_t threads,
                                int64_t memory_limit, cpaimon_error *error);

/* Sets the engine, and refuses by name a table whose rows cannot be read exactly. */
CP_STATUS cp_branch_scan_check_readable(cp_branch_scan *scan, cpaimon_error *error);

/* Sets `row` to the fields of `shown` and then `trailing`, and applies the request's projection,
 * filter, limit and batch size to them. The trailing fields end every result. */
CP_STATUS cp_branch_scan_bind(cp_branch_scan *scan, cp_schema *shown, const cp_field *trailing,
                              size_t trailing_count, const cpaimon_scan_options *request,
                              cpaimon_error *error);
/* Gives `scan` the projection and filter of `model`. Columns are matched by position. */
CP_STATUS cp_branch_scan_bind_like(cp_branch_scan *scan, cp_branch_scan *model,
                                   cpaimon_error *error);

/* Whether the projection or the filter uses any part of the field of `row` at `position`. */
bool cp_branch_scan_uses(const cp_branch_scan *scan, size_t position);

void cp_branch_scan_release(cp_branch_scan *scan);
