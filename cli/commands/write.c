#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "input_file.h"
#include "text.h"
#include "upkeep.h"

/* What this run has made, and so takes back if its rows are not committed. */
typedef struct creation {
  bool made_table;
  const char *database;
} creation;

static STATUS check_files(const invocation *call, cpaimon_error *error) {
  if (call->file_count == 0) {
    return fail(error, CPAIMON_INVALID,
                "write needs a TABLE and then a FILE, or - for standard input");
  }
  size_t pipes = 0;
  for (size_t i = 0; i < call->file_count; i++) {
    const char *file = call->files[i];
    if (strcmp(file, "-") == 0) {
      if (++pipes > 1) return fail(error, CPAIMON_INVALID, "standard input can be read only once");
    } else if (strchr(file, ':') == NULL && access(file, R_OK) != 0) {
      return fail_on_file(error, "read", file); /* Before the work on those that precede it. */
    }
  }
  return CPAIMON_OK;
}

static STATUS check_flags(const invocation *call, cpaimon_error *error) {
  for (flag_id id = FLAG_SCHEMA; id <= FLAG_COMMENT; id++) {
    if (!call_has(call, id) || call_has(call, FLAG_CREATE)) continue;
    return fail(error, CPAIMON_INVALID, "--%s defines a new table, so it needs --create",
                flags[id].name);
  }
  if (call_has(call, FLAG_PARTITION) && !call_has(call, FLAG_OVERWRITE)) {
    return fail(error, CPAIMON_INVALID,
                "--partition says what to replace, so it needs --overwrite");
  }
  if (call_has(call, FLAG_COMMIT_ID) && !call_has(call, FLAG_COMMIT_USER)) {
    return fail(error, CPAIMON_INVALID, "--commit-id needs --commit-user, whose commits it counts");
  }
  if (call_has(call, FLAG_CREATE) && call_has(call, FLAG_BRANCH)) {
    return fail(error, CPAIMON_INVALID,
                "--create makes no branch, so it does not go with --branch");
  }
  return CPAIMON_OK;
}

static STATUS describe_writer(const invocation *call, cpaimon_table_writer_options *out,
                              cpaimon_error *error) {
  option_list partition;
  TRY(upkeep_partition(call, &partition, error));
  *out = (cpaimon_table_writer_options){.struct_size = sizeof *out,
                                        .mode = partition.count > 0 ? CPAIMON_WRITE_OVERWRITE_STATIC
                                                : call_has(call, FLAG_OVERWRITE)
                                                    ? CPAIMON_WRITE_OVERWRITE
                                                    : CPAIMON_WRITE_INSERT,
                                        .partition = partition.items,
                                        .partition_count = partition.count,
                                        .commit_user = call->values[FLAG_COMMIT_USER]};
  /* With --create they are the new table's own. */
  if (!call_has(call, FLAG_CREATE)) {
    out->options = call->table_options.items;
    out->option_count = call->table_options.count;
  }
  return CPAIMON_OK;
}

/* The database of `db.table`, if the catalog lacks it. */
static const char *missing_database(session *run) {
  const char *name = run->call.operand, *dot = strchr(name, '.');
  if (run->catalog == NULL || dot == NULL || strpbrk(name, "/`\"") != NULL) return NULL;
  const char *database = keep_format("%.*s", (int)(dot - name), name);
  cpaimon_names *tables = NULL;
  cpaimon_status status =
      cpaimon_catalog_list_tables(run->catalog, database, run->monitor, &tables, NULL);
  cpaimon_names_release(tables);
  return status == CPAIMON_NOT_FOUND ? database : NULL;
}

/* Leaves the first file open if the columns come from it, since a pipe can be read only once. */
static STATUS create_for_files(session *run, creation *made, cpaimon_error *error) {
  const invocation *call = &run->call;
  struct ArrowSchema columns = {0};
  if (!call_has(call, FLAG_SCHEMA) && !call_has(call, FLAG_LIKE)) {
    TRY(input_open(run, call->files[0], NULL, error));
    TRY(session_schema(run, &columns, error));
  }
  const char *database = missing_database(run);
  cpaimon_status status =
      create_table(run, columns.release != NULL ? &columns : NULL, false, error);
  if (columns.release != NULL) columns.release(&columns);
  if (status == CPAIMON_OK) *made = (creation){true, database};
  /* Another process was quicker. */
  return status == CPAIMON_ALREADY_EXISTS ? session_open_table(run, error) : status;
}

static STATUS open_target(session *run, creation *made, cpaimon_error *error) {
  const invocation *call = &run->call;
  cpaimon_status status = upkeep_open_table(run, error);
  if (status == CPAIMON_NOT_FOUND && !call_has(call, FLAG_CREATE) && !call_has(call, FLAG_BRANCH)) {
    return fail(error, status, "%s; --create makes the table", keep_format("%s", error->message));
  }
  if (!call_has(call, FLAG_CREATE)) return status;
  if (status == CPAIMON_NOT_FOUND) status = create_for_files(run, made, error);
  return status != CPAIMON_OK || made->made_table ? status : check_keys_as_given(run, error);
}

