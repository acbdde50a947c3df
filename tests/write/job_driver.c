/* Runs public calls that change a table under a fault, for support/{write,upkeep}_jobs.py.
 *
 * A line of input is a JSON list: the fault, its first and last number, and then the steps, each a
 * list of a name and arguments. The driver prints a dot after each step and stops at the first that
 * fails. It ends the line with the outcome as JSON. Handles stay open from line to line, and a step
 * that would open one again does nothing. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "cpaimon/cpaimon.h"
#include "support/failing_allocations.h"
#include "support/failing_calls.h"

enum { MOST_WRITERS = 4, MOST_ITEMS = 32 };

static cpaimon_catalog *catalog;
static cpaimon_table *table;
static cpaimon_table_writer *writers[MOST_WRITERS];
static cpaimon_monitor *monitor;
static cpaimon_error error;

static const char *text_at(json_t *step, size_t i) {
  return json_string_value(json_array_get(step, i));
}

static int64_t number_at(json_t *step, size_t i) {
  return json_integer_value(json_array_get(step, i));
}

static size_t options_at(json_t *step, size_t i, cpaimon_option *out) {
  size_t count = 0;
  const char *key;
  json_t *value;
  json_object_foreach(json_array_get(step, i), key, value) {
    out[count++] = (cpaimon_option){key, json_string_value(value)};
  }
  return count;
}

static size_t names_at(json_t *step, size_t i, const char **out) {
  json_t *names = json_array_get(step, i);
  for (size_t j = 0; j < json_array_size(names); j++) out[j] = text_at(names, j);
  return json_array_size(names);
}

/* WAREHOUSE OPTIONS THREADS */
static cpaimon_status open_catalog(json_t *step) {
  cpaimon_option given[MOST_ITEMS];
  cpaimon_catalog_options options = {sizeof options, given, options_at(step, 2, given),
                                     (int32_t)number_at(step, 3)};
  if (catalog != NULL) return CPAIMON_OK;
  return cpaimon_catalog_open(text_at(step, 1), &options, monitor, &catalog, &error);
}

/* NAME COLUMNS KEYS PARTITION_KEYS OPTIONS */
static cpaimon_status create_table(json_t *step) {
  const char *keys[MOST_ITEMS], *partition_keys[MOST_ITEMS];
  cpaimon_option options[MOST_ITEMS];
  cpaimon_table_definition definition = {sizeof definition,
                                         text_at(step, 2),
                                         .primary_keys = keys,
                                         .primary_key_count = names_at(step, 3, keys),
                                         .partition_keys = partition_keys,
                                         .partition_key_count = names_at(step, 4, partition_keys),
                                         .options = options,
                                         .option_count = options_at(step, 5, options),
                                         .if_not_exists = true};
  if (table != NULL) return CPAIMON_OK;
  return cpaimon_catalog_create_table(catalog, text_at(step, 1), &definition, monitor, &table,
                                      &error);
}

/* NAME */
static cpaimon_status open_table(json_t *step) {
  if (table != NULL) return CPAIMON_OK;
  return cpaimon_catalog_open_table(catalog, text_at(step, 1), monitor, &table, &error);
}

/* WRITER USER MODE */
static cpaimon_status open_writer(json_t *step) {
  cpaimon_table_writer **writer = &writers[number_at(step, 1)];
  cpaimon_table_writer_options options = {sizeof options, (cpaimon_write_mode)number_at(step, 3),
                                          .commit_user = text_at(step, 2)};
  if (*writer != NULL) return CPAIMON_OK;
  return cpaimon_table_writer_create(table, &options, monitor, writer, &error);
}

/* WRITER FILE */
static cpaimon_status write_file(json_t *step) {
  cpaimon_table_writer *writer = writers[number_at(step, 1)];
  cpaimon_input_options options = {sizeof options, cpaimon_table_writer_schema(writer),
                                   .table = table};
  struct ArrowArrayStream rows;
  CP_TRY(cpaimon_input_open(text_at(step, 2), &options, monitor, &rows, &error));
  return cpaimon_table_writer_write_stream(writer, &rows, monitor, &error);
}

