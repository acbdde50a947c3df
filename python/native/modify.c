/* Deleting and updating by filter. */
#include "native.h"

/* `values` are pairs of a column and its value as JSON. With none it deletes. */
static PyObject *run(cpaimon_table *table, const cpaimon_option *values, size_t count,
                     const cpaimon_modify_options *options, cpaimon_monitor *monitor) {
  cpaimon_assignment *assignments = PyMem_Calloc(count + 1, sizeof *assignments);
  if (assignments == NULL) return PyErr_NoMemory();
  for (size_t i = 0; i < count; i++)
    assignments[i] = (cpaimon_assignment){values[i].key, values[i].value, CPAIMON_VALUE_JSON};
  cpaimon_modify_result result = CPAIMON_MODIFY_RESULT_INIT;
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = count == 0 ? cpaimon_table_delete(table, options, monitor, &result, &error)
                                  : cpaimon_table_update(table, assignments, count, options,
                                                         monitor, &result, &error));
  PyMem_Free(assignments);
  if (status != CPAIMON_OK) return raise_failure(&error);
  return unless_interrupted(Py_BuildValue("LLL", (long long)result.snapshot_id,
                                          (long long)result.rows, (long long)result.partitions));
}

FUNCTION(modify) {
  cpaimon_table *table;
  cpaimon_monitor *monitor;
  cpaimon_modify_options options = CPAIMON_MODIFY_OPTIONS_INIT;
  PyObject *value_pairs, *option_pairs;
  int is_dry_run;
  if (!PyArg_ParseTuple(arguments, "O&OspOO&", as_table, &table, &value_pairs, &options.filter,
                        &is_dry_run, &option_pairs, as_monitor, &monitor)) {
    return NULL;
  }
  options.is_dry_run = is_dry_run;
  size_t count;
  cpaimon_option *values = borrow_options(value_pairs, &count);
  if (values != NULL) options.options = borrow_options(option_pairs, &options.option_count);
  PyObject *result = options.options != NULL ? run(table, values, count, &options, monitor) : NULL;
  PyMem_Free((void *)options.options);
  PyMem_Free(values);
  return result;
}

PyMethodDef modify_functions[] = {EXPORT(modify), {NULL}};
