/* Compacting a table: merging its small files and sorted runs, sorting it, or merging its
 * manifests. Writers do some of that by themselves, unless the table is `write-only`. */
#ifndef CPAIMON_COMPACT_H
#define CPAIMON_COMPACT_H

#include "cpaimon/table.h"

CPAIMON_BEGIN_DECLS

typedef struct cpaimon_compact_options {
  size_t struct_size;
  /** Leaves each bucket of a key table as one sorted run, merges all that is small in an append
   *  table, and purges deleted rows. Default: only what is cheap, or due by the table's options. */
  bool full;
  /** Only the partitions with these values, as text, in some or all partition columns. A value of
   *  NULL is the null partition. */
  const cpaimon_option *partition;
  size_t partition_count;
  /** Only the partitions that match this filter on partition columns. */
  const char *filter;
  /** Sorts each partition of an append table by these columns. */
  const char *const *sort_by;
  size_t sort_by_count;
  bool zorder;    /**< Sorts by all of those columns at once, along a Z-order curve. */
  bool manifests; /**< Merges the manifests instead, and no data file. */
  bool dry_run;   /**< Changes nothing, and counts what would be replaced. */
  /** Table options for this call alone, such as `target-file-size`. */
  const cpaimon_option *options;
  size_t option_count;
  /** In place of the catalog's. No more threads are started than the catalog has. */
  int32_t threads;
  int64_t memory_limit;
} cpaimon_compact_options;
#define CPAIMON_COMPACT_OPTIONS_INIT \
  {sizeof(cpaimon_compact_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** A dry run adds nothing, so it leaves the counts of what is new at 0. */
typedef struct cpaimon_compact_result {
  size_t struct_size;
  int64_t snapshot_id;   /**< The last that was made; 0 if there was nothing to do. */
  int64_t removed_files; /**< They stay in storage until the snapshots that have them expire. */
  int64_t removed_bytes;
  int64_t added_files;
  int64_t added_bytes;
  int64_t moved_files;      /**< Those that went to another level as they are. */
  int64_t manifests_before; /**< 0 unless manifests were merged on request. */
  int64_t manifests_after;
} cpaimon_compact_result;
#define CPAIMON_COMPACT_RESULT_INIT {sizeof(cpaimon_compact_result), 0, 0, 0, 0, 0, 0, 0, 0}

/** Compacts the branch that the table was opened on, beside any other writers. A large table takes
 *  several snapshots. After a failure those that were made stay, and another call does the rest.
 *  CPAIMON_CONFLICT if other writers replace the same files first, time after time. `options` and
 *  `out` may be NULL. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_compact(cpaimon_table *table, const cpaimon_compact_options *options,
                      cpaimon_monitor *monitor, cpaimon_compact_result *out, cpaimon_error *error);

CPAIMON_END_DECLS
#endif
