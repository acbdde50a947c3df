#include "commands/commands.h"
#include "request.h"

cpaimon_status run_diff(session *run, cpaimon_error *error) {
  /* Fitting a terminal would leave out the last column, and that says what the change is. */
  run->output.options.width = 0;
  cpaimon_scan_options options;
  TRY(request_prepare(run, &options, error));
  cap_for_terminal(run, &options);
  TRY(cpaimon_table_diff(run->table, run->call.arguments[0], run->call.arguments[1], &options,
                         run->monitor, &run->batches, error));
  return write_batches(run, error);
}
