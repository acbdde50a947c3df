#include <inttypes.h>

#include "commands/commands.h"
#include "request.h"
#include "text.h"

/* `next_id` is 0 for a deletion. */
static STATUS report(session *run, bool is_changed, int64_t next_id, cpaimon_error *error) {
  destination *to = &run->output;
  const char *name = run->call.arguments[0];
  bool is_dry_run = call_has(&run->call, FLAG_DRY_RUN);
  TRY(destination_open(to, FILE_REPLACE, error));
  if (to->options.format == CPAIMON_OUTPUT_JSONL) {
    fputs("{\"consumer\":", to->file);
    print_json_text(to->file, name);
    fprintf(to->file, ",\"next_snapshot_id\":%s,\"deleted\":%s,\"dry_run\":%s}\n",
            next_id == 0 ? "null" : keep_format("%" PRId64, next_id),
            next_id == 0 && is_changed ? "true" : "false", is_dry_run ? "true" : "false");
  } else if (next_id != 0) {
    fprintf(to->file, "Consumer '%s' %s snapshot %" PRId64 " next.\n", printable(name),
            is_dry_run ? "would read" : "reads", next_id);
  } else {
    const char *outcome = !is_changed ? "There is no" : is_dry_run ? "Would delete" : "Deleted";
    fprintf(to->file, "%s consumer '%s'.\n", outcome, printable(name));
  }
  return destination_commit(to, error);
}

cpaimon_status run_consumer(session *run, cpaimon_error *error) {
  invocation *call = &run->call;
  bool deletes = call_has(call, FLAG_DELETE);
  if (deletes == call_has(call, FLAG_SNAPSHOT)) {
    return fail(error, CPAIMON_INVALID,
                "give either --snapshot, the one that the consumer reads next, or --delete");
  }
  if (!deletes && call_has(call, FLAG_IF_EXISTS)) {
    return fail(error, CPAIMON_INVALID, "--if-exists goes with --delete");
  }
  cpaimon_output_format format = run->output.options.format;
  if (format != CPAIMON_OUTPUT_TABLE && format != CPAIMON_OUTPUT_JSONL) {
    return fail(error, CPAIMON_INVALID, "consumer reports as text or as JSON");
  }
  int64_t next_id = 0;
  TRY(call_number(call, FLAG_SNAPSHOT, 1, INT64_MAX, &next_id, error));
  call->values[FLAG_SNAPSHOT] = NULL; /* It is not short for time travel here. */
  cpaimon_scan_options request;
  TRY(request_prepare(run, &request, error));
  cpaimon_consumer_options options = {sizeof options, request.options, request.option_count,
                                      call_has(call, FLAG_DRY_RUN)};
  const char *name = call->arguments[0];
  cpaimon_status status =
      deletes
          ? cpaimon_table_delete_consumer(run->table, name, &options, run->monitor, error)
          : cpaimon_table_set_consumer(run->table, name, next_id, &options, run->monitor, error);
  if (status != CPAIMON_NOT_FOUND || !call_has(call, FLAG_IF_EXISTS)) TRY(status);
  return report(run, status == CPAIMON_OK, next_id, error);
}
