/* What all data files of one level, or all changelog files, have in common. Immutable; threads may
 * share it. */
#pragma once

#include "format/parquet/write/writer.h"
#include "write/spec.h"

typedef struct cp_file_layout {
  cp_arena arena;
  int32_t level;
  bool is_changelog;
  cp_file_config config;
  cp_pq_layout *parquet;
  size_t first_value; /* The position of the table's first column among a file's. */
  /* NULL unless the files store row tracking's columns. Then it is the type of files and records.
   */
  const cp_type *tracked_row;
} cp_file_layout;

/* Borrows `spec`. The caller zeroes `out`, and destroys it even on failure. */
CP_STATUS cp_file_layout_init(cp_file_layout *out, const cp_write_spec *spec, int32_t level,
                              bool is_changelog, cpaimon_error *error);
/* For an append table's rows that move to new files, and take their `_ROW_ID` and
 * `_SEQUENCE_NUMBER` along. */
CP_STATUS cp_file_layout_init_tracked(cp_file_layout *out, const cp_write_spec *spec,
                                      cpaimon_error *error);
void cp_file_layout_destroy(cp_file_layout *layout);

/* The fields of `row`, then `_ROW_ID` and `_SEQUENCE_NUMBER`. NULL when out of memory. */
const cp_type *cp_tracked_row(cp_arena *arena, const cp_type *row);
