#include "maintain/consumers.h"

#include <inttypes.h>

#include "io/write.h"
#include "meta/folders.h"
#include "meta/history.h"
#include "scan/plan/commit_changes.h"
#include "scan/stream/consumer_file.h"

#define FILE_PREFIX CP_CONSUMER_FOLDER "-"

static CP_STATUS locate(const cp_stored_table *table, const char *name, cp_buffer *out,
                        cpaimon_error *error) {
  CP_TRY(cp_name_check("consumer", name, error));
  cp_buffer_format(out, "%s/" CP_CONSUMER_FOLDER "/" FILE_PREFIX "%s", table->branch_root, name);
  return cp_buffer_check(out, error);
}

cpaimon_status cp_consumer_save(cp_stored_table *table, const char *name,
                                cp_stream_position position, cpaimon_monitor *monitor,
                                cpaimon_error *error) {
  char text[CP_CONSUMER_FILE_SIZE];
  cp_consumer_file_format(position, text);
  cpaimon_status status;
  cp_buffer location = {0};
  CP_TRY_OR(done, locate(table, name, &location, error));
  const char *path = location.data;
  CP_TRY_OR(done,
            cp_io_put(table->io, path, CP_UPLOAD_REPLACE, cp_bytes_of_text(text), monitor, error));
  status = cp_io_sync(table->io, &(cp_new_files){&path, 1, table->branch_root}, monitor, error);

done:
  cp_buffer_destroy(&location);
  return CP_IN_CONTEXT(status, error, "saving consumer '%s'", name);
}

cpaimon_status cp_consumer_delete(cp_stored_table *table, const char *name,
                                  cpaimon_monitor *monitor, cpaimon_error *error) {
  cp_buffer location = {0};
  cpaimon_status status = locate(table, name, &location, error);
  if (status == CPAIMON_OK) status = cp_io_delete(table->io, location.data, monitor, error);
  cp_buffer_destroy(&location);
  return status;
}

static CP_STATUS needs_previous(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                bool *out, cpaimon_error *error) {
  cp_snapshot *snapshot;
  CP_TRY(cp_snapshot_find(table, id, monitor, &snapshot, error));
  *out = true; /* One that is yet to come may be of any kind. */
  if (snapshot == NULL) return CPAIMON_OK;
  cp_schema *schema;
  cpaimon_status status =
      cp_stored_table_schema(table, snapshot->schema_id, monitor, &schema, error);
  if (status == CPAIMON_OK) *out = cp_commit_may_remove_rows(snapshot, schema);
  cp_snapshot_release(snapshot);
  return status;
}

cpaimon_status cp_consumers_oldest_needed(cp_stored_table *table, const cp_names *expired,
                                          cpaimon_monitor *monitor, int64_t *out,
                                          cpaimon_error *error) {
  cpaimon_status status;
  cp_names names = {0};
  int64_t oldest = INT64_MAX;
  CP_TRY_OR(done,
            cp_folder_list(table, table->branch_root, CP_CONSUMER_FOLDER, monitor, &names, error));
  for (size_t i = 0; i < names.count; i++) {
    bool is_expired = false;
    for (size_t j = 0; j < expired->count; j++)
      is_expired |= strcmp(expired->items[j], names.items[i]) == 0;
    if (is_expired) continue;
    int64_t next_id;
    CP_TRY_OR(done, cp_consumer_find(table, names.items[i], monitor, &next_id, error));
    if (next_id != 0) oldest = CP_MIN(oldest, next_id);
  }
  bool keeps_previous = false;
  if (oldest > 1 && oldest < INT64_MAX) {
    CP_TRY_OR(done, needs_previous(table, oldest, monitor, &keeps_previous, error));
  }
  *out = oldest - keeps_previous;

done:
  cp_names_destroy(&names);
  return status;
}

cpaimon_status cp_consumers_expire(cp_stored_table *table, int64_t before_millis, bool is_dry_run,
                                   cpaimon_monitor *monitor, cp_names *names,
                                   cpaimon_error *error) {
  cpaimon_status status;
  cp_listing listing = {0};
  cp_buffer folder = {0};
  cp_buffer_format(&folder, "%s/" CP_CONSUMER_FOLDER, table->branch_root);
  CP_TRY_OR(done, cp_buffer_check(&folder, error));
  CP_TRY_OR(done, cp_io_list(table->io, folder.data, monitor, &listing, error));
  for (size_t i = 0; i < listing.count; i++) {
    const cp_file_status *file = &listing.items[i];
    bool is_old = file->modified_millis > 0 && file->modified_millis < before_millis;
    if (!is_old || file->is_directory || !cp_starts_with(file->name, FILE_PREFIX)) continue;
    const char *name = file->name + strlen(FILE_PREFIX);
    if (!is_dry_run) CP_TRY_OR(done, cp_consumer_delete(table, name, monitor, error));
    CP_TRY_OR(done, cp_names_add(names, name, error));
  }

done:
  cp_buffer_destroy(&folder);
  cp_listing_destroy(&listing);
  return status;
}

cpaimon_status cp_consumers_rewind(cp_stored_table *table, int64_t next_id,
                                   cpaimon_monitor *monitor, cpaimon_error *error) {
  cpaimon_status status;
  cp_names names = {0};
  CP_TRY_OR(done,
            cp_folder_list(table, table->branch_root, CP_CONSUMER_FOLDER, monitor, &names, error));
  for (size_t i = 0; i < names.count; i++) {
    cp_stream_position was;
    CP_TRY_OR(done, cp_consumer_load(table, names.items[i], monitor, &was, error));
    if (cp_stream_position_anchor_id(&was) < next_id) continue;
    cp_stream_position now = cp_stream_position_before(next_id);
    if (was.is_full && next_id > 1) { /* It has yet to get the whole state. */
      now = (cp_stream_position){next_id - 1, true, was.min_creation_millis};
    }
    CP_TRY_OR(done, cp_consumer_save(table, names.items[i], now, monitor, error));
    cp_monitor_warn(monitor,
                    "consumer '%s' has read changes that are now undone; it goes on from snapshot "
                    "%" PRId64,
                    names.items[i], now.snapshot_id);
  }

done:
  cp_names_destroy(&names);
  return status;
}
