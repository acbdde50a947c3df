/* A diff: the rows that differ between two snapshots or tags. */
#pragma once

#include "query/scan.h"
#include "read/batches/batches.h"

/* As cpaimon_table_diff. */
CP_STATUS cp_diff_open(cp_table *table, const char *from, const char *to,
                       const cpaimon_scan_options *request, cpaimon_monitor *monitor,
                       cp_batches **out, cpaimon_error *error);
