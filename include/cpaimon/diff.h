/* Diffs: the rows that differ between two states of a table. */
#ifndef CPAIMON_DIFF_H
#define CPAIMON_DIFF_H

#include "cpaimon/scan.h"

CPAIMON_BEGIN_DECLS

/** Streams the changes that lead from the state `from` to the state `to`, which may be the earlier.
 *  Each is a snapshot's id, a tag, `latest`, `earliest`, or `0` for the empty table. `snapshot:7`
 *  and `tag:7` tell a snapshot from a tag of the same name.
 *
 *  Rows have the columns of the later state as `options` projects them, then `_row_kind`: `-D` for
 *  a row that is gone and `+I` for a new one. If a primary key is in both states with other values,
 *  its `-U` is followed by its `+U`. Whole rows are compared; the filter, the projection and the
 *  limit then apply to the differences. `options` may be NULL, and cannot choose a snapshot.
 *
 *  The caller releases `out`, as for `cpaimon_scan_read`. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_diff(
    cpaimon_table *table, const char *from, const char *to, const cpaimon_scan_options *options,
    cpaimon_monitor *monitor, struct ArrowArrayStream *out, cpaimon_error *error);

CPAIMON_END_DECLS
#endif
