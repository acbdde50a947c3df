#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "commands/commands.h"
#include "listing.h"
#include "request.h"
#include "schema_text.h"
#include "text.h"

static const char *time_text(int64_t millis) {
  time_t seconds = (time_t)(millis / 1000);
  struct tm parts;
  char text[64] = "an unknown time";
  if (gmtime_r(&seconds, &parts) != NULL) strftime(text, sizeof text, "%F %T UTC", &parts);
  return keep_format("%s", text);
}

static void print_fact(FILE *out, const char *label, const char *text) {
  if (text != NULL) fprintf(out, "%-16s%s\n", label, printable(text));
}

static const char *snapshot_text(const cpaimon_snapshot *snapshot) {
  if (snapshot == NULL) return "none";
  return keep_format("%" PRId64 ", %s at %s, %s", cpaimon_snapshot_id(snapshot),
                     cpaimon_snapshot_commit_kind(snapshot),
                     time_text(cpaimon_snapshot_time_millis(snapshot)),
                     count_text(cpaimon_snapshot_total_record_count(snapshot), "stored row"));
}

static STATUS print_columns(const destination *to, const cpaimon_schema *schema,
                            cpaimon_error *error) {
  static const listing_column columns[] = {{"column"}, {"type"}, {"description"}};
  size_t count = cpaimon_schema_field_count(schema);
  bool has_descriptions = false;
  for (size_t i = 0; i < count; i++) {
    has_descriptions |= cpaimon_field_description(cpaimon_schema_field(schema, i)) != NULL;
  }
  listing rows = {columns, has_descriptions ? 3 : 2};
  for (size_t i = 0; i < count; i++) {
    const cpaimon_field *field = cpaimon_schema_field(schema, i);
    const char *description = cpaimon_field_description(field);
    listing_add_text(&rows, cpaimon_field_name(field));
    listing_add_text(&rows, type_text(field));
    if (has_descriptions) listing_add_text(&rows, description != NULL ? description : "");
  }
  return listing_write(&rows, to, error);
}

static STATUS print_options(const destination *to, const cpaimon_schema *schema,
                            cpaimon_error *error) {
  static const listing_column columns[] = {{"option"}, {"value"}};
  listing rows = LISTING_OF(columns);
  for (size_t i = 0; i < cpaimon_schema_option_count(schema); i++) {
    listing_add_text(&rows, cpaimon_schema_option_at(schema, i).key);
    listing_add_text(&rows, cpaimon_schema_option_at(schema, i).value);
  }
  if (rows.cell_count == 0) return CPAIMON_OK;
  putc('\n', to->file);
  return listing_write(&rows, to, error);
}

static STATUS print_for_people(session *run, const cpaimon_schema *schema, cpaimon_error *error) {
  FILE *out = run->output.file;
  print_fact(out, "Table", cpaimon_table_name(run->table));
  print_fact(out, "Location", cpaimon_table_location(run->table));
  print_fact(out, "Comment", cpaimon_schema_comment(schema));
  print_fact(out, "Primary key", join_names(primary_key_names(schema)));
  print_fact(out, "Partitioned by", join_names(partition_key_names(schema)));
  if (cpaimon_table_system_name(run->table) == NULL) {
    print_fact(out, "Merge engine", cpaimon_schema_merge_engine(schema));
    print_fact(out, "File format", cpaimon_schema_file_format(schema));
    print_fact(out, "Schema", keep_format("%" PRId64, cpaimon_schema_id(schema)));
  }
  print_fact(out, "Snapshot", snapshot_text(run->snapshot));
  putc('\n', out);
  /* A type is of no use when it is cut short. */
  run->output.options.width = 0;
  TRY(print_columns(&run->output, schema, error));
  return print_options(&run->output, schema, error);
}

/* `before` holds the punctuation and the member's name. */
static void print_member(FILE *out, const char *before, const char *text) {
  fputs(before, out);
  print_json_text(out, text);
}

static void print_json_names(FILE *out, const char *member, name_list names) {
  fprintf(out, ",\"%s\":[", member);
  for (size_t i = 0; i < names.count; i++) print_member(out, i > 0 ? "," : "", names.items[i]);
  putc(']', out);
}

static void print_json_columns(FILE *out, const cpaimon_schema *schema) {
  fputs(",\"columns\":[", out);
  for (size_t i = 0; i < cpaimon_schema_field_count(schema); i++) {
    const cpaimon_field *field = cpaimon_schema_field(schema, i);
    fprintf(out, "%s{\"id\":%" PRId32, i > 0 ? "," : "", cpaimon_field_id(field));
    print_member(out, ",\"name\":", cpaimon_field_name(field));
    print_member(out, ",\"type\":", type_text(field));
    fprintf(out, ",\"nullable\":%s",
            cpaimon_type_is_nullable(cpaimon_field_type(field)) ? "true" : "false");
    print_member(out, ",\"description\":", cpaimon_field_description(field));
    putc('}', out);
  }
  putc(']', out);
}

