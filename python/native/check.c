/* Checking a table. */
#include "native.h"

static PyObject *affected_list(const cpaimon_check_report *report, size_t finding) {
  PyObject *list = PyList_New(0);
  cpaimon_affected part = CPAIMON_AFFECTED_INIT;
  for (size_t i = 0; list != NULL && cpaimon_check_report_affected(report, finding, i, &part);
       i++) {
    append_or_clear(
        &list, Py_BuildValue("(NsNLL)", text_object(part.branch), part.kind, text_object(part.tag),
                             (long long)part.first_id, (long long)part.last_id));
  }
  return list;
}

static PyObject *report_tuple(const cpaimon_check_report *report) {
  PyObject *findings = PyList_New(0);
  cpaimon_finding finding = CPAIMON_FINDING_INIT;
  for (size_t i = 0; findings != NULL && cpaimon_check_report_finding(report, i, &finding); i++) {
    append_or_clear(&findings,
                    Py_BuildValue("(sNNLNN)", finding.kind, PyBool_FromLong(finding.is_fault),
                                  text_object(finding.path), (long long)finding.bytes,
                                  text_object(finding.message), affected_list(report, i)));
  }
  cpaimon_check_summary sum = CPAIMON_CHECK_SUMMARY_INIT;
  cpaimon_check_report_summary(report, &sum);
  return Py_BuildValue("(N(LLLLLL))", findings, (long long)sum.branches, (long long)sum.snapshots,
                       (long long)sum.tags, (long long)sum.files, (long long)sum.bytes,
                       (long long)sum.rows_read);
}

FUNCTION(check_table) {
  cpaimon_table *table;
  int deep;
  PyObject *pairs;
  cpaimon_monitor *monitor;
  if (!PyArg_ParseTuple(arguments, "O&pOO&", as_table, &table, &deep, &pairs, as_monitor,
                        &monitor)) {
    return NULL;
  }
  cpaimon_check_options options = {sizeof options, .deep = deep};
  options.options = borrow_options(pairs, &options.option_count);
  if (options.options == NULL) return NULL;
  cpaimon_check_report *report;
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = cpaimon_table_check(table, &options, monitor, &report, &error));
  PyMem_Free((void *)options.options);
  if (status != CPAIMON_OK) return raise_failure(&error);
  PyObject *result = report_tuple(report);
  cpaimon_check_report_release(report);
  return result != NULL ? unless_interrupted(result) : NULL;
}

PyMethodDef check_functions[] = {EXPORT(check_table), {NULL}};
