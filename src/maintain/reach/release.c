#include "maintain/reach/release.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "commit/files.h"
#include "maintain/reach/walk.h"
#include "read/file/compacted_changelog.h"
#include "table/own_files.h"

/* Stands beside CP_RELEASES_ADDED and CP_RELEASES_DELETED: the manifest is read to find damage. */
enum { CHECKS = 16, KIND_BITS = CP_RELEASES_ADDED | CP_RELEASES_DELETED };

typedef struct release {
  cp_upkeep *upkeep;
  cp_file_places places;
  int64_t schema_id; /* Of `places`. */
  cp_candidates *out;
  cpaimon_error *missing;
  cp_buffer location;
  bool has_warned;

  cp_interner seen; /* Manifests and index manifests. */
  struct {
    unsigned *items; /* By number in `seen`, what has been taken from it. */
    size_t count;
    size_t capacity;
  } taken;
  /* The manifests to read for this window, and what to take from each. */
  struct {
    cp_manifest *items;
    size_t count;
    size_t capacity;
    unsigned *takes;
    size_t takes_capacity;
  } queue;
} release;

static CP_STATUS unless_missing(release *self, const cpaimon_error *failure, cpaimon_error *error) {
  if (failure->status != CPAIMON_NOT_FOUND) return cp_fail_from(error, failure);
  if (self->missing->status == CPAIMON_OK) *self->missing = *failure;
  return CPAIMON_OK;
}

static bool has_slash(cp_bytes name) { return memchr(name.data, '/', name.size) != NULL; }

static CP_STATUS add_metadata(release *self, const char *folder, cp_bytes name, int64_t size,
                              cpaimon_error *error) {
  if (name.size == 0 || has_slash(name) || cp_candidates_find(self->out, name, &(size_t){0}))
    return CPAIMON_OK;
  cp_buffer_truncate(&self->location, 0);
  cp_buffer_format(&self->location, "%s/%s/%.*s", self->upkeep->table->location, folder,
                   (int)name.size, (const char *)name.data);
  CP_TRY(cp_buffer_check(&self->location, error));
  return cp_candidates_add(self->out, self->location.data, size, false, error);
}

/* A manifest may point anywhere, as at files that were only imported. */
static CP_STATUS is_deletable(release *self, cp_bytes name, bool is_external, bool *out,
                              cpaimon_error *error) {
  cp_upkeep *upkeep = self->upkeep;
  *out = !has_slash(name);
  if (!is_external) return CPAIMON_OK;
  const cp_names *settings;
  CP_TRY(cp_upkeep_settings(upkeep, &settings, error));
  cp_arena scratch = {0};
  *out = cp_is_own_external_file(settings, &scratch, self->location.data);
  cp_arena_destroy(&scratch);
  if (!*out && !self->has_warned && !upkeep->is_after_commit) {
    cp_monitor_warn(upkeep->monitor,
                    "files outside the table's folders are never deleted, such as %s",
                    self->location.data);
    self->has_warned = true;
  }
  return CPAIMON_OK;
}

/* A table that was replaced may have had other partition keys. Another branch's schema may be
 * unknown here; a wrong guess then only leaves an orphan. */
static CP_STATUS use_schema(release *self, int64_t id, cpaimon_error *error) {
  if (id == self->schema_id) return CPAIMON_OK;
  cp_schema *schema;
  cpaimon_status status =
      cp_stored_table_schema(self->upkeep->table, id, self->upkeep->monitor, &schema, error);
  if (status != CPAIMON_NOT_FOUND) CP_TRY(status);
  self->places.partition_type =
      (status == CPAIMON_OK ? schema : self->upkeep->schema)->partition_type;
  self->schema_id = id;
  return CPAIMON_OK;
}

static CP_STATUS add_data_file(release *self, const cp_manifest_entry *entry,
                               cpaimon_error *error) {
  cp_buffer *location = &self->location;
  bool deletes;
  cp_buffer_truncate(location, 0);
  CP_TRY(use_schema(self, entry->schema_id, error));
  CP_TRY(cp_data_file_locate(&self->places, entry, location, error));
  CP_TRY(is_deletable(self, entry->name, entry->external_path.size > 0, &deletes, error));
  if (!deletes) return CPAIMON_OK;
  self->out->has_data_files = true;
  if (cp_is_compacted_changelog(location->data)) {
    const char *whole;
    CP_TRY(cp_locate_compacted_changelog(location->data, &self->upkeep->arena, &whole,
                                         &(cp_byte_range){0}, error));
    return cp_candidates_add(self->out, whole, -1, false, error);
  }
  CP_TRY(cp_candidates_add(self->out, location->data, entry->size, false, error));
  size_t folder_size = (size_t)(strrchr(location->data, '/') + 1 - location->data);
  cp_encoded_list extra_files = entry->extra_files;
  for (cp_bytes name; cp_encoded_list_next_text(&extra_files, &name);) {
    if (has_slash(name)) continue;
    cp_buffer_truncate(location, folder_size);
    cp_buffer_append(location, name.data, name.size);
    CP_TRY(cp_buffer_check(location, error));
    CP_TRY(cp_candidates_add(self->out, location->data, -1, false, error));
  }
  return CPAIMON_OK;
}

