/* The rows that differ between two states of a key table's buckets. */
#ifndef CP_READ_DIFF_H
#define CP_READ_DIFF_H

#include "read/batches.h"
#include "scan/plan.h"

/* Gives batches that hold every field of `scan->row`, not yet filtered. A split of another kind
 * than CP_SPLIT_DIFF is all new. */
CP_STATUS cp_diff_open(cp_scan *scan, const cp_split *const *splits, size_t split_count,
                       cpaimon_monitor *monitor, cp_batches **out, cpaimon_error *error);

#endif
