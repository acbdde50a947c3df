#include "maintain/upkeep.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/platform/clock.h"
#include "io/write.h"
#include "meta/folders.h"
#include "table/own_files.h"

cpaimon_status cp_upkeep_begin(cp_upkeep *upkeep, cpaimon_error *error) {
  upkeep->now_millis = cp_now_millis();
  CP_TRY(cp_raw_option_check(&upkeep->config->type.raw, error));
  return cp_retention_parse(upkeep->config, &upkeep->retention, error);
}

void cp_upkeep_report_destroy(cp_upkeep_report *report) {
  cp_names_destroy(&report->tags);
  cp_names_destroy(&report->consumers);
  cp_names_destroy(&report->files);
}

void cp_upkeep_end(cp_upkeep *upkeep) {
  cp_upkeep_report_destroy(&upkeep->report);
  cp_names_destroy(&upkeep->settings);
  cp_arena_destroy(&upkeep->arena);
}

cpaimon_status cp_upkeep_settings(cp_upkeep *upkeep, const cp_names **out, cpaimon_error *error) {
  *out = &upkeep->settings;
  if (upkeep->has_settings) return CPAIMON_OK;
  cpaimon_status status;
  cp_ids ids = {0};
  CP_TRY_OR(done, cp_naming_settings_add(&upkeep->settings, upkeep->config->options, error));
  CP_TRY_OR(done,
            cp_folder_list_ids(upkeep->table, CP_SCHEMA_FOLDER, upkeep->monitor, &ids, error));
  for (size_t i = 0; i < ids.count; i++) {
    cp_schema *schema;
    CP_TRY_OR(done,
              cp_stored_table_schema(upkeep->table, ids.items[i], upkeep->monitor, &schema, error));
    CP_TRY_OR(done, cp_naming_settings_add(&upkeep->settings, &schema->options, error));
  }
  cp_names_sort(&upkeep->settings);
  upkeep->has_settings = true;
done:
  free(ids.items);
  return status;
}

cpaimon_status cp_upkeep_ask_server(cp_upkeep *upkeep, cp_history_change change,
                                    cpaimon_error *error) {
  cp_stored_table *table = upkeep->table;
  return table->service->methods->change_history(table->service, table->branch, &change,
                                                 upkeep->monitor, error);
}

cpaimon_status cp_upkeep_refuse_duty(const cp_upkeep *upkeep, const char *key,
                                     cpaimon_error *error) {
  if (key == NULL || cp_upkeep_is_by_server(upkeep)) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_UNSUPPORTED,
                 "table '%s' has the option '%s', which asks for work that only Java Paimon can do "
                 "with this change",
                 upkeep->table->name, key);
}

cpaimon_status cp_upkeep_create(cp_upkeep *upkeep, const char *location, cp_bytes bytes,
                                cpaimon_error *error) {
  cp_put_outcome outcome;
  CP_TRY(cp_io_put_if_absent(upkeep->table->io, location, bytes, NULL, upkeep->monitor, &outcome,
                             error));
  if (outcome == CP_PUT_CREATED) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_ALREADY_EXISTS, "%s already exists", location);
}

cpaimon_status cp_upkeep_replace(cp_upkeep *upkeep, const char *location, cp_bytes bytes,
                                 cpaimon_error *error) {
  cp_stored_table *table = upkeep->table;
  CP_TRY(cp_io_put(table->io, location, CP_UPLOAD_REPLACE, bytes, upkeep->monitor, error));
  return cp_io_sync(table->io, &(cp_new_files){&location, 1, table->location}, upkeep->monitor,
                    error);
}

cpaimon_status cp_upkeep_hint(cp_upkeep *upkeep, const char *path, int64_t id,
                              cpaimon_error *error) {
  cp_io *io = upkeep->table->io;
  const char *location = CP_UPKEEP_TEXT(upkeep, error, "%s/%s", upkeep->table->branch_root, path);
  if (id == 0) return cp_io_delete(io, location, upkeep->monitor, error);
  cp_bytes text = cp_bytes_of_text(CP_UPKEEP_TEXT(upkeep, error, "%" PRId64, id));
  if (!upkeep->is_after_commit) return cp_upkeep_replace(upkeep, location, text, error);
  return cp_io_put(io, location, CP_UPLOAD_REPLACE, text, upkeep->monitor, error);
}

void cp_upkeep_forget_notes(cp_upkeep *upkeep) {
  cp_lock(&upkeep->table->lock);
  upkeep->table->upkeep = (cp_upkeep_notes){0};
  upkeep->table->latest_hint = 0;
  cp_unlock(&upkeep->table->lock);
}