/* Without `takes`, it takes the live files. */
static CP_STATUS read_entries(release *self, const cp_manifest *manifests, const unsigned *takes,
                              size_t count, cpaimon_error *error) {
  cp_entry_reader *reader;
  CP_TRY(cp_entry_reader_open(self->upkeep->table, manifests, count,
                              takes != NULL ? CP_EVERY_ENTRY : CP_LIVE_ENTRIES,
                              self->upkeep->monitor, &reader, error));
  cpaimon_status status;
  for (;;) {
    const cp_manifest_entry *entry;
    CP_TRY_OR(done, cp_entry_reader_next(reader, &entry, error));
    if (entry == NULL) break;
    unsigned kind = entry->kind == CP_ENTRY_ADD ? CP_RELEASES_ADDED : CP_RELEASES_DELETED;
    if (takes == NULL || (takes[cp_entry_reader_position(reader)] & kind) != 0) {
      CP_TRY_OR(done, add_data_file(self, entry, error));
    }
  }
done:
  cp_entry_reader_close(reader);
  return status;
}

static CP_STATUS read_queue(release *self, cpaimon_error *error) {
  cpaimon_error failure;
  size_t count = self->queue.count;
  self->queue.count = 0;
  if (count == 0 ||
      read_entries(self, self->queue.items, self->queue.takes, count, &failure) == CPAIMON_OK) {
    return CPAIMON_OK;
  }
  CP_TRY(unless_missing(self, &failure, error));
  for (size_t i = 0; i < count; i++) {
    if (read_entries(self, &self->queue.items[i], &self->queue.takes[i], 1, &failure) !=
        CPAIMON_OK) {
      CP_TRY(unless_missing(self, &failure, error));
    }
  }
  return CPAIMON_OK;
}

/* Takes out of `*takes` what has been taken from the file before. */
static CP_STATUS claim(release *self, cp_bytes name, unsigned *takes, cpaimon_error *error) {
  size_t number;
  CP_TRY(CP_LIST_MAKE_ROOM(&self->taken, error));
  CP_TRY(cp_interner_add(&self->seen, name, &number, error));
  if (number == self->taken.count) self->taken.items[self->taken.count++] = 0;
  *takes &= ~self->taken.items[number];
  if (*takes != 0) self->taken.items[number] |= *takes | CHECKS;
  return CPAIMON_OK;
}

static CP_STATUS enqueue(release *self, const cp_manifest *manifest, unsigned takes,
                         cpaimon_error *error) {
  if (manifest->added_files == 0) takes &= ~(unsigned)CP_RELEASES_ADDED;
  if (manifest->deleted_files == 0) takes &= ~(unsigned)CP_RELEASES_DELETED;
  if (!self->upkeep->is_after_commit) takes |= CHECKS;
  CP_TRY(claim(self, manifest->name, &takes, error));
  if (takes == 0) return CPAIMON_OK;
  CP_TRY(CP_LIST_MAKE_ROOM(&self->queue, error));
  CP_TRY(cp_array_reserve(&self->queue.takes, &self->queue.takes_capacity, self->queue.count + 1,
                          sizeof takes, error));
  self->queue.takes[self->queue.count] = takes;
  self->queue.items[self->queue.count++] = *manifest;
  return CPAIMON_OK;
}

static CP_STATUS add_list(release *self, const cp_root *root, int which,
                          const cp_manifest_list *list, cpaimon_error *error) {
  const unsigned takes[] = {[CP_DELTA_LIST] = root->releases & KIND_BITS,
                            [CP_CHANGELOG_LIST] = CP_RELEASES_ADDED};
  cp_manifest_name name = root->lists[which];
  CP_TRY(add_metadata(self, "manifest", cp_bytes_of_text(name.name), name.size, error));
  for (size_t i = 0; i < list->count; i++) {
    const cp_manifest *manifest = &list->items[i];
    CP_TRY(add_metadata(self, "manifest", manifest->name, manifest->size, error));
    cp_encoded_list extra_files = manifest->extra_files;
    for (cp_bytes extra; cp_encoded_list_next_text(&extra_files, &extra);) {
      CP_TRY(cp_file_name_check(extra, error));
      CP_TRY(add_metadata(self, "manifest", extra, -1, error));
    }
    CP_TRY(enqueue(self, manifest, takes[which], error));
  }
  return CPAIMON_OK;
}

