/* Deleting and updating the rows that match a filter. Each call is one commit, which acts on the
 * rows of the snapshot just before it, whatever other writers do meanwhile. */
#ifndef CPAIMON_MODIFY_H
#define CPAIMON_MODIFY_H

#include "cpaimon/scan.h"
#include "cpaimon/table.h"

CPAIMON_BEGIN_DECLS

typedef struct cpaimon_modify_options {
  size_t struct_size;
  /** The rows that match both are affected. One of them is required; `true` matches every row. */
  const char *filter;
  const cpaimon_predicate *predicate;
  /** Only counts the rows, and writes nothing. */
  bool is_dry_run;
  /** Table options for this call alone, as for a writer. */
  const cpaimon_option *options;
  size_t option_count;
  /** In place of the catalog's. No more threads are started than the catalog has. */
  int32_t threads;
  int64_t memory_limit;
} cpaimon_modify_options;
#define CPAIMON_MODIFY_OPTIONS_INIT {sizeof(cpaimon_modify_options), 0, 0, 0, 0, 0, 0, 0}

typedef struct cpaimon_modify_result {
  size_t struct_size;
  int64_t snapshot_id; /**< The last that was made. 0 if no row matched, and for a dry run. */
  /** How many matched. -1 if partitions were dropped whose rows only a long merge could count. */
  int64_t rows;
  int64_t partitions; /**< How many were dropped whole. */
} cpaimon_modify_result;
#define CPAIMON_MODIFY_RESULT_INIT {sizeof(cpaimon_modify_result), 0, 0, 0}

/** A table that cannot be written is CPAIMON_UNSUPPORTED. `out` may be NULL. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_delete(cpaimon_table *table, const cpaimon_modify_options *options,
                     cpaimon_monitor *monitor, cpaimon_modify_result *out, cpaimon_error *error);

typedef enum cpaimon_value_syntax {
  /** As a field of a CSV file reads once it is unquoted: text is taken as it is, a binary is
   * Base64, and a nested value is JSON. */
  CPAIMON_VALUE_TEXT = 0,
  /** As people type it: the same with white space trimmed, or in quotes, or `NULL`, or for a column
   *  that is not text a constant of a filter, such as `now()` or `X'00ff'`. */
  CPAIMON_VALUE_TYPED = 1,
  CPAIMON_VALUE_JSON = 2
} cpaimon_value_syntax;

/** A top-level column's new value, which takes the column's type if nothing is lost. */
typedef struct cpaimon_assignment {
  const char *column;
  const char *value; /**< NULL for a null. */
  cpaimon_value_syntax syntax;
} cpaimon_assignment;

/** The columns get these very values, whatever the merge engine. A column of the primary key is
 *  CPAIMON_UNSUPPORTED, as is a partition column of a table with a primary key, unless its keys may
 *  move between partitions. `out` may be NULL. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_update(cpaimon_table *table, const cpaimon_assignment *assignments,
                     size_t assignment_count, const cpaimon_modify_options *options,
                     cpaimon_monitor *monitor, cpaimon_modify_result *out, cpaimon_error *error);

CPAIMON_END_DECLS
#endif
