/* Expiry, orphan removal, tags, branches and rollback. */
#include "native.h"

typedef struct request {
  cpaimon_table *table;
  const char *action;
  const char *name;
  const char *new_name;
  cpaimon_maintain_options options;
  cpaimon_monitor *monitor;
} request;

static cpaimon_status dispatch(const request *r, cpaimon_maintain_report **out,
                               cpaimon_error *error) {
  static const struct {
    const char *action;
    __typeof__(cpaimon_table_rollback) *plain;
    __typeof__(cpaimon_table_create_tag) *named;
  } CALLS[] = {{"expire", cpaimon_table_expire_snapshots, NULL},
               {"clean", cpaimon_table_remove_orphan_files, NULL},
               {"rollback", cpaimon_table_rollback, NULL},
               {"create tag", NULL, cpaimon_table_create_tag},
               {"delete tag", NULL, cpaimon_table_delete_tag},
               {"create branch", NULL, cpaimon_table_create_branch},
               {"delete branch", NULL, cpaimon_table_delete_branch},
               {"fast-forward", NULL, cpaimon_table_fast_forward}};
  for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++) {
    if (strcmp(r->action, CALLS[i].action) != 0) continue;
    return CALLS[i].plain != NULL
               ? CALLS[i].plain(r->table, &r->options, r->monitor, out, error)
               : CALLS[i].named(r->table, r->name, &r->options, r->monitor, out, error);
  }
  return cpaimon_table_rename_tag(r->table, r->name, r->new_name, &r->options, r->monitor, out,
                                  error);
}

static PyObject *list_of(const cpaimon_names *names) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; i < cpaimon_names_count(names) && list != NULL; i++) {
    append_or_clear(&list, text_object(cpaimon_names_at(names, i)));
  }
  return list;
}

FUNCTION(maintain) {
  request r = {.options = CPAIMON_MAINTAIN_OPTIONS_INIT};
  cpaimon_maintain_options *options = &r.options;
  PyObject *pairs;
  int dry_run, empty, discard_commits;
  long long keep, snapshot_id;
  if (!PyArg_ParseTuple(arguments, "O&szzpOLzLzzzppO&", as_table, &r.table, &r.action, &r.name,
                        &r.new_name, &dry_run, &pairs, &keep, &options->older_than, &snapshot_id,
                        &options->tag, &options->as_of, &options->retain, &empty, &discard_commits,
                        as_monitor, &r.monitor)) {
    return NULL;
  }
  options->dry_run = dry_run;
  options->keep = keep;
  options->snapshot_id = snapshot_id;
  options->empty = empty;
  options->discard_commits = discard_commits;
  options->options = borrow_options(pairs, &options->option_count);
  if (options->options == NULL) return NULL;
  cpaimon_maintain_report *report = NULL;
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = dispatch(&r, &report, &error));
  PyMem_Free((void *)options->options);
  if (status != CPAIMON_OK) return raise_failure(&error);
  PyObject *result = Py_BuildValue(
      "LLLNNNLz", (long long)report->snapshot_id, (long long)report->snapshots,
      (long long)report->changelogs, list_of(report->tags), list_of(report->consumers),
      list_of(report->files), (long long)report->bytes, report->kept_because);
  cpaimon_maintain_report_release(report);
  return unless_interrupted(result);
}

PyMethodDef maintain_functions[] = {EXPORT(maintain), {NULL, NULL, 0, NULL}};
