/* One act of upkeep on a branch, such as an expiry: what its steps share, and what they report. */
#pragma once

#include "base/containers/interner.h"
#include "meta/service.h"
#include "meta/stored_table.h"
#include "table/write/retention.h"

typedef struct cp_upkeep_report {
  int64_t snapshot_id;
  int64_t snapshots;
  int64_t changelogs;
  int64_t bytes;
  cp_names tags;
  cp_names consumers;
  cp_names files;
  char kept_because[160]; /* May be empty. */
} cp_upkeep_report;

/* Set the members down to `is_after_commit`, which are borrowed, and zero the rest. One thread at a
 * time, and every call that takes it blocks. */
typedef struct cp_upkeep {
  cp_stored_table *table;
  const cp_schema *schema;
  const cp_config *config;
  cpaimon_monitor *monitor;
  bool is_dry_run;
  bool is_after_commit; /* It reads no more than it must. */

  int64_t now_millis;
  cp_retention retention;
  cp_arena arena;
  cp_upkeep_report report;
  bool has_settings;
  cp_names settings;
} cp_upkeep;

/* Touches no storage. Call cp_upkeep_end, even on failure. */
CP_STATUS cp_upkeep_begin(cp_upkeep *upkeep, cpaimon_error *error);
void cp_upkeep_end(cp_upkeep *upkeep);
void cp_upkeep_report_destroy(cp_upkeep_report *report);

/* Text that lasts as long as the upkeep. Returns from the caller when out of memory. */
#define CP_UPKEEP_TEXT(upkeep, error, ...) \
  CP_TRY_ALLOC(cp_arena_format(&(upkeep)->arena, __VA_ARGS__), error)

/* The `settings` of table/own_files.h, from every schema of the branch. */
CP_STATUS cp_upkeep_settings(cp_upkeep *upkeep, const cp_names **out, cpaimon_error *error);

/* Whether tags, branches and rollback go through a catalog's server. */
static inline bool cp_upkeep_is_by_server(const cp_upkeep *upkeep) {
  return upkeep->table->service != NULL && upkeep->table->service->methods->change_history != NULL;
}
CP_STATUS cp_upkeep_ask_server(cp_upkeep *upkeep, cp_history_change change, cpaimon_error *error);
/* Fails if `key`, an option that only Java can honour, is not NULL. */
CP_STATUS cp_upkeep_refuse_duty(const cp_upkeep *upkeep, const char *key, cpaimon_error *error);

/* Creates a file durably. CPAIMON_ALREADY_EXISTS if another has its name. */
CP_STATUS cp_upkeep_create(cp_upkeep *upkeep, const char *location, cp_bytes bytes,
                           cpaimon_error *error);
/* Creates or replaces one durably. */
CP_STATUS cp_upkeep_replace(cp_upkeep *upkeep, const char *location, cp_bytes bytes,
                            cpaimon_error *error);
/* Writes a hint of the branch, such as "snapshot/LATEST". An id of 0 deletes it. */
CP_STATUS cp_upkeep_hint(cp_upkeep *upkeep, const char *path, int64_t id, cpaimon_error *error);
/* Makes the next commit look at everything again. */
void cp_upkeep_forget_notes(cp_upkeep *upkeep);