static void print_json_snapshot(FILE *out, const cpaimon_snapshot *snapshot) {
  if (snapshot == NULL) {
    fputs("null", out);
    return;
  }
  fprintf(out, "{\"id\":%" PRId64, cpaimon_snapshot_id(snapshot));
  print_member(out, ",\"commit_kind\":", cpaimon_snapshot_commit_kind(snapshot));
  fprintf(out, ",\"time_millis\":%" PRId64 ",\"stored_rows\":%" PRId64 "}",
          cpaimon_snapshot_time_millis(snapshot), cpaimon_snapshot_total_record_count(snapshot));
}

static void print_json(const session *run, const cpaimon_schema *schema) {
  FILE *out = run->output.file;
  print_member(out, "{\"name\":", cpaimon_table_name(run->table));
  print_member(out, ",\"location\":", cpaimon_table_location(run->table));
  print_member(out, ",\"comment\":", cpaimon_schema_comment(schema));
  fprintf(out, ",\"schema_id\":%" PRId64, cpaimon_schema_id(schema));
  print_json_columns(out, schema);
  print_json_names(out, "primary_keys", primary_key_names(schema));
  print_json_names(out, "partition_keys", partition_key_names(schema));
  print_member(out, ",\"merge_engine\":", cpaimon_schema_merge_engine(schema));
  print_member(out, ",\"file_format\":", cpaimon_schema_file_format(schema));
  fputs(",\"options\":{", out);
  for (size_t i = 0; i < cpaimon_schema_option_count(schema); i++) {
    print_member(out, i > 0 ? "," : "", cpaimon_schema_option_at(schema, i).key);
    print_member(out, ":", cpaimon_schema_option_at(schema, i).value);
  }
  fputs("},\"snapshot\":", out);
  print_json_snapshot(out, run->snapshot);
  fputs("}\n", out);
}

/* Snapshots are looked up in the table that is opened, so its name must say the branch. */
static void move_branch_into_name(invocation *call) {
  const char *option = options_get(&call->table_options, "branch");
  const char *branch = option != NULL ? option : call->values[FLAG_BRANCH];
  if (branch == NULL) return;
  /* Beside the option, the flag stays to be checked against it. */
  if (option == NULL) call->values[FLAG_BRANCH] = NULL;
  const char *slash = strrchr(call->operand, '/');
  const char *end = strchrnul(slash != NULL ? slash : call->operand, '$');
  const char *rest =
      strncmp(end, "$branch_", strlen("$branch_")) == 0 ? strchrnul(end + 1, '$') : end;
  call->operand =
      keep_format("%.*s$branch_%s%s", (int)(end - call->operand), call->operand, branch, rest);
}

/* Only time travel takes a scan, so a table that cannot be read can still be described. */
static STATUS find_state(session *run, const cpaimon_schema **schema, cpaimon_error *error) {
  move_branch_into_name(&run->call);
  cpaimon_scan_options options;
  TRY(request_prepare(run, &options, error));
  *schema = cpaimon_table_schema(run->table);
  int64_t id = CPAIMON_LATEST;
  if (options.option_count > 0) {
    TRY(cpaimon_table_scan(run->table, &options, run->monitor, &run->scan, error));
    *schema = cpaimon_scan_table_schema(run->scan);
    id = cpaimon_scan_snapshot_id(run->scan);
  }
  /* A tag outlives its snapshot's file. */
  const char *tag = options_get(&run->call.table_options, "scan.tag-name");
  if (tag != NULL) {
    return cpaimon_table_load_tag(run->table, tag, run->monitor, &run->snapshot, error);
  }
  bool is_global = *cpaimon_table_location(run->table) == '\0';
  if (id == 0 || is_global) return CPAIMON_OK;
  return cpaimon_table_load_snapshot(run->table, id, run->monitor, &run->snapshot, error);
}

cpaimon_status run_describe(session *run, cpaimon_error *error) {
  const cpaimon_schema *schema;
  TRY(find_state(run, &schema, error));
  TRY(destination_open(&run->output, FILE_REPLACE, error));
  switch (run->output.options.format) {
    case CPAIMON_OUTPUT_TABLE: TRY(print_for_people(run, schema, error)); break;
    case CPAIMON_OUTPUT_JSONL: print_json(run, schema); break;
    default: TRY(print_columns(&run->output, schema, error)); break;
  }
  return destination_commit(&run->output, error);
}
