#include "session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "signals.h"
#include "text.h"

enum { MOST_THREADS = 1024 };

static bool on_poll(void *context) {
  session *run = context;
  progress_update(&run->progress);
  return destination_is_abandoned(&run->output);
}

static void on_warning(void *context, const char *message) {
  progress_clear(&((session *)context)->progress);
  print_warning(message);
}

cpaimon_status session_start(session *run, cpaimon_error *error) {
  cpaimon_monitor_options options = {.struct_size = sizeof options,
                                     .context = run,
                                     .should_cancel = on_poll,
                                     .on_warning = on_warning};
  TRY(cpaimon_monitor_create(&options, &run->monitor, error));
  cancel_on_signal(run->monitor);
  return CPAIMON_OK;
}

void session_end(session *run) {
  progress_clear(&run->progress);
  duckdb_close(&run->duckdb);
  appender_close(&run->appender);
  destination_close(&run->output);
  state_file_close(&run->state);
  cpaimon_writer_release(run->writer);
  if (run->batches.release != NULL) run->batches.release(&run->batches);
  cpaimon_stream_release(run->stream);
  cpaimon_plan_release(run->plan);
  cpaimon_scan_release(run->scan);
  cpaimon_snapshot_release(run->snapshot);
  cpaimon_table_release(run->table);
  cpaimon_names_release(run->names);
  cpaimon_catalog_release(run->catalog);
  cancel_on_signal(NULL);
  cpaimon_monitor_release(run->monitor);
}

/* From the weakest source to the strongest: $CPAIMON_CONFIG, other variables, --config, flags. */
static STATUS gather_options(const invocation *given, option_list *out, cpaimon_error *error) {
  TRY(options_add_stored(out, given->values[FLAG_CONFIG], error));
  for (size_t i = 0; i < given->catalog_options.count; i++) {
    options_set(out, given->catalog_options.items[i].key, given->catalog_options.items[i].value);
  }
  if (call_has(given, FLAG_WAREHOUSE)) options_set(out, "warehouse", given->values[FLAG_WAREHOUSE]);
  if (call_has(given, FLAG_CACHE_DIR)) {
    options_set(out, "disk-cache.dir", given->values[FLAG_CACHE_DIR]);
  }
  if (call_has(given, FLAG_CACHE_SIZE)) {
    int64_t size = 0;
    if (strcmp(given->values[FLAG_CACHE_SIZE], "0") != 0) {
      TRY(call_size(given, FLAG_CACHE_SIZE, &size, error));
    }
    options_set(out, "disk-cache.size", keep_format("%" PRId64, size));
  }
  return CPAIMON_OK;
}

cpaimon_status describe_connection(const invocation *given, connection *out, cpaimon_error *error) {
  option_list list = {0};
  int64_t threads = 0, memory_limit = 0;
  TRY(gather_options(given, &list, error));
  TRY(call_number(given, FLAG_THREADS, 1, MOST_THREADS, &threads, error));
  TRY(call_size(given, FLAG_MEMORY_LIMIT, &memory_limit, error));
  out->warehouse = options_get(&list, "warehouse");
  /* A catalog service knows where its tables are. */
  if (out->warehouse == NULL && (options_get(&list, "uri") || options_get(&list, "metastore"))) {
    out->warehouse = "";
  }
  out->options = (cpaimon_catalog_options){.struct_size = sizeof out->options,
                                           .options = list.items,
                                           .option_count = list.count,
                                           .threads = (int32_t)threads,
                                           .memory_limit = memory_limit};
  return CPAIMON_OK;
}

cpaimon_status session_list_names(session *run, const char *database, cpaimon_error *error) {
  connection to;
  TRY(describe_connection(&run->call, &to, error));
  run->output.connection = to.options;
  if (to.warehouse == NULL) {
    return fail(error, CPAIMON_INVALID, "no warehouse was given; use -w or $CPAIMON_WAREHOUSE");
  }
  TRY(cpaimon_catalog_open(to.warehouse, &to.options, run->monitor, &run->catalog, error));
  return database != NULL
             ? cpaimon_catalog_list_tables(run->catalog, database, run->monitor, &run->names, error)
             : cpaimon_catalog_list_databases(run->catalog, run->monitor, &run->names, error);
}

