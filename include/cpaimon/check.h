/* Looking for a table's lost, damaged and orphan files. */
#ifndef CPAIMON_CHECK_H
#define CPAIMON_CHECK_H

#include "cpaimon/table.h"

CPAIMON_BEGIN_DECLS

/** Start from CPAIMON_CHECK_OPTIONS_INIT. */
typedef struct cpaimon_check_options {
  size_t struct_size;
  /** As for a scan. With `branch`, only that branch is checked. */
  const cpaimon_option *options;
  size_t option_count;
  /** Also reads every row of every data file. */
  bool deep;
} cpaimon_check_options;
#define CPAIMON_CHECK_OPTIONS_INIT {sizeof(cpaimon_check_options), 0, 0, 0}

/** What a check found. Immutable; threads may share it. */
typedef struct cpaimon_check_report cpaimon_check_report;

/** Checks every snapshot, tag and changelog of every branch, or of the one that the table's name
 *  gives. It changes nothing, and may run beside writers and expiry. A table with faults is no
 *  failure: the report names them. `options` may be NULL. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_check(cpaimon_table *table, const cpaimon_check_options *options,
                    cpaimon_monitor *monitor, cpaimon_check_report **out, cpaimon_error *error);
CPAIMON_API void cpaimon_check_report_release(cpaimon_check_report *report);

typedef struct cpaimon_check_summary {
  size_t struct_size;
  int64_t faults; /**< Findings that are faults. A sound table has none. */
  int64_t branches;
  int64_t snapshots;
  int64_t tags;
  int64_t files;     /**< Of every kind, that those need. */
  int64_t bytes;     /**< Of those that are there. */
  int64_t rows_read; /**< By a deep check. */
} cpaimon_check_summary;
#define CPAIMON_CHECK_SUMMARY_INIT {sizeof(cpaimon_check_summary), 0, 0, 0, 0, 0, 0, 0}

CPAIMON_API void cpaimon_check_report_summary(const cpaimon_check_report *report,
                                              cpaimon_check_summary *out);

/** The text is borrowed from the report. */
typedef struct cpaimon_finding {
  size_t struct_size;
  /** Such as "lost", "short", "orphan" or "small-files". Later releases may add kinds. */
  const char *kind;
  const char *path;    /**< An absolute path or a URI. NULL if it is about no one file. */
  const char *message; /**< It holds no value of any row. */
  const char *affects; /**< Such as "snapshots 3 to 7, tag q3". Empty if none is hurt. */
  int64_t bytes;       /**< The file's size on storage; -1 if it is unknown. */
  bool is_fault;       /**< Something is lost or damaged. False for orphans and advice. */
} cpaimon_finding;
#define CPAIMON_FINDING_INIT {sizeof(cpaimon_finding), 0, 0, 0, 0, 0, 0}

/** Faults come first. False past the last finding. */
CPAIMON_API bool cpaimon_check_report_finding(const cpaimon_check_report *report, size_t index,
                                              cpaimon_finding *out);

/** Consecutive snapshots or changelogs, or one tag, that a fault hurts. */
typedef struct cpaimon_affected {
  size_t struct_size;
  const char *branch;
  const char *kind; /**< "snapshot", "changelog" or "tag". */
  const char *tag;  /**< NULL unless it is a tag. */
  int64_t first_id; /**< Both are 0 for a tag that cannot be read. */
  int64_t last_id;
} cpaimon_affected;
#define CPAIMON_AFFECTED_INIT {sizeof(cpaimon_affected), 0, 0, 0, 0, 0}

/** The parts of a finding's `affects`. False past the last. */
CPAIMON_API bool cpaimon_check_report_affected(const cpaimon_check_report *report, size_t finding,
                                               size_t index, cpaimon_affected *out);

CPAIMON_END_DECLS
#endif
