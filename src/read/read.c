#include "read/read.h"

#include <stdlib.h>

#include "read/diff.h"
#include "read/table_batches.h"
#include "scan/planner.h"

static bool has_diff(const cp_split *const *splits, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (cp_split_describe(splits[i]).kind == CP_SPLIT_DIFF) return true;
  }
  return false;
}

cpaimon_status cp_read_splits(cp_scan *scan, const cp_split *const *splits, size_t split_count,
                              cpaimon_monitor *monitor, cp_batches **out, cpaimon_error *error) {
  cp_batches *batches;
  if (has_diff(splits, split_count)) {
    CP_TRY(cp_diff_open(scan, splits, split_count, monitor, &batches, error));
    return cp_batches_refine(batches, scan, out, error);
  }
  CP_TRY(cp_table_batches_open(scan, splits, split_count, CP_READ_ROWS, monitor, &batches, error));
  return cp_batches_trim(batches, scan, out, error);
}

cpaimon_status cp_batches_count(cp_batches *batches, int64_t limit, int64_t *out,
                                cpaimon_error *error) {
  cpaimon_status status = CPAIMON_OK;
  uint64_t rows = 0;
  for (bool has_more = true; status == CPAIMON_OK && has_more && rows < (uint64_t)limit;) {
    cp_vector batch = {0};
    status = batches->next(batches, &batch, error);
    rows += batch.length;
    has_more = batch.length > 0;
    cp_vector_destroy(&batch);
  }
  batches->close(batches);
  if (status == CPAIMON_OK) *out = (int64_t)CP_MIN(rows, (uint64_t)limit);
  return status;
}

/* -1 if only reading can tell. */
static int64_t rows_by_metadata(const cp_scan *scan, const cp_split *split) {
  bool matches_whole = scan->filter == NULL ||
                       cp_partition_satisfies_filter(scan, cp_split_describe(split).partition);
  return matches_whole ? cp_split_exact_rows(split) : -1;
}

static cpaimon_status count_by_reading(cp_scan *scan, const cp_split *const *splits, size_t count,
                                       int64_t limit, cpaimon_monitor *monitor, int64_t *out,
                                       cpaimon_error *error) {
  cp_batches *batches;
  CP_TRY(has_diff(splits, count)
             ? cp_read_splits(scan, splits, count, monitor, &batches, error)
             : cp_table_batches_open(scan, splits, count, CP_READ_COUNT, monitor, &batches, error));
  return cp_batches_count(batches, limit, out, error);
}

cpaimon_status cp_count_splits(cp_scan *scan, const cp_split *const *splits, size_t split_count,
                               cpaimon_monitor *monitor, int64_t *out, cpaimon_error *error) {
  const cp_split **unknown = calloc(split_count + 1, sizeof *unknown);
  if (unknown == NULL) return cp_fail_no_memory(error);
  bool may_pass_over_files = cp_options_is(&scan->options, "scan.ignore-lost-files", "true") ||
                             cp_options_is(&scan->options, "scan.ignore-corrupt-files", "true");
  size_t unknown_count = 0;
  int64_t known = 0;
  for (size_t i = 0; i < split_count; i++) {
    int64_t rows = may_pass_over_files ? -1 : rows_by_metadata(scan, splits[i]);
    if (rows < 0 || rows > INT64_MAX - known) {
      unknown[unknown_count++] = splits[i];
    } else {
      known += rows;
    }
  }
  if (scan->limit >= 0) known = CP_MIN(known, scan->limit);
  int64_t left = scan->limit >= 0 ? scan->limit - known : INT64_MAX - known;
  int64_t counted = 0;
  cpaimon_status status =
      unknown_count == 0 || left == 0
          ? CPAIMON_OK
          : count_by_reading(scan, unknown, unknown_count, left, monitor, &counted, error);
  free(unknown);
  if (status == CPAIMON_OK) *out = known + counted;
  return status;
}
