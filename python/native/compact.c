/* Compacting a table. */
#include "native.h"

static PyObject *run_compaction(cpaimon_table *table, const cpaimon_compact_options *options,
                                cpaimon_monitor *monitor) {
  cpaimon_compact_result result = CPAIMON_COMPACT_RESULT_INIT;
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = cpaimon_table_compact(table, options, monitor, &result, &error));
  if (status != CPAIMON_OK) return raise_failure(&error);
  return unless_interrupted(
      Py_BuildValue("LLLLLLLL", (long long)result.snapshot_id, (long long)result.removed_files,
                    (long long)result.removed_bytes, (long long)result.added_files,
                    (long long)result.added_bytes, (long long)result.moved_files,
                    (long long)result.manifests_before, (long long)result.manifests_after));
}

FUNCTION(compact) {
  cpaimon_table *table;
  cpaimon_monitor *monitor;
  cpaimon_compact_options options = CPAIMON_COMPACT_OPTIONS_INIT;
  PyObject *partition, *sort_by, *pairs;
  int full, zorder, manifests, dry_run;
  if (!PyArg_ParseTuple(arguments, "O&pOzOpppOO&", as_table, &table, &full, &partition,
                        &options.filter, &sort_by, &zorder, &manifests, &dry_run, &pairs,
                        as_monitor, &monitor)) {
    return NULL;
  }
  options.full = full;
  options.zorder = zorder;
  options.manifests = manifests;
  options.dry_run = dry_run;
  text_list columns = {0};
  options.partition = borrow_options(partition, &options.partition_count);
  if (options.partition != NULL) options.options = borrow_options(pairs, &options.option_count);
  PyObject *result = NULL;
  if (options.options != NULL && borrow_texts(sort_by, &columns)) {
    options.sort_by = columns.items;
    options.sort_by_count = columns.count;
    result = run_compaction(table, &options, monitor);
  }
  PyMem_Free((void *)columns.items);
  PyMem_Free((void *)options.options);
  PyMem_Free((void *)options.partition);
  return result;
}

PyMethodDef compact_functions[] = {EXPORT(compact), {NULL, NULL, 0, NULL}};
