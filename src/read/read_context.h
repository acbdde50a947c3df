/* What all the tasks of one read share. Immutable while they run. */
#pragma once

#include "read/conditions.h"
#include "scan/plan/split.h"

typedef struct cp_read_context {
  cp_arena arena;
  cp_read_spec spec;
  cpaimon_monitor *monitor;
  cp_memory *memory;
  cp_cache *cache; /* For file metadata. NULL without a filter: a full read would only flush it. */

  const cp_type *wanted; /* For each output column, the pruned top-level field that holds it. */
  cp_conditions conditions;
  size_t batch_bytes; /* Follows the memory limit, so the order of rows must not depend on it. */
  bool shows_kinds;   /* Whether +I must be told from +U. */
  bool reads_before;  /* Of a CP_SPLIT_DIFF, the first side is read, and not the second. */

  /* The filter's cp_candidates_digest, or 0 until a file needs it. NULL if none may be used. */
  _Atomic uint64_t *filter_digest;
  bool uses_file_indexes;
  bool ignores_lost_files;
  bool ignores_corrupt_files;
  bool orders_by_snapshot;
  const struct cp_merge_columns *merge_columns; /* NULL unless a split must be merged. */
} cp_read_context;

/* Borrows the monitor and what `spec` points to. `*out` must be destroyed even on failure. */
CP_STATUS cp_read_context_init(cp_read_context *out, const cp_read_spec *spec,
                               cpaimon_monitor *monitor, cpaimon_error *error);
void cp_read_context_destroy(cp_read_context *context);

/* Turns a batch of `wanted` into a batch of the spec's output, fit to export. */
CP_STATUS cp_read_context_finish_batch(const cp_read_context *context, cp_vector *batch,
                                       cpaimon_error *error);