/* FROM_WRITER TO_WRITER */
static cpaimon_status hand_over(json_t *step) {
  const void *data;
  size_t size;
  CP_TRY(cpaimon_table_writer_prepare(writers[number_at(step, 1)], monitor, &data, &size, &error));
  return cpaimon_table_writer_add_prepared(writers[number_at(step, 2)], data, size, monitor,
                                           &error);
}

/* WRITER IDENTIFIER */
static cpaimon_status commit(json_t *step) {
  return cpaimon_table_writer_commit(writers[number_at(step, 1)], number_at(step, 2), monitor, NULL,
                                     &error);
}

static bool is_step(json_t *step, const char *name) { return strcmp(text_at(step, 0), name) == 0; }

/* [SORT_COLUMNS] */
static cpaimon_status compact(json_t *step) {
  const char *columns[MOST_ITEMS];
  cpaimon_compact_options options = {
      sizeof options, .full = is_step(step, "compact"), .sort_by = columns,
      .sort_by_count = names_at(step, 1, columns), .manifests = is_step(step, "merge manifests")};
  return cpaimon_table_compact(table, &options, monitor, NULL, &error);
}

/* FILTER [COLUMN VALUE] */
static cpaimon_status modify(json_t *step) {
  cpaimon_modify_options options = {sizeof options, .filter = text_at(step, 1)};
  if (is_step(step, "delete")) return cpaimon_table_delete(table, &options, monitor, NULL, &error);
  cpaimon_assignment assignment = {text_at(step, 2), text_at(step, 3), CPAIMON_VALUE_TEXT};
  return cpaimon_table_update(table, &assignment, 1, &options, monitor, NULL, &error);
}

/* [NAME [TAG_OR_NEW_NAME]] */
static cpaimon_status start_maintenance(json_t *step, cpaimon_maintain_report **out) {
  const char *name = text_at(step, 1), *other = text_at(step, 2);
  cpaimon_maintain_options options = CPAIMON_MAINTAIN_OPTIONS_INIT;
  if (is_step(step, "expire") || is_step(step, "clean")) options.older_than = "0s";
  if (is_step(step, "expire")) {
    options.keep = 1;
    return cpaimon_table_expire_snapshots(table, &options, monitor, out, &error);
  }
  if (is_step(step, "clean"))
    return cpaimon_table_remove_orphan_files(table, &options, monitor, out, &error);
  if (is_step(step, "tag"))
    return cpaimon_table_create_tag(table, name, NULL, monitor, out, &error);
  if (is_step(step, "rename tag"))
    return cpaimon_table_rename_tag(table, name, other, NULL, monitor, out, &error);
  if (is_step(step, "delete tag"))
    return cpaimon_table_delete_tag(table, name, NULL, monitor, out, &error);
  if (is_step(step, "delete branch"))
    return cpaimon_table_delete_branch(table, name, NULL, monitor, out, &error);
  if (is_step(step, "branch")) {
    options.tag = other;
    return cpaimon_table_create_branch(table, name, &options, monitor, out, &error);
  }
  if (is_step(step, "fast-forward")) {
    options.discard_commits = true;
    return cpaimon_table_fast_forward(table, name, &options, monitor, out, &error);
  }
  if (!is_step(step, "roll back")) abort();
  options.tag = name;
  return cpaimon_table_rollback(table, &options, monitor, out, &error);
}

static cpaimon_status maintain(json_t *step) {
  cpaimon_maintain_report *report = NULL;
  CP_TRY(start_maintenance(step, &report));
  cpaimon_maintain_report_release(report);
  return CPAIMON_OK;
}

static cpaimon_status abort_all(json_t *step) {
  (void)step;
  for (size_t i = 0; i < MOST_WRITERS; i++) {
    if (writers[i] != NULL) cpaimon_table_writer_abort(writers[i]);
  }
  return CPAIMON_OK;
}