/* The table stays if it has a snapshot by now, whoever made that. */
static void take_back(session *run, const creation *made) {
  cpaimon_error error;
  table_place place;
  const char *name = run->call.operand;
  cpaimon_status status =
      cpaimon_table_load_snapshot(run->table, CPAIMON_LATEST, NULL, &run->snapshot, &error);
  if (status == CPAIMON_OK && run->snapshot != NULL) return;
  if (status == CPAIMON_OK) status = session_locate(run, name, &place, &error);
  if (status == CPAIMON_OK) {
    status = place.catalog != NULL ? cpaimon_catalog_drop_table(place.catalog, name, NULL, &error)
                                   : cpaimon_table_drop(name, &place.options, NULL, &error);
  }
  if (status != CPAIMON_OK) {
    print_warning(keep_format("the new table '%s' is left, empty: %s", name, error.message));
  } else if (made->database != NULL) {
    /* This fails, rightly, if the database has gained another table. */
    error.status = cpaimon_catalog_drop_database(run->catalog, made->database, false, NULL, NULL);
  }
}

static STATUS write_file(session *run, cpaimon_table_writer *writer, const char *file,
                         cpaimon_error *error) {
  if (run->batches.release == NULL) {
    TRY(input_open(run, file, cpaimon_table_writer_schema(writer), error));
  }
  cpaimon_status status =
      cpaimon_table_writer_write_stream(writer, &run->batches, run->monitor, error);
  if (status == CPAIMON_OK || strncmp(error->message, "row ", 4) != 0) return status;
  return fail(error, status, "%s: %s", strcmp(file, "-") == 0 ? "standard input" : file,
              keep_format("%s", error->message));
}

static STATUS write_files(session *run, cpaimon_table_writer *writer, cpaimon_error *error) {
  for (size_t i = 0; i < run->call.file_count; i++) {
    if (i > 0) progress_next_part(&run->progress);
    TRY(write_file(run, writer, run->call.files[i], error));
  }
  return CPAIMON_OK;
}

static void print_summary(session *run, const cpaimon_commit_result *result, bool made_table) {
  const invocation *call = &run->call;
  const char *name = printable(call->operand);
  progress_clear(&run->progress);
  if (result->was_committed_before) {
    printf("Wrote nothing to %s: %s has already committed %s or later\n", name,
           printable(call->values[FLAG_COMMIT_USER]), call->values[FLAG_COMMIT_ID]);
  } else if (result->snapshot_id == 0) {
    printf("%s %s: there were no rows to write\n", made_table ? "Created" : "Did not change", name);
  } else {
    printf("%s %s with %s: snapshot %" PRId64 ", %s, %s\n",
           made_table                       ? "Created"
           : call_has(call, FLAG_OVERWRITE) ? "Overwrote"
                                            : "Updated",
           name, count_text(result->rows, "row"), result->snapshot_id,
           count_text(result->files, "file"), size_text(result->bytes));
  }
  fflush(stdout); /* A signal that came too late to stop the commit still ends the program. */
}

cpaimon_status run_write(session *run, cpaimon_error *error) {
  const invocation *call = &run->call;
  cpaimon_table_writer_options options;
  int64_t identifier = CPAIMON_NO_COMMIT_IDENTIFIER;
  TRY(check_flags(call, error));
  TRY(call_number(call, FLAG_COMMIT_ID, 0, INT64_MAX - 1, &identifier, error));
  TRY(describe_writer(call, &options, error));
  TRY(check_files(call, error));
  progress_start(&run->progress, run->monitor);
  run->progress.parts = call->file_count;

  creation made = {0};
  TRY(open_target(run, &made, error));
  cpaimon_table_writer *writer = NULL;
  cpaimon_commit_result result = CPAIMON_COMMIT_RESULT_INIT;
  cpaimon_status status =
      cpaimon_table_writer_create(run->table, &options, run->monitor, &writer, error);
  if (status == CPAIMON_OK) status = write_files(run, writer, error);
  bool may_have_committed = false;
  if (status == CPAIMON_OK) {
    status = cpaimon_table_writer_commit(writer, identifier, run->monitor, &result, error);
    may_have_committed = status != CPAIMON_BAD_VALUE && status != CPAIMON_CANCELLED;
  }
  cpaimon_table_writer_release(writer);
  if (status == CPAIMON_OK) print_summary(run, &result, made.made_table);
  if (status != CPAIMON_OK && made.made_table && !may_have_committed) take_back(run, &made);
  return status;
}