static bool is_location(const char *operand) {
  return strcmp(operand, ".") == 0 || (operand[0] != '`' && strchr(operand, '/') != NULL);
}

/* `db.table` without a warehouse is far more often a forgotten flag than a folder. */
static bool lacks_warehouse(const char *operand) {
  const char *folder = keep_format("%.*s", (int)strcspn(operand, "$"), operand);
  return !is_location(operand) && access(folder, F_OK) != 0;
}

cpaimon_status session_locate(session *run, const char *operand, table_place *out,
                              cpaimon_error *error) {
  connection to;
  TRY(describe_connection(&run->call, &to, error));
  run->output.connection = to.options;
  *out = (table_place){NULL, to.options};
  if (to.warehouse != NULL && !is_location(operand)) {
    if (run->catalog == NULL) {
      TRY(cpaimon_catalog_open(to.warehouse, &to.options, run->monitor, &run->catalog, error));
    }
    out->catalog = run->catalog;
  } else if (lacks_warehouse(operand)) {
    return fail(error, CPAIMON_NOT_FOUND,
                "there is no folder '%s', and no warehouse to find it in; use -w or "
                "$CPAIMON_WAREHOUSE",
                operand);
  }
  return CPAIMON_OK;
}

cpaimon_status session_open_named(session *run, const char *name, cpaimon_table **out,
                                  cpaimon_error *error) {
  table_place place;
  TRY(session_locate(run, name, &place, error));
  if (run->call.command->reads_system_table) {
    name = keep_format("%s$%s", name, run->call.command->name);
  }
  return place.catalog != NULL
             ? cpaimon_catalog_open_table(place.catalog, name, run->monitor, out, error)
             : cpaimon_table_open(name, &place.options, run->monitor, out, error);
}

cpaimon_status session_open_table(session *run, cpaimon_error *error) {
  return session_open_named(run, run->call.operand, &run->table, error);
}

const char *database_named(const table_place *place, const char *operand) {
  if (place->catalog == NULL) return NULL;
  size_t size = strlen(operand);
  bool is_quoted =
      (*operand == '`' || *operand == '"') && strchr(operand + 1, *operand) == operand + size - 1;
  if (is_quoted) return keep_format("%.*s", (int)size - 2, operand + 1);
  return strchr(operand, '.') == NULL ? operand : NULL;
}

static STATUS fail_on_batches(session *run, cpaimon_error *error) {
  const char *message = run->batches.get_last_error(&run->batches);
  cpaimon_status status = cpaimon_arrow_stream_status(&run->batches);
  return fail(error, status != CPAIMON_OK ? status : CPAIMON_IO, "%s",
              message != NULL ? message : "the read failed");
}

cpaimon_status session_schema(session *run, struct ArrowSchema *out, cpaimon_error *error) {
  return run->batches.get_schema(&run->batches, out) == 0 ? CPAIMON_OK
                                                          : fail_on_batches(run, error);
}

cpaimon_status session_create_writer(session *run, const cpaimon_writer_options *options,
                                     cpaimon_error *error) {
  struct ArrowSchema schema;
  TRY(session_schema(run, &schema, error));
  cpaimon_writer_release(run->writer);
  run->writer = NULL;
  const cpaimon_scan *scan = run->stream != NULL ? cpaimon_stream_scan(run->stream) : run->scan;
  cpaimon_writer_options with_ids = *options;
  with_ids.field_ids = scan != NULL ? cpaimon_scan_table_schema(scan) : NULL;
  cpaimon_status status = cpaimon_writer_create(&schema, &with_ids, &run->writer, error);
  schema.release(&schema);
  return status;
}

cpaimon_status session_start_writing(session *run, file_mode mode, cpaimon_error *error) {
  TRY(destination_open(&run->output, mode, error));
  return session_create_writer(run, &run->output.options, error);
}

cpaimon_status session_next_batch(session *run, struct ArrowArray *out, cpaimon_error *error) {
  return run->batches.get_next(&run->batches, out) == 0 ? CPAIMON_OK : fail_on_batches(run, error);
}

cpaimon_status session_finish_writing(session *run, cpaimon_error *error) {
  TRY(cpaimon_writer_finish(run->writer, error));
  progress_clear(&run->progress);
  return destination_commit(&run->output, error);
}