static cpaimon_status close_all(json_t *step) {
  (void)step;
  for (size_t i = 0; i < MOST_WRITERS; i++) {
    cpaimon_table_writer_release(writers[i]);
    writers[i] = NULL;
  }
  cpaimon_table_release(table);
  cpaimon_catalog_release(catalog);
  table = NULL;
  catalog = NULL;
  return CPAIMON_OK;
}

static cpaimon_status run_step(json_t *step) {
  static const struct {
    const char *name;
    cpaimon_status (*run)(json_t *step);
  } STEPS[] = {{"open", open_catalog}, {"create", create_table}, {"writer", open_writer},
               {"write", write_file},  {"hand over", hand_over}, {"commit", commit},
               {"abort", abort_all},   {"close", close_all},     {"table", open_table},
               {"compact", compact},   {"sort", compact},        {"merge manifests", compact},
               {"delete", modify},     {"update", modify}};
  for (size_t i = 0; i < CP_COUNT_OF(STEPS); i++) {
    if (is_step(step, STEPS[i].name)) return STEPS[i].run(step);
  }
  return maintain(step);
}

static void run_line(json_t *line) {
  static const char *const CALL_FAULTS[] = {[TEST_CALL_FAILS] = "call",
                                            [TEST_DISK_IS_FULL] = "full disk",
                                            [TEST_KILLED] = "kill",
                                            [TEST_CANCELLED] = "cancel"};
  if (cpaimon_monitor_create(NULL, &monitor, &error) != CPAIMON_OK) abort();
  bool starves = strcmp(text_at(line, 0), "allocation") == 0;
  test_spoil_calls(TEST_CALL_FAILS, 0, 0, NULL);
  if (starves) test_fail_allocations(number_at(line, 1), number_at(line, 2));
  for (test_call_fault fault = 0; fault < CP_COUNT_OF(CALL_FAULTS); fault++) {
    if (strcmp(text_at(line, 0), CALL_FAULTS[fault]) == 0)
      test_spoil_calls(fault, number_at(line, 1), number_at(line, 2), monitor);
  }
  cpaimon_status status = CPAIMON_OK;
  for (size_t i = 3; i < json_array_size(line) && status == CPAIMON_OK; i++) {
    status = run_step(json_array_get(line, i));
    if (status == CPAIMON_OK) (void)putchar('.');
    (void)fflush(stdout);
  }
  int64_t allocations = test_stop_failing_allocations(), calls = test_stop_spoiling_calls();
  json_t *outcome =
      json_pack("{sssssIss}", "status", cpaimon_status_name(status), "message",
                status == CPAIMON_OK ? "" : error.message, "count",
                (json_int_t)(starves ? allocations : calls), "call", test_spoiled_call());
  if (json_dumpf(outcome, stdout, 0) != 0 || puts("") < 0 || fflush(stdout) != 0) abort();
  json_decref(outcome);
  cpaimon_monitor_release(monitor);
}

/* Jansson's allocations fail too, but all those of one parse count as one. The parser overruns a
 * buffer if one fails and the next succeeds. NOLINTBEGIN(bugprone-reserved-identifier) */
static _Thread_local bool is_parsing, is_starved;

void *__real_malloc(size_t size);
json_t *__real_json_loadb(const char *text, size_t size, size_t flags, json_error_t *problem);
json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *problem);

static void *allocate_for_jansson(size_t size) {
  return !is_parsing ? malloc(size) : is_starved ? NULL : __real_malloc(size);
}

json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *problem) {
  void *volatile block = malloc(1);
  is_starved = block == NULL;
  free(block);
  is_parsing = true;
  json_t *json = __real_json_loadb(text, size, flags, problem);
  is_parsing = false;
  return json;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int main(void) {
  json_set_alloc_funcs(allocate_for_jansson, free);
  for (json_t *line; (line = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)) != NULL;) {
    run_line(line);
    json_decref(line);
  }
  return (int)close_all(NULL);
}
