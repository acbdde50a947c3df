/* Which rows a global index knows the present values of. */
#pragma once

#include "scan/global_index/index_list.h"
#include "scan/plan/plan_layout.h"

/* Rows of a split that are read or left out together: a data file, or a data-evolution group. */
typedef struct cp_row_group {
  const cp_split *split;
  size_t first_file;
  size_t end_file;
  int64_t first_row_id;
  int64_t rows;
} cp_row_group;

/* The group that starts at that file. */
cp_row_group cp_row_group_at(const cp_split *split, size_t first_file, bool has_data_evolution);

/* Consecutive rows of a group, and where the index has them. None if `rows` is 0. */
typedef struct cp_covered_rows {
  int64_t first_in_group;
  int64_t first_in_index;
  int64_t rows;
} cp_covered_rows;

/* Set the members above `arena`, all borrowed, and zero the others. One thread at a time. */
typedef struct cp_index_coverage {
  const cp_branch_scan *scan;
  const cp_snapshot *snapshot;
  const cp_global_index_list *list;
  const cp_file_set *files; /* All the live files of the planned partitions. */
  cpaimon_monitor *monitor;

  cp_arena arena;
  struct cp_index_history *histories; /* One for each index, found on first use. */
  struct cp_type_history *types;      /* One for each of the list's sets of columns. */
  /* The row groups of the bucket that was last asked about. */
  const cp_split *bucket;
  struct cp_stored_group *groups;
  size_t group_count;
} cp_index_coverage;

/* `index` is a position in the list, among those of the group's bucket. May block, to read schemas
 * and snapshots. Fails if the index describes its rows in a way that is not known. */
CP_STATUS cp_index_coverage_find(cp_index_coverage *coverage, size_t index,
                                 const cp_row_group *group, cp_covered_rows *out,
                                 cpaimon_error *error);
void cp_index_coverage_destroy(cp_index_coverage *coverage);
