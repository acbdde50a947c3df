/* The commands delete and update. */
#include <inttypes.h>
#include <string.h>

#include "commands/commands.h"
#include "schema_text.h"
#include "text.h"
#include "upkeep.h"

static STATUS read_assignments(const invocation *call, cpaimon_assignment *out, size_t *count,
                               cpaimon_error *error) {
  for (const given_flag *given = call->given; given < call->given + call->given_count; given++) {
    if (given->id != FLAG_SET) continue;
    char *name = keep_format("%s", given->value), *start = name + strspn(name, " ");
    char *name_end = *start == '"' || *start == '`' ? strchr(start + 1, *start) : start;
    char *value = name_end != NULL ? strchr(name_end, '=') : NULL;
    if (value == NULL || value == start)
      return fail(error, CPAIMON_INVALID, "--set takes COLUMN=VALUE, once for each column");
    *value++ = '\0';
    out[(*count)++] = (cpaimon_assignment){unquote_name(name), value, CPAIMON_VALUE_TYPED};
  }
  return *count > 0 ? CPAIMON_OK : fail(error, CPAIMON_INVALID, "update needs --set COLUMN=VALUE");
}

static const char *describe(const invocation *call, bool is_delete,
                            const cpaimon_modify_result *result) {
  const char *name = printable(call->operand);
  bool is_dry_run = call_has(call, FLAG_DRY_RUN);
  if (result->rows == 0 && result->partitions == 0 && result->snapshot_id == 0)
    return keep_format("%s %s: no row matches", is_dry_run ? "Would not change" : "Did not change",
                       name);
  const char *verb = is_dry_run  ? (is_delete ? "Would delete" : "Would update")
                     : is_delete ? "Deleted"
                                 : "Updated";
  const char *partitions = count_text(result->partitions, "whole partition");
  const char *amount = result->rows >= 0        ? count_text(result->rows, "row")
                       : result->partitions > 0 ? partitions
                                                : "every row";
  return keep_format(
      "%s %s of %s%s%s", verb, amount, name,
      result->rows >= 0 && result->partitions > 0 ? keep_format(", with %s", partitions) : "",
      is_dry_run ? "" : keep_format(": snapshot %" PRId64, result->snapshot_id));
}

static STATUS report(session *run, bool is_delete, const cpaimon_modify_result *result,
                     cpaimon_error *error) {
  static const listing_column COLUMNS[] = {
      {"snapshot_id", LISTING_NUMBER}, {"rows", LISTING_NUMBER}, {"partitions", LISTING_NUMBER}};
  listing summary = LISTING_OF(COLUMNS);
  const int64_t numbers[] = {result->snapshot_id > 0 ? result->snapshot_id : -1, result->rows,
                             result->partitions};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    if (numbers[i] < 0) {
      listing_add_text(&summary, NULL);
    } else {
      listing_add_number(&summary, numbers[i]);
    }
  }
  return upkeep_report(run, describe(&run->call, is_delete, result), &summary, error);
}

static STATUS modify(session *run, const cpaimon_assignment *assignments, size_t count,
                     cpaimon_error *error) {
  const invocation *call = &run->call;
  if (!call_has(call, FLAG_FILTER)) {
    return fail(error, CPAIMON_INVALID, "%s needs --filter; --filter true matches every row",
                call->command->name);
  }
  TRY(destination_choose(&run->output, call, error));
  TRY(upkeep_open_table(run, error));
  cpaimon_modify_options options = {.struct_size = sizeof options,
                                    .filter = call->values[FLAG_FILTER],
                                    .is_dry_run = call_has(call, FLAG_DRY_RUN),
                                    .options = call->table_options.items,
                                    .option_count = call->table_options.count};
  cpaimon_modify_result result = CPAIMON_MODIFY_RESULT_INIT;
  TRY(count == 0 ? cpaimon_table_delete(run->table, &options, run->monitor, &result, error)
                 : cpaimon_table_update(run->table, assignments, count, &options, run->monitor,
                                        &result, error));
  return report(run, count == 0, &result, error);
}

cpaimon_status run_delete(session *run, cpaimon_error *error) {
  return modify(run, NULL, 0, error);
}

cpaimon_status run_update(session *run, cpaimon_error *error) {
  cpaimon_assignment *assignments = keep_array(run->call.given_count, sizeof *assignments);
  size_t count = 0;
  TRY(read_assignments(&run->call, assignments, &count, error));
  return modify(run, assignments, count, error);
}
