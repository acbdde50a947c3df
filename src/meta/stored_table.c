#include "meta/stored_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/platform/lock.h"
#include "base/platform/thread.h"
#include "meta/folders.h"
#include "meta/service.h"

enum { JUST_OPENED_NANOS = 1000000000 };

struct cp_loaded_schema {
  cp_schema *schema;
  struct cp_loaded_schema *next;
};

static bool is_main(const char *branch) {
  return branch == NULL || branch[0] == '\0' || strcmp(branch, "main") == 0;
}

bool cp_stored_table_is_branch(const cp_stored_table *table, const char *branch) {
  return table->branch == NULL ? is_main(branch)
                               : branch != NULL && strcmp(branch, table->branch) == 0;
}

static CP_STATUS parse_schema(const cp_small_file *file, int64_t id, cp_schema **out,
                              cpaimon_error *error) {
  cp_schema *schema;
  CP_TRY(cp_schema_parse(file->bytes, &schema, error));
  if (schema->id != id) {
    cp_schema_release(schema);
    return cp_fail(error, CPAIMON_CORRUPT, "its id differs from its name");
  }
  *out = schema;
  return CPAIMON_OK;
}

static CP_STATUS read_schema(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                             cp_schema **out, uint64_t *digest, cpaimon_error *error) {
  cp_small_file file = {0};
  cpaimon_status status = cp_small_file_read(table, monitor, &file, error,
                                             "%s/schema/schema-%" PRId64, table->branch_root, id);
  if (status == CPAIMON_OK) {
    status = file.exists ? parse_schema(&file, id, out, error)
                         : cp_fail(error, CPAIMON_NOT_FOUND,
                                   "table '%s' has no schema %" PRId64 ": %s is missing",
                                   table->name, id, file.location.data);
  }
  if (status == CPAIMON_OK) *digest = cp_small_file_digest(&file);
  return cp_small_file_finish(&file, status, error);
}

cpaimon_status cp_stored_table_read_schema(cp_stored_table *table, int64_t id,
                                           cpaimon_monitor *monitor, cp_schema **out,
                                           cpaimon_error *error) {
  return read_schema(table, id, monitor, out, &(uint64_t){0}, error);
}

/* Says what else the directory holds, where that is plain to see. */
static CP_STATUS fail_no_table(cp_stored_table *table, cpaimon_monitor *monitor,
                               cpaimon_error *error) {
  static const struct {
    const char *folder;
    const char *kind;
  } FOREIGN[] = {{"metadata", "an Iceberg"}, {"_versions", "a Lance"}, {"_delta_log", "a Delta"}};
  cp_listing listing = {0};
  CP_TRY(cp_io_list(table->io, table->location, monitor, &listing, error));
  const char *kind = NULL;
  for (size_t i = 0; i < listing.count; i++) {
    for (size_t j = 0; j < CP_COUNT_OF(FOREIGN); j++) {
      if (strcmp(listing.items[i].name, FOREIGN[j].folder) == 0) kind = FOREIGN[j].kind;
    }
  }
  cp_listing_destroy(&listing);
  if (kind != NULL) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "'%s' looks like %s table, not a Paimon table",
                   table->name, kind);
  }
  return cp_fail(error, CPAIMON_NOT_FOUND, "table '%s' does not exist (no schema in %s/schema)",
                 table->name, table->location);
}

static CP_STATUS fail_no_branch(cp_stored_table *table, cpaimon_monitor *monitor,
                                cpaimon_error *error) {
  cp_names branches = {0};
  cpaimon_status status = cp_stored_table_list_branches(table, monitor, &branches, error);
  for (size_t i = 0; i < branches.count && status == CPAIMON_OK; i++) {
    if (strcmp(branches.items[i], table->branch) != 0) continue;
    status = cp_fail(error, CPAIMON_NOT_FOUND,
                     "the branch '%s' of table '%s' has no schema: it was only partly created or "
                     "deleted, so do that again",
                     table->branch, table->name);
  }
  if (status == CPAIMON_OK) status = cp_names_add(&branches, "main", error);
  if (status == CPAIMON_OK) {
    status = cp_fail(error, CPAIMON_NOT_FOUND, "table '%s' has no branch '%s'", table->name,
                     table->branch);
    cp_names_explain(&branches, table->branch, "branches", error);
  }
  cp_names_destroy(&branches);
  return status;
}

