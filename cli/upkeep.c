#include "upkeep.h"

cpaimon_status upkeep_open_table(session *run, cpaimon_error *error) {
  const invocation *call = &run->call;
  const char *name = call->operand;
  if (call_has(call, FLAG_BRANCH))
    name = keep_format("%s$branch_%s", name, call->values[FLAG_BRANCH]);
  return session_open_named(run, name, &run->table, error);
}

cpaimon_status upkeep_partition(const invocation *call, option_list *out, cpaimon_error *error) {
  *out = (option_list){0};
  for (size_t i = 0; i < call->given_count; i++) {
    if (call->given[i].id != FLAG_PARTITION) continue;
    size_t count = out->count;
    if (!options_add_pair(out, call->given[i].value) || out->count == count) {
      return fail(error, CPAIMON_INVALID, "--partition takes COLUMN=VALUE, once for each column");
    }
  }
  return CPAIMON_OK;
}

cpaimon_status upkeep_report(session *run, const char *sentence, const listing *rows,
                             cpaimon_error *error) {
  progress_clear(&run->progress);
  if (!call_has(&run->call, FLAG_FORMAT)) {
    puts(sentence);
    fflush(stdout); /* A signal that came too late to stop the work still ends the program. */
    return CPAIMON_OK;
  }
  TRY(destination_open(&run->output, FILE_REPLACE, error));
  TRY(listing_write(rows, &run->output, error));
  return destination_commit(&run->output, error);
}
