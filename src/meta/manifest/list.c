/* Manifest lists. */
#include <stdlib.h>

#include "base/containers/array.h"
#include "base/limits.h"
#include "meta/manifest/file.h"

enum { FILES_AT_ONCE = 16 };

/* Far above any real count or size, and low enough that sums of them cannot overflow. */
static const int64_t MAX_CLAIM = INT64_C(1) << 36;

static bool is_plausible(int64_t claim) { return claim >= 0 && claim <= MAX_CLAIM; }

static CP_STATUS add_manifest(cp_manifest_list *list, cp_manifest manifest, cpaimon_error *error) {
  CP_TRY(cp_manifest_version_check(manifest.version, error));
  CP_TRY(cp_file_name_check(manifest.name, error));
  if (!is_plausible(manifest.size) || !is_plausible(manifest.added_files) ||
      !is_plausible(manifest.deleted_files)) {
    return cp_fail(error, CPAIMON_CORRUPT, "a manifest has an impossible size or count");
  }
  if (list->arena.total + list->count * sizeof manifest > CP_MAX_METADATA_BYTES) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "the list is past the metadata limit of %d bytes",
                   CP_MAX_METADATA_BYTES);
  }
  CP_TRY(cp_record_detach(cp_manifest_layout, &manifest, &list->arena, error));
  CP_TRY(CP_LIST_MAKE_ROOM(list, error));
  list->items[list->count++] = manifest;
  return CPAIMON_OK;
}

cpaimon_status cp_manifest_list_add(cp_manifest_list *list, const cp_manifest *manifests,
                                    size_t count, cpaimon_error *error) {
  for (size_t i = 0; i < count; i++) CP_TRY(add_manifest(list, manifests[i], error));
  return CPAIMON_OK;
}

static CP_STATUS add_manifests(cp_record_reader *reader, const cp_manifest_file *file,
                               cp_manifest_list *list, cpaimon_error *error) {
  cp_manifest manifest;
  cp_record_clear(cp_manifest_layout, &manifest);
  list->has_other_format |= file->has_other_format;
  CP_TRY(cp_record_reader_start(reader, file, error));
  for (;;) {
    bool found;
    CP_TRY(cp_record_reader_next(reader, &manifest, &found, error));
    if (!found) return CPAIMON_OK;
    CP_TRY(cp_manifest_file_add_error_context(file, add_manifest(list, manifest, error), error));
  }
}

/* Name number `i` is appended to `list[i * stride]`. */
static CP_STATUS read_together(cp_stored_table *table, const cp_manifest_name *names,
                               size_t name_count, cpaimon_monitor *monitor, cp_manifest_list *list,
                               size_t stride, cpaimon_error *error) {
  cp_manifest_file files[FILES_AT_ONCE] = {0};
  cp_manifest_list *lists[FILES_AT_ONCE];
  cp_record_reader reader = {0};
  size_t count = 0;
  cpaimon_status status = CPAIMON_OK;
  for (size_t i = 0; i < name_count; i++) {
    if (names[i].name == NULL) continue;
    lists[count] = &list[i * stride];
    cp_manifest_file *file = &files[count++];
    CP_TRY_OR(done,
              cp_manifest_file_open(table, names[i].name, names[i].size, monitor, file, error));
    CP_TRY_OR(done, cp_manifest_file_fetch(file, error));
  }
  for (size_t i = 0; i < count; i++) {
    CP_TRY_OR(done, cp_source_await(&files[i].source, monitor, error));
    CP_TRY_OR(done,
              cp_manifest_file_prepare(&files[i], cp_manifest_layout, i > 0 ? files : NULL, error));
    CP_TRY_OR(done, add_manifests(&reader, &files[i], lists[i], error));
  }
done:
  cp_block_reader_destroy(&reader.blocks);
  for (size_t i = 0; i < count; i++) cp_manifest_file_close(&files[i]);
  return status;
}

cpaimon_status cp_manifest_list_read(cp_stored_table *table, const cp_manifest_name *names,
                                     size_t name_count, cpaimon_monitor *monitor,
                                     cp_manifest_list *list, cpaimon_error *error) {
  for (size_t at = 0; at < name_count; at += FILES_AT_ONCE) {
    CP_TRY(read_together(table, names + at, CP_MIN(name_count - at, FILES_AT_ONCE), monitor, list,
                         0, error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_manifest_lists_read(cp_stored_table *table, const cp_manifest_name *names,
                                      size_t count, cpaimon_monitor *monitor,
                                      cp_manifest_list *lists, cpaimon_error *error) {
  for (size_t at = 0; at < count; at += FILES_AT_ONCE) {
    CP_TRY(read_together(table, names + at, CP_MIN(count - at, FILES_AT_ONCE), monitor, lists + at,
                         1, error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_manifest_list_read_state(cp_stored_table *table, const cp_snapshot *snapshot,
                                           cpaimon_monitor *monitor, cp_manifest_list *list,
                                           cpaimon_error *error) {
  const cp_manifest_name names[] = {snapshot->base_list, snapshot->delta_list};
  return cp_manifest_list_read(table, names, CP_COUNT_OF(names), monitor, list, error);
}

void cp_manifest_list_destroy(cp_manifest_list *list) {
  free(list->items);
  cp_arena_destroy(&list->arena);
  *list = (cp_manifest_list){0};
}

cp_manifest_totals cp_manifest_list_totals(const cp_manifest_list *list) {
  cp_manifest_totals totals = {0};
  for (size_t i = 0; i < list->count; i++) {
    totals.bytes += list->items[i].size;
    totals.added_files += list->items[i].added_files;
    totals.deleted_files += list->items[i].deleted_files;
  }
  return totals;
}
