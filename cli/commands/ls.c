#include <string.h>

#include "commands/commands.h"
#include "listing.h"
#include "schema_text.h"
#include "text.h"

static const listing_column name_columns[] = {{"name"}};
static const listing_column database_columns[] = {{"name"}, {"tables", LISTING_NUMBER}};
static const listing_column table_columns[] = {{"name"},
                                               {"primary_key"},
                                               {"partitioned_by"},
                                               {"format"},
                                               {"snapshot", LISTING_NUMBER},
                                               {"stored_rows", LISTING_NUMBER},
                                               {"committed", LISTING_MILLIS}};

static STATUS add_database(session *run, const char *name, listing *rows, cpaimon_error *error) {
  cpaimon_names *tables;
  TRY(cpaimon_catalog_list_tables(run->catalog, name, run->monitor, &tables, error));
  listing_add_number(rows, (int64_t)cpaimon_names_count(tables));
  cpaimon_names_release(tables);
  return CPAIMON_OK;
}

static const char *quoted_if_dotted(const char *name) {
  return strchr(name, '.') != NULL ? keep_format("`%s`", name) : name;
}

/* The cells outlive the table, so they are copies. */
static void add_copy(listing *rows, const char *text) {
  listing_add_text(rows, text != NULL ? keep_format("%s", text) : NULL);
}

static STATUS add_table(session *run, const char *name, listing *rows, cpaimon_error *error) {
  const char *full_name =
      keep_format("%s.%s", quoted_if_dotted(run->call.operand), quoted_if_dotted(name));
  cpaimon_table *table;
  TRY(cpaimon_catalog_open_table(run->catalog, full_name, run->monitor, &table, error));
  const cpaimon_schema *schema = cpaimon_table_schema(table);
  add_copy(rows, join_names(primary_key_names(schema)));
  add_copy(rows, join_names(partition_key_names(schema)));
  add_copy(rows, cpaimon_schema_file_format(schema));

  cpaimon_snapshot *latest = NULL;
  cpaimon_status status =
      cpaimon_table_load_snapshot(table, CPAIMON_LATEST, run->monitor, &latest, error);
  if (latest != NULL) {
    listing_add_number(rows, cpaimon_snapshot_id(latest));
    listing_add_number(rows, cpaimon_snapshot_total_record_count(latest));
    listing_add_number(rows, cpaimon_snapshot_time_millis(latest));
  }
  cpaimon_snapshot_release(latest);
  cpaimon_table_release(table);
  return status;
}

/* One entry that cannot be opened should not hide the others. */
static STATUS add_details(session *run, const char *name, listing *rows, cpaimon_error *error) {
  cpaimon_status status = run->call.operand != NULL ? add_table(run, name, rows, error)
                                                    : add_database(run, name, rows, error);
  if (status == CPAIMON_CANCELLED) return status;
  if (status != CPAIMON_OK) print_warning(error->message);
  while (rows->cell_count % rows->column_count != 0) listing_add_text(rows, NULL);
  return CPAIMON_OK;
}

static STATUS write_names(session *run, cpaimon_error *error) {
  const destination *to = &run->output;
  bool is_long = call_has(&run->call, FLAG_LONG);
  listing rows = LISTING_OF(name_columns);
  if (is_long && run->call.operand != NULL) rows = (listing)LISTING_OF(table_columns);
  if (is_long && run->call.operand == NULL) rows = (listing)LISTING_OF(database_columns);

  bool is_plain = !is_long && to->options.format == CPAIMON_OUTPUT_TABLE;
  for (size_t i = 0; i < cpaimon_names_count(run->names); i++) {
    const char *name = cpaimon_names_at(run->names, i);
    if (is_plain) fprintf(to->file, "%s\n", printable(name));
    listing_add_text(&rows, name);
    if (is_long) TRY(add_details(run, name, &rows, error));
  }
  return is_plain ? CPAIMON_OK : listing_write(&rows, to, error);
}

cpaimon_status run_ls(session *run, cpaimon_error *error) {
  TRY(session_list_names(run, run->call.operand, error));
  TRY(destination_open(&run->output, FILE_REPLACE, error));
  TRY(write_names(run, error));
  return destination_commit(&run->output, error);
}
