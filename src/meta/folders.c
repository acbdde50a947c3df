#include "meta/folders.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/containers/array.h"
#include "base/containers/interner.h"

static CP_STATUS ask(const cp_stored_table *table, cpaimon_monitor *monitor, cp_small_file *file,
                     cpaimon_error *error) {
  CP_TRY(cp_buffer_check(&file->location, error));
  return cp_source_open_whole(table->io, file->location.data, monitor, &file->source, error);
}

cpaimon_status cp_small_file_fetch(const cp_stored_table *table, cpaimon_monitor *monitor,
                                   cp_small_file *out, cpaimon_error *error, const char *format,
                                   ...) {
  va_list arguments;
  va_start(arguments, format);
  cp_buffer_vformat(&out->location, format, arguments);
  va_end(arguments);
  return ask(table, monitor, out, error);
}

cpaimon_status cp_small_file_await(cp_small_file *file, cpaimon_error *error) {
  cpaimon_error failure;
  cpaimon_status status = cp_source_read_whole(file->source, &file->bytes, &failure);
  file->exists = status == CPAIMON_OK;
  if (!file->exists) file->bytes = (cp_bytes){0};
  return file->exists || status == CPAIMON_NOT_FOUND ? CPAIMON_OK : cp_fail_from(error, &failure);
}

cpaimon_status cp_small_file_read(const cp_stored_table *table, cpaimon_monitor *monitor,
                                  cp_small_file *out, cpaimon_error *error, const char *format,
                                  ...) {
  va_list arguments;
  va_start(arguments, format);
  cp_buffer_vformat(&out->location, format, arguments);
  va_end(arguments);
  CP_TRY(ask(table, monitor, out, error));
  return cp_small_file_await(out, error);
}

uint64_t cp_small_file_digest(const cp_small_file *file) { return cp_hash_bytes(file->bytes) | 1; }

void cp_small_file_destroy(cp_small_file *file) {
  cp_source_close(file->source);
  cp_buffer_destroy(&file->location);
  *file = (cp_small_file){0};
}

cpaimon_status cp_small_file_finish(cp_small_file *file, cpaimon_status status,
                                    cpaimon_error *error) {
  if (status != CPAIMON_OK && file->exists) cp_error_prefix(error, "%s", file->location.data);
  cp_small_file_destroy(file);
  return status;
}

int64_t cp_hint_parse(const cp_small_file *file) {
  cp_bytes digits = file->bytes;
  while (digits.size > 0 && digits.data[digits.size - 1] <= ' ') digits.size--;
  int64_t id;
  return cp_parse_int64(digits, &id) && id >= 0 && id <= CP_MAX_SNAPSHOT_ID ? id : 0;
}

cpaimon_status cp_folder_list(const cp_stored_table *table, const char *root, const char *folder,
                              cpaimon_monitor *monitor, cp_names *out, cpaimon_error *error) {
  cpaimon_status status;
  cp_buffer directory = {0};
  cp_listing listing = {0};
  cp_buffer_format(&directory, "%s/%s", root, folder);
  CP_TRY_OR(done, cp_buffer_check(&directory, error));
  CP_TRY_OR(done, cp_io_list(table->io, directory.data, monitor, &listing, error));
  size_t prefix = strlen(folder);
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.items[i].name;
    if (!cp_starts_with(name, folder) || name[prefix] != '-') continue;
    if (listing.items[i].is_directory && strcmp(name, CP_TAG_MARK_FOLDER) == 0) continue;
    CP_TRY_OR(done, cp_names_add(out, name + prefix + 1, error));
  }
  cp_names_sort(out);

done:
  cp_listing_destroy(&listing);
  cp_buffer_destroy(&directory);
  return status;
}

static int compare_ids(const void *a, const void *b) {
  int64_t left = *(const int64_t *)a;
  int64_t right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

cpaimon_status cp_folder_list_ids(const cp_stored_table *table, const char *folder,
                                  cpaimon_monitor *monitor, cp_ids *out, cpaimon_error *error) {
  cpaimon_status status;
  cp_names names = {0};
  CP_TRY_OR(done, cp_folder_list(table, table->branch_root, folder, monitor, &names, error));
  for (size_t i = 0; i < names.count; i++) {
    int64_t id;
    if (!cp_parse_int64(cp_bytes_of_text(names.items[i]), &id)) continue;
    if (id < 0 || id > CP_MAX_SNAPSHOT_ID) continue;
    CP_TRY_OR(done, CP_LIST_MAKE_ROOM(out, error));
    out->items[out->count++] = id;
  }
  if (out->count > 0) qsort(out->items, out->count, sizeof *out->items, compare_ids);

done:
  cp_names_destroy(&names);
  return status;
}