cpaimon_status cp_stored_table_load_current_schema(cp_stored_table *table, cpaimon_monitor *monitor,
                                                   cp_schema **out, uint64_t *digest,
                                                   cpaimon_error *error) {
  *digest = 0;
  cpaimon_status status =
      CP_SERVICE_CALL(table->service, current_schema, table->branch, monitor, out, error);
  if (status == CPAIMON_NOT_FOUND && table->branch != NULL && table->schema == NULL)
    return fail_no_branch(table, monitor, error);
  if (status != CPAIMON_UNSUPPORTED) return status;

  cp_ids ids = {0};
  status = cp_folder_list_ids(table, CP_SCHEMA_FOLDER, monitor, &ids, error);
  if (status == CPAIMON_OK && ids.count > 0) {
    status = read_schema(table, ids.items[ids.count - 1], monitor, out, digest, error);
  } else if (status == CPAIMON_OK) {
    status = (table->branch != NULL ? fail_no_branch : fail_no_table)(table, monitor, error);
  }
  free(ids.items);
  return status;
}

/* Hold the lock. */
static cp_schema *find_schema(const cp_stored_table *table, int64_t id) {
  for (const struct cp_loaded_schema *at = table->schemas; at != NULL; at = at->next) {
    if (at->schema->id == id) return at->schema;
  }
  return NULL;
}

cpaimon_status cp_stored_table_schema(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                      cp_schema **out, cpaimon_error *error) {
  cp_schema *schema = table->schema;
  if (schema->id != id) {
    cp_lock(&table->lock);
    schema = find_schema(table, id);
    cp_unlock(&table->lock);
  }
  if (schema != NULL) {
    *out = schema;
    return CPAIMON_OK;
  }

  CP_TRY(cp_stored_table_read_schema(table, id, monitor, &schema, error));
  cp_lock(&table->lock);
  cp_schema *kept = find_schema(table, id); /* Another thread may have been faster. */
  struct cp_loaded_schema *added = kept == NULL ? malloc(sizeof *added) : NULL;
  if (added != NULL) {
    kept = CP_RETAIN(schema);
    *added = (struct cp_loaded_schema){kept, table->schemas};
    table->schemas = added;
  }
  cp_unlock(&table->lock);
  cp_schema_release(schema);
  if (kept == NULL) return cp_fail_no_memory(error);
  *out = kept;
  return CPAIMON_OK;
}

static bool was_just_opened(const cp_stored_table *table) {
  return cp_monotonic_nanos() - table->opened_nanos < JUST_OPENED_NANOS;
}

bool cp_stored_table_take_just_opened(cp_stored_table *table, const cpaimon_monitor *monitor) {
  cp_lock(&table->lock);
  uint64_t opener = table->opener;
  table->opener = 0;
  cp_unlock(&table->lock);
  return opener != 0 && opener == cp_monitor_serial(monitor) && was_just_opened(table);
}

int64_t cp_stored_table_take_latest_hint(cp_stored_table *table) {
  cp_lock(&table->lock);
  int64_t hint = table->latest_hint;
  table->latest_hint = 0;
  cp_unlock(&table->lock);
  return hint > 0 && was_just_opened(table) ? hint : 0;
}

/* A scan usually follows, and is spared a round trip. If the hint fails, the scan asks again. */
static CP_STATUS load_schema_and_hint(cp_stored_table *table, cpaimon_monitor *monitor,
                                      cpaimon_error *error) {
  cp_small_file hint = {0};
  bool has_asked =
      (table->service == NULL || table->service->methods->latest_snapshot == NULL) &&
      cp_location_is_remote(table->location) &&
      cp_small_file_fetch(table, monitor, &hint, NULL, "%s/" CP_SNAPSHOT_FOLDER "/LATEST",
                          table->branch_root) == CPAIMON_OK;
  cpaimon_status status = cp_stored_table_load_current_schema(table, monitor, &table->schema,
                                                              &table->newest_digest, error);
  if (status == CPAIMON_OK && has_asked && cp_small_file_await(&hint, NULL) == CPAIMON_OK) {
    table->latest_hint = cp_hint_parse(&hint);
  }
  return cp_small_file_finish(&hint, status, error);
}

