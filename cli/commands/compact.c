#include <inttypes.h>

#include "commands/commands.h"
#include "request.h"
#include "text.h"
#include "upkeep.h"

static const listing_column COLUMNS[] = {
    {"snapshot_id", LISTING_NUMBER},      {"removed_files", LISTING_NUMBER},
    {"removed_bytes", LISTING_NUMBER},    {"added_files", LISTING_NUMBER},
    {"added_bytes", LISTING_NUMBER},      {"moved_files", LISTING_NUMBER},
    {"manifests_before", LISTING_NUMBER}, {"manifests_after", LISTING_NUMBER}};

static const char *files_text(int64_t count, int64_t bytes) {
  return keep_format("%s (%s)", count_text(count, "file"), size_text(bytes));
}

static const char *changes_text(const cpaimon_compact_result *result, bool is_dry_run) {
  if (result->manifests_before > 0) {
    const char *before = count_text(result->manifests_before, "manifest");
    return is_dry_run ? keep_format("%s to merge", before)
                      : keep_format("%s merged into %" PRId64, before, result->manifests_after);
  }
  const char *moved = keep_format("%s %s to another level", count_text(result->moved_files, "file"),
                                  is_dry_run ? "to move" : "moved");
  if (result->removed_files == 0) return moved;
  const char *removed = files_text(result->removed_files, result->removed_bytes);
  const char *merged = is_dry_run
                           ? keep_format("%s to rewrite", removed)
                           : keep_format("%s rewritten as %s", removed,
                                         files_text(result->added_files, result->added_bytes));
  return result->moved_files > 0 ? keep_format("%s, %s", merged, moved) : merged;
}

static const char *summary(const invocation *call, const cpaimon_compact_result *result) {
  const char *name = printable(call->operand);
  if (result->removed_files + result->moved_files + result->manifests_before == 0) {
    return keep_format("Did not change %s: there is nothing to compact", name);
  }
  if (call_has(call, FLAG_DRY_RUN))
    return keep_format("Would compact %s: %s", name, changes_text(result, true));
  return keep_format("Compacted %s: snapshot %" PRId64 ", %s", name, result->snapshot_id,
                     changes_text(result, false));
}

static STATUS report(session *run, const cpaimon_compact_result *result, cpaimon_error *error) {
  listing rows = LISTING_OF(COLUMNS);
  if (result->snapshot_id > 0) {
    listing_add_number(&rows, result->snapshot_id);
  } else {
    listing_add_text(&rows, NULL);
  }
  const int64_t counts[] = {result->removed_files,  result->removed_bytes, result->added_files,
                            result->added_bytes,    result->moved_files,   result->manifests_before,
                            result->manifests_after};
  for (size_t i = 0; i < COUNT_OF(counts); i++) listing_add_number(&rows, counts[i]);
  return upkeep_report(run, summary(&run->call, result), &rows, error);
}

cpaimon_status run_compact(session *run, cpaimon_error *error) {
  const invocation *call = &run->call;
  option_list partition;
  TRY(destination_choose(&run->output, call, error));
  TRY(upkeep_partition(call, &partition, error));
  TRY(upkeep_open_table(run, error));
  cpaimon_compact_options options = {.struct_size = sizeof options,
                                     .full = call_has(call, FLAG_FULL),
                                     .partition = partition.items,
                                     .partition_count = partition.count,
                                     .filter = call->values[FLAG_FILTER],
                                     .zorder = call_has(call, FLAG_ZORDER),
                                     .manifests = call_has(call, FLAG_MANIFESTS),
                                     .dry_run = call_has(call, FLAG_DRY_RUN),
                                     .options = call->table_options.items,
                                     .option_count = call->table_options.count};
  TRY(request_columns(run, FLAG_SORT_BY, &options.sort_by, &options.sort_by_count, error));
  cpaimon_compact_result result = CPAIMON_COMPACT_RESULT_INIT;
  TRY(cpaimon_table_compact(run->table, &options, run->monitor, &result, error));
  return report(run, &result, error);
}
