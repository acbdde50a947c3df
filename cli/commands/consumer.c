#include <inttypes.h>

#include "commands/commands.h"
#include "text.h"
#include "upkeep.h"

static const listing_column COLUMNS[] = {{"consumer_id", LISTING_TEXT},
                                         {"next_snapshot_id", LISTING_NUMBER}};

/* `next_id` is 0 for a deletion. */
static const char *summary(const invocation *call, bool is_changed, int64_t next_id) {
  const char *name = printable(call->arguments[0]), *table = printable(call->operand);
  bool is_dry_run = call_has(call, FLAG_DRY_RUN);
  if (!is_changed) return keep_format("Did not change %s: it has no consumer '%s'", table, name);
  if (next_id == 0) {
    return keep_format("%s consumer '%s' of %s", is_dry_run ? "Would delete" : "Deleted", name,
                       table);
  }
  return keep_format("%s consumer '%s' of %s to read snapshot %" PRId64 " next",
                     is_dry_run ? "Would set" : "Set", name, table, next_id);
}

static STATUS report(session *run, bool is_changed, int64_t next_id, cpaimon_error *error) {
  listing rows = LISTING_OF(COLUMNS);
  if (is_changed) {
    listing_add_text(&rows, run->call.arguments[0]);
    if (next_id > 0) {
      listing_add_number(&rows, next_id);
    } else {
      listing_add_text(&rows, NULL);
    }
  }
  return upkeep_report(run, summary(&run->call, is_changed, next_id), &rows, error);
}

cpaimon_status run_consumer(session *run, cpaimon_error *error) {
  const invocation *call = &run->call;
  bool deletes = call_has(call, FLAG_DELETE);
  if (deletes == call_has(call, FLAG_SNAPSHOT)) {
    return fail(error, CPAIMON_INVALID,
                "give either --snapshot, the one that the consumer reads next, or --delete");
  }
  if (!deletes && call_has(call, FLAG_IF_EXISTS)) {
    return fail(error, CPAIMON_INVALID, "--if-exists goes with --delete");
  }
  int64_t next_id = 0;
  TRY(call_number(call, FLAG_SNAPSHOT, 1, INT64_MAX, &next_id, error));
  TRY(upkeep_open_table(run, error));
  cpaimon_consumer_options options = {sizeof options, call->table_options.items,
                                      call->table_options.count, call_has(call, FLAG_DRY_RUN)};
  const char *name = call->arguments[0];
  cpaimon_status status =
      deletes
          ? cpaimon_table_delete_consumer(run->table, name, &options, run->monitor, error)
          : cpaimon_table_set_consumer(run->table, name, next_id, &options, run->monitor, error);
  if (status != CPAIMON_NOT_FOUND || !call_has(call, FLAG_IF_EXISTS)) TRY(status);
  return report(run, status == CPAIMON_OK, next_id, error);
}