static CP_STATUS name_table(cp_stored_table *table, const cp_stored_table_setup *setup,
                            cpaimon_error *error) {
  table->name = CP_TRY_ALLOC(cp_arena_text(&table->arena, setup->name), error);
  table->location = table->branch_root =
      CP_TRY_ALLOC(cp_arena_text(&table->arena, setup->location), error);
  table->identity = table->location;
  if (setup->service !=
      NULL) { /* A server grants access by name, and gives a new table a new id. */
    const char *id = setup->service->table_id != NULL ? setup->service->table_id : "";
    table->identity =
        CP_TRY_ALLOC(cp_arena_format(&table->arena, "%zu:%s %zu:%s %s", strlen(setup->name),
                                     setup->name, strlen(id), id, setup->location),
                     error);
  }
  if (is_main(setup->branch)) return CPAIMON_OK;

  CP_TRY(cp_name_check("branch", setup->branch, error));
  table->branch = CP_TRY_ALLOC(cp_arena_text(&table->arena, setup->branch), error);
  table->branch_root = CP_TRY_ALLOC(
      cp_arena_format(&table->arena, "%s/branch/branch-%s", table->location, setup->branch), error);
  return CPAIMON_OK;
}

/* Handles share cached file metadata only if they are of the same table. The name counts, besides
 * the location, because credentials and access rules go by name. A table that is dropped and made
 * again has another id at its server, or a schema file with another time. With neither to go by,
 * the handle's entries stay its own. */
static CP_STATUS join_file_cache(cp_stored_table *table, cp_cache *cache, cpaimon_error *error) {
  static _Atomic(uint64_t) last_private_scope;
  const char *id = table->service != NULL ? table->service->table_id : NULL;
  bool has_id = id != NULL && id[0] != '\0';
  bool is_identified = has_id || (table->newest_digest != 0 && table->schema->time_millis > 0);
  const char *scope =
      is_identified ? cp_arena_format(&table->arena, "%zu:%s %zu:%s %" PRId64 " %" PRIx64 " %s",
                                      strlen(table->name), table->name, strlen(table->branch_root),
                                      table->branch_root, table->schema->id, table->newest_digest,
                                      has_id ? id : "")
                    : cp_arena_format(&table->arena, "%" PRIu64, ++last_private_scope);
  table->file_cache = CP_TRY_ALLOC(scope != NULL ? cp_cache_share(cache, scope) : NULL, error);
  return CPAIMON_OK;
}

static CP_STATUS set_up(cp_stored_table *table, const cp_stored_table_setup *setup,
                        cpaimon_monitor *monitor, cpaimon_error *error) {
  table->runtime = CP_RETAIN(setup->runtime);
  table->io = cp_io_retain(setup->io);
  table->service = setup->service;
  if (table->service != NULL) cp_shared_retain(&table->service->shared);
  table->manifest_cache = setup->manifest_cache;
  if (table->manifest_cache != NULL) cp_shared_retain(table->manifest_cache);
  CP_TRY(name_table(table, setup, error));

  const cp_options *options = setup->catalog_options;
  CP_TRY(cp_options_set_all(&table->catalog_options, options->items, options->count, error));
  if (setup->schema != NULL) {
    table->schema = CP_RETAIN(setup->schema);
    return CPAIMON_OK;
  }
  CP_TRY(load_schema_and_hint(table, monitor, error));
  return setup->file_cache != NULL ? join_file_cache(table, setup->file_cache, error) : CPAIMON_OK;
}

