/* Ordering the records of sorted runs into groups: one for each key, oldest record first. */
#pragma once

#include "merge/groups.h"
#include "merge/sort_codes.h"

/* A window's records, one run after another. There is at least one record. */
typedef struct cp_records {
  cp_sort_columns keys;
  cp_sort_columns sequence_fields; /* There may be none. */
  const int64_t *sequence_numbers; /* NULL if each run is older than the next. */
  const uint8_t *kinds;            /* NULL if all are CP_INSERT. */
  const uint32_t *run_starts;      /* `run_count + 1`, from 0. */
  size_t run_count;
  /* The caller looks only at each key's newest record, and takes the keys in any order. So each
   * group may hold just that record. */
  bool needs_only_newest;
} cp_records;

/* `out` borrows the kinds. */
CP_STATUS cp_groups_create(const cp_records *records, cp_memory *memory, cp_groups *out,
                           cpaimon_error *error);
/* The same for records in any order, as a writer gets them. They are one run, oldest first. */
CP_STATUS cp_groups_sort(const cp_records *records, cp_memory *memory, cp_groups *out,
                         cpaimon_error *error);
/* Negative if record `a` is older than `b` of the same key, and 0 if only their runs can tell. */
int cp_records_compare_age(const cp_records *records, uint32_t a, uint32_t b);
void cp_groups_destroy(cp_groups *groups);

/* The rule for lookup tables: of a key's records above level 0, only that of the lowest level
 * stays, since it already includes the others. `levels` is by record. With `merges_lone`, a key's
 * only record counts as one of several. */
CP_STATUS cp_groups_keep_lowest_level(cp_groups *groups, const int32_t *levels, bool merges_lone,
                                      cp_memory *memory, cpaimon_error *error);
