#include "meta/manifest/file.h"

#include <stdlib.h>

#include "meta/manifest/transcode.h"

enum { MAGIC_BYTES = 8 };

cpaimon_status cp_manifest_file_add_error_context(const cp_manifest_file *file,
                                                  cpaimon_status status, cpaimon_error *error) {
  cp_source_note_outcome(file->source, status);
  if (status != CPAIMON_OK && status != CPAIMON_CANCELLED && error != NULL &&
      strstr(error->message, file->location) == NULL) {
    cp_error_prefix(error, "%s", file->location);
  }
  return status;
}

cpaimon_status cp_manifest_file_fail_damaged(const cp_manifest_file *file, cpaimon_error *error) {
  cp_source_note_outcome(file->source, CPAIMON_CORRUPT);
  return cp_fail(error, CPAIMON_CORRUPT, "%s: a block of records is damaged", file->location);
}

cpaimon_status cp_manifest_file_check_count(const cp_manifest_file *file, int64_t expected,
                                            int64_t entries, cpaimon_error *error) {
  if (entries == expected) return CPAIMON_OK;
  cp_source_note_outcome(file->source, CPAIMON_CORRUPT);
  return cp_fail(error, CPAIMON_CORRUPT, "%s: it has %lld entries, but its list says %lld",
                 file->location, (long long)entries, (long long)expected);
}

cpaimon_status cp_manifest_folder_locate(const cp_stored_table *table, cp_bytes name,
                                         cp_arena *arena, const char **out, cpaimon_error *error) {
  CP_TRY(cp_file_name_check(name, error));
  *out = CP_TRY_ALLOC(cp_arena_format(arena, "%s/manifest/%.*s", table->location, (int)name.size,
                                      (const char *)name.data),
                      error);
  return CPAIMON_OK;
}

cpaimon_status cp_manifest_file_open(cp_stored_table *table, const char *name, int64_t size,
                                     cpaimon_monitor *monitor, cp_manifest_file *file,
                                     cpaimon_error *error) {
  CP_TRY(cp_manifest_folder_locate(table, cp_bytes_of_text(name), &file->arena, &file->location,
                                   error));
  file->memory = table->runtime->memory;
  if (size > 0) {
    return cp_source_open(table->io, file->location, size, file->memory, monitor, &file->source,
                          error);
  }
  /* One request, where asking for the size first would take two. */
  uint8_t *data;
  size_t length;
  CP_TRY(cp_io_read_file(table->io, file->location, monitor, &data, &length, error));
  cpaimon_status status =
      cp_source_from_bytes(file->location, cp_bytes_of(data, length), &file->source, error);
  cp_free(data);
  return status;
}

cpaimon_status cp_manifest_file_fetch(cp_manifest_file *file, cpaimon_error *error) {
  if (!cp_source_is_remote(file->source)) return CPAIMON_OK;
  return cp_source_fetch(file->source, &(cp_byte_range){0, cp_source_size(file->source)}, 1, error);
}

cpaimon_status cp_manifest_file_fetch_blocks(cp_manifest_file *file, int64_t header_size,
                                             const cp_byte_ranges *blocks, cpaimon_error *error) {
  if (!cp_source_is_remote(file->source) || blocks->count == 0) return CPAIMON_OK;
  cp_byte_ranges wanted = {0};
  cpaimon_status status = cp_byte_ranges_add(&wanted, 0, cp_avro_header_reach(header_size), error);
  for (size_t i = 0; i < blocks->count && status == CPAIMON_OK; i++) {
    int64_t start = CP_MAX(blocks->items[i].offset - CP_AVRO_SYNC_SIZE, 0);
    status = cp_byte_ranges_add(&wanted, start, blocks->items[i].size + CP_AVRO_SYNC_SIZE, error);
  }
  if (status == CPAIMON_OK) {
    status = cp_source_fetch(file->source, wanted.items, wanted.count, error);
  }
  free(wanted.items);
  return status;
}

static CP_STATUS find_format(cp_manifest_file *file, const cp_format **out, cpaimon_error *error) {
  uint8_t *scratch = NULL;
  cp_bytes head;
  size_t size = (size_t)CP_MIN(cp_source_size(file->source), MAGIC_BYTES);
  cpaimon_status status = cp_source_read(file->source, 0, size, &scratch, &head, error);
  *out = NULL;
  if (status == CPAIMON_OK && !cp_avro_has_magic(head)) {
    *out = cp_format_for_content(head);
    if (*out == NULL) status = cp_fail(error, CPAIMON_CORRUPT, "not an Avro, ORC or Parquet file");
  }
  cp_free(scratch);
  return status;
}

static CP_STATUS prepare(cp_manifest_file *file, const cp_member *layout,
                         const cp_manifest_file *like, cpaimon_error *error) {
  const cp_format *other_format;
  const cp_avro_type *schema;
  CP_TRY(find_format(file, &other_format, error));
  file->has_other_format = other_format != NULL;
  if (other_format != NULL) {
    CP_TRY(cp_manifest_file_transcode(file, other_format, &schema, error));
  } else {
    CP_TRY(cp_avro_header_read(file->source, &file->arena, &file->header, error));
    if (like != NULL && cp_bytes_equal(like->header.schema_json, file->header.schema_json)) {
      file->decoder = like->decoder;
      return CPAIMON_OK;
    }
    CP_TRY(cp_avro_schema_parse(&file->arena, file->header.schema_json, &schema, error));
  }
  return cp_record_decoder_create(&file->arena, schema, layout, &file->decoder, error);
}

cpaimon_status cp_manifest_file_prepare(cp_manifest_file *file, const cp_member *layout,
                                        const cp_manifest_file *like, cpaimon_error *error) {
  return cp_manifest_file_add_error_context(file, prepare(file, layout, like, error), error);
}

void cp_manifest_file_close(cp_manifest_file *file) {
  cp_source_close(file->source);
  cp_arena_destroy(&file->arena);
  *file = (cp_manifest_file){0};
}
