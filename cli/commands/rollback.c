#include "commands/commands.h"

cpaimon_status run_rollback(session *run, cpaimon_error *error) {
  return fail(error, CPAIMON_UNSUPPORTED, "%s is not built yet", run->call.command->name);
}