cpaimon_status cp_stored_table_open(const cp_stored_table_setup *setup, cpaimon_monitor *monitor,
                                    cp_stored_table **out, cpaimon_error *error) {
  cp_stored_table *table = CP_TRY_ALLOC(calloc(1, sizeof *table), error);
  cpaimon_status status = set_up(table, setup, monitor, error);
  if (status != CPAIMON_OK) {
    cp_stored_table_release(table);
    return status;
  }
  table->newest = CP_RETAIN(table->schema);
  table->opener = cp_monitor_serial(monitor);
  table->opened_nanos = cp_monotonic_nanos();
  *out = table;
  return CPAIMON_OK;
}

void cp_stored_table_release(cp_stored_table *table) {
  if (table == NULL || !cp_refcount_release(&table->owners)) return;
  while (table->branches != NULL) {
    cp_stored_table *branch = table->branches;
    table->branches = branch->next_branch;
    cp_stored_table_release(branch);
  }
  while (table->schemas != NULL) {
    struct cp_loaded_schema *loaded = table->schemas;
    table->schemas = loaded->next;
    cp_schema_release(loaded->schema);
    free(loaded);
  }
  cp_snapshot_release(table->last_verified);
  cp_snapshot_release(table->recent);
  cp_schema_release(table->newest);
  cp_schema_release(table->schema);
  cp_cache_destroy(table->file_cache);
  cp_shared_release(table->manifest_cache);
  if (table->service != NULL) cp_shared_release(&table->service->shared);
  cp_io_release(table->io);
  cp_runtime_release(table->runtime);
  cp_options_destroy(&table->catalog_options);
  cp_arena_destroy(&table->arena);
  free(table);
}

/* Hold the lock. */
static cp_stored_table *find_branch(cp_stored_table *table, const char *branch) {
  if (cp_stored_table_is_branch(table, branch)) return table;
  cp_stored_table *found = table->branches;
  while (found != NULL && (found->is_forgotten || !cp_stored_table_is_branch(found, branch))) {
    found = found->next_branch;
  }
  return found;
}

void cp_stored_table_forget_branch(cp_stored_table *table, const char *branch) {
  cp_lock(&table->lock);
  cp_stored_table *found = find_branch(table, branch);
  if (found != NULL && found != table) found->is_forgotten = true;
  cp_unlock(&table->lock);
}

cpaimon_status cp_stored_table_open_branch(cp_stored_table *table, const char *branch,
                                           bool asks_server, cpaimon_monitor *monitor,
                                           cp_stored_table **out, cpaimon_error *error) {
  cp_stored_table_setup setup = {.runtime = table->runtime,
                                 .io = table->io,
                                 .service = asks_server ? table->service : NULL,
                                 .file_cache = table->file_cache,
                                 .manifest_cache = table->manifest_cache,
                                 .catalog_options = &table->catalog_options,
                                 .name = table->name,
                                 .location = table->location,
                                 .branch = branch};
  return cp_stored_table_open(&setup, monitor, out, error);
}

cpaimon_status cp_stored_table_branch(cp_stored_table *table, const char *branch,
                                      cpaimon_monitor *monitor, cp_stored_table **out,
                                      cpaimon_error *error) {
  cp_lock(&table->lock);
  cp_stored_table *found = find_branch(table, branch);
  cp_unlock(&table->lock);
  if (found == NULL) {
    cp_stored_table *opened;
    CP_TRY(cp_stored_table_open_branch(table, branch, true, monitor, &opened, error));
    cp_lock(&table->lock);
    found = find_branch(table, branch); /* Another thread may have been faster. */
    if (found == NULL) {
      opened->next_branch = table->branches;
      table->branches = found = CP_RETAIN(opened);
    }
    cp_unlock(&table->lock);
    cp_stored_table_release(opened);
  }
  *out = found;
  return CPAIMON_OK;
}

cpaimon_status cp_stored_table_list_branches(cp_stored_table *table, cpaimon_monitor *monitor,
                                             cp_names *out, cpaimon_error *error) {
  cpaimon_status status = CP_SERVICE_CALL(table->service, list_branches, monitor, out, error);
  cp_names_sort(out);
  if (status != CPAIMON_UNSUPPORTED) return status;
  cp_names_destroy(out);
  return cp_folder_list(table, table->location, "branch", monitor, out, error);
}