static CP_STATUS add_indexes(release *self, const cp_manifest_name *name, cpaimon_error *error) {
  unsigned takes = CHECKS;
  CP_TRY(claim(self, cp_bytes_of_text(name->name), &takes, error));
  if (takes == 0) return CPAIMON_OK;
  cpaimon_status status;
  cp_index_manifest indexes = {0};
  CP_TRY_OR(done, cp_index_manifest_read(self->upkeep->table, name, self->upkeep->monitor, &indexes,
                                         error));
  for (size_t i = 0; i < indexes.count; i++) {
    const cp_index_entry *entry = &indexes.items[i];
    if (cp_candidates_find(self->out, entry->name, &(size_t){0})) continue;
    bool deletes;
    cp_buffer_truncate(&self->location, 0);
    CP_TRY_OR(done, cp_index_file_locate(&self->places, entry, &self->location, error));
    CP_TRY_OR(done,
              is_deletable(self, entry->name, entry->external_path.size > 0, &deletes, error));
    if (deletes)
      CP_TRY_OR(done, cp_candidates_add(self->out, self->location.data, entry->size, false, error));
  }
done:
  cp_index_manifest_destroy(&indexes);
  return status;
}

static CP_STATUS add_live_files(release *self, cp_manifest_list lists[CP_LIST_COUNT],
                                cpaimon_error *error) {
  cp_manifest_list state = {0};
  cpaimon_status status = CPAIMON_OK;
  for (int i = CP_BASE_LIST; i <= CP_DELTA_LIST && status == CPAIMON_OK; i++) {
    status = cp_manifest_list_add(&state, lists[i].items, lists[i].count, error);
  }
  if (status == CPAIMON_OK) status = read_entries(self, state.items, NULL, state.count, error);
  cp_manifest_list_destroy(&state);
  return status;
}

static CP_STATUS add_root(release *self, const cp_root *root, cp_manifest_list lists[CP_LIST_COUNT],
                          cpaimon_error *error) {
  bool takes_metadata = (root->releases & CP_RELEASES_ONLY_DATA) == 0;
  for (int i = 0; i < CP_LIST_COUNT && takes_metadata; i++) {
    if (cp_root_keeps_list(root, i)) CP_TRY(add_list(self, root, i, &lists[i], error));
  }
  if (!cp_root_keeps_rows(root)) return CPAIMON_OK;
  cpaimon_error failure;
  if ((root->releases & CP_RELEASES_LIVE) != 0 &&
      add_live_files(self, lists, &failure) != CPAIMON_OK) {
    CP_TRY(unless_missing(self, &failure, error));
  }
  const char *indexes = root->index_manifest.name;
  if (indexes != NULL) CP_TRY(use_schema(self, root->schema_id, error));
  if (indexes != NULL && add_indexes(self, &root->index_manifest, &failure) != CPAIMON_OK) {
    CP_TRY(unless_missing(self, &failure, error));
  }
  if (!takes_metadata) return CPAIMON_OK;
  if (indexes != NULL) CP_TRY(add_metadata(self, "manifest", cp_bytes_of_text(indexes), -1, error));
  if (root->statistics == NULL) return CPAIMON_OK;
  return add_metadata(self, "statistics", cp_bytes_of_text(root->statistics), -1, error);
}

static CP_STATUS visit(void *context, cp_root_window *window, cpaimon_error *error) {
  release *self = context;
  if (window->missing.status != CPAIMON_OK) CP_TRY(unless_missing(self, &window->missing, error));
  for (size_t i = 0; i < window->count; i++)
    CP_TRY(add_root(self, &window->roots[i], window->lists[i], error));
  return read_queue(self, error);
}

cpaimon_status cp_roots_release(cp_upkeep *upkeep, cp_root *roots, size_t count, cp_candidates *out,
                                cpaimon_error *missing, cpaimon_error *error) {
  release self = {upkeep,
                  {upkeep->table, upkeep->schema->partition_type, upkeep->config},
                  upkeep->schema->id,
                  out,
                  missing};
  cpaimon_status status = cp_roots_walk(upkeep, roots, count, visit, &self, error);
  cp_buffer_destroy(&self.location);
  cp_interner_destroy(&self.seen);
  free(self.taken.items);
  free(self.queue.items);
  free(self.queue.takes);
  return status;
}
