/* Diffs. */
#include "native.h"

FUNCTION(read_diff) {
  cpaimon_table *table;
  const char *from, *to;
  cpaimon_scan_options request;
  cpaimon_monitor *monitor;
  if (!PyArg_ParseTuple(arguments, "O&ssO&O&", as_table, &table, &from, &to, as_request, &request,
                        as_monitor, &monitor)) {
    return NULL;
  }
  struct ArrowArrayStream batches;
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = cpaimon_table_diff(table, from, to, &request, monitor, &batches, &error));
  free_request(&request);
  if (status != CPAIMON_OK) return raise_failure(&error);
  return unless_interrupted(wrap_reader(&batches));
}

PyMethodDef diff_functions[] = {EXPORT(read_diff), {NULL}};
