/* A table's options for one read: the stored ones, under the caller's. */
#ifndef CP_SCAN_TABLE_OPTIONS_H
#define CP_SCAN_TABLE_OPTIONS_H

#include "base/monitor.h"
#include "base/options.h"

/* Copies the caller's options to the zeroed `out`. Warns of each that has no effect, and fails for
 * a near miss of a known name, or a flag that is neither true nor false. */
CP_STATUS cp_table_options_accept(const cpaimon_option *items, size_t count, bool is_stream,
                                  cpaimon_monitor *monitor, cp_options *out, cpaimon_error *error);

/* Fills the zeroed `out`, where old names have given way to new ones. If the caller says where to
 * start, what the table stores about that is dropped. Fails if the caller contradicts how the table
 * was written. */
CP_STATUS cp_table_options_merge(const cp_options *stored, const cp_options *given, cp_options *out,
                                 cpaimon_error *error);

typedef enum cp_producer {
  CP_PRODUCER_NONE,
  CP_PRODUCER_INPUT,
  CP_PRODUCER_FULL_COMPACTION,
  CP_PRODUCER_LOOKUP
} cp_producer;
CP_STATUS cp_options_producer(const cp_options *options, cp_producer *out, cpaimon_error *error);

#define CP_FALLBACK_BRANCH_KEY "scan.fallback-branch"
#define CP_PRIMARY_BRANCH_KEY "scan.primary-branch"
/* The branch that one of those names. NULL if it is not set, or blank. */
const char *cp_options_branch(const cp_options *options, const char *key);

/* The level that a full compaction writes to. */
CP_STATUS cp_options_top_level(const cp_options *options, int32_t *out, cpaimon_error *error);

/* Whether changelogs are kept for longer than their snapshots. */
CP_STATUS cp_options_keep_changelogs(const cp_options *options, bool *out, cpaimon_error *error);

#endif
