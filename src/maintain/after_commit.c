#include "maintain/after_commit.h"

void cp_maintain_after_commit(cp_stored_table *table, const cp_schema *schema,
                              const cp_config *config, int64_t snapshot_id,
                              cpaimon_monitor *monitor) {
  (void)table, (void)schema, (void)config, (void)snapshot_id, (void)monitor;
}
