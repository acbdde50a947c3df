#include "maintain/after_commit.h"

#include "maintain/expire.h"

void cp_maintain_after_commit(cp_stored_table *table, const cp_schema *schema,
                              const cp_config *config, int64_t snapshot_id,
                              cpaimon_monitor *monitor) {
  if (snapshot_id < 1 || cp_config_is_write_only(config)) return;
  cp_upkeep upkeep = {table, schema, config, monitor, .is_after_commit = true};
  cpaimon_error error;
  cpaimon_status status = cp_upkeep_begin(&upkeep, &error);
  if (status == CPAIMON_OK) status = cp_expire_after_commit(&upkeep, snapshot_id, &error);
  cp_upkeep_end(&upkeep);
  /* In a conflict, another process is doing the work. */
  if (status == CPAIMON_OK || status == CPAIMON_CANCELLED || status == CPAIMON_CONFLICT) return;
  cp_monitor_warn(monitor, "the commit to '%s' stands, but expiry failed: %s", table->name,
                  error.message);
}
