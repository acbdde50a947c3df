#include "cpaimon/diff.h"

#include "api/arguments.h"
#include "base/versioned.h"
#include "query/diff/diff.h"

cpaimon_status cpaimon_table_diff(cpaimon_table *table, const char *from, const char *to,
                                  const cpaimon_scan_options *options, cpaimon_monitor *monitor,
                                  struct ArrowArrayStream *out, cpaimon_error *error) {
  CP_REQUIRE(table);
  CP_REQUIRE(from);
  CP_REQUIRE(to);
  CP_REQUIRE(out);
  cpaimon_scan_options request;
  cp_batches *batches;
  CP_TRY(cp_versioned_read(options, &request, sizeof request, error));
  CP_TRY(cp_diff_open(table, from, to, &request, monitor, &batches, error));
  return cp_batches_export(batches, monitor, out, error);
}
