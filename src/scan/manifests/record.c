/* After the members come the size of the identity; the identity, which is the name and any extras;
 * the other numbers; the keys; any written columns, and their sequence numbers; and any statistics.
 */
#include "scan/manifests/record.h"

#include "base/containers/interner.h"
#include "base/varint.h"

enum { MOST_VARINTS = 18, IDENTITY_SIZE_BYTES = sizeof(uint32_t) };

/* CP_ABSENT wraps round to 0, which takes one byte. */
static inline uint8_t *put_number(uint8_t *at, int64_t number) {
  return cp_varint_put(at, cp_zigzag(number) + 1);
}

static inline int64_t get_number(const uint8_t **at) { return cp_unzigzag(cp_varint_get(at) - 1); }

/* As Avro does, so that a series of them can be read as a list. */
static inline uint8_t *put_bytes(uint8_t *at, cp_bytes bytes) {
  at = cp_varint_put(at, 2 * bytes.size);
  cp_copy(at, bytes.data, bytes.size);
  return at + bytes.size;
}

static inline cp_bytes get_bytes(const uint8_t **at) {
  size_t size = cp_varint_get(at) / 2;
  *at += size;
  return cp_bytes_of(*at - size, size);
}

static bool has_extra_files(const cp_manifest_entry *entry) {
  return entry->extra_files.bytes.size > 1;
}

static size_t identity_bound(const cp_manifest_entry *entry) {
  return sizeof(cp_file_record) + MOST_VARINTS * CP_MAX_VARINT_SIZE + entry->name.size +
         entry->embedded_index.size + entry->external_path.size + 2 * entry->extra_files.bytes.size;
}

/* Writers may encode one list in different ways, so the extra files are written anew. */
static uint8_t *put_extras(uint8_t *at, const cp_manifest_entry *entry) {
  at = put_bytes(put_bytes(at, entry->embedded_index), entry->external_path);
  cp_encoded_list extra_files = entry->extra_files;
  for (cp_bytes name; cp_encoded_list_next_text(&extra_files, &name);) {
    at = put_bytes(cp_varint_put(at, cp_zigzag(1)), name);
  }
  return cp_varint_put(at, 0);
}

static uint8_t *begin_record(cp_file_record *record, const cp_manifest_entry *entry) {
  *record = (cp_file_record){.size = entry->size,
                             .min_sequence = entry->min_sequence,
                             .schema_id = (int32_t)entry->schema_id,
                             .level = (int16_t)entry->level};
  uint8_t *start = record->packed + IDENTITY_SIZE_BYTES;
  uint8_t *at = put_bytes(start, entry->name);
  record->identity_hash = (uint32_t)cp_hash_bytes(entry->name) + (uint32_t)entry->level;
  if (entry->external_path.size > 0 || entry->embedded_index.size > 0 || has_extra_files(entry)) {
    record->flags = CP_RECORD_HAS_EXTRAS | (entry->external_path.size > 0) * CP_RECORD_IS_EXTERNAL;
    at = put_extras(at, entry);
    record->identity_hash ^= (uint32_t)cp_hash_bytes(cp_bytes_of(start, (size_t)(at - start)));
  }
  memcpy(record->packed, &(uint32_t){(uint32_t)(at - start)}, IDENTITY_SIZE_BYTES);
  return at;
}

static cp_bytes identity_of(const cp_file_record *record) {
  return cp_bytes_of(record->packed + IDENTITY_SIZE_BYTES, cp_load_u32le(record->packed));
}

/* An entry lies in one block, whose size limit keeps the length within 32 bits. */
static const cp_file_record *end_record(cp_slab *slab, cp_file_record *record, const uint8_t *end) {
  record->length = ((uint32_t)(end - (uint8_t *)record) + 7) & ~7U;
  cp_slab_commit(slab, record->length);
  return record;
}

const cp_file_record *cp_file_record_pack_delete(cp_slab *slab, const cp_manifest_entry *entry) {
  cp_file_record *record = cp_slab_reserve(slab, identity_bound(entry));
  if (record == NULL) return NULL;
  uint8_t *end = begin_record(record, entry);
  record->flags |= CP_RECORD_IS_DELETE;
  return end_record(slab, record, end);
}

const cp_file_record *cp_file_record_pack(cp_slab *slab, const cp_manifest_entry *entry,
                                          cp_stats_models *models) {
  size_t bound = identity_bound(entry) + entry->min_key.size + entry->max_key.size +
                 entry->written_columns.bytes.size + entry->written_column_sequences.bytes.size;
  if (models != NULL) bound += cp_packed_stats_bound(entry);
  cp_file_record *record = cp_slab_reserve(slab, bound);
  if (record == NULL) return NULL;

  uint8_t *at = begin_record(record, entry);
  if (entry->delete_rows != 0) record->flags |= CP_RECORD_MAY_RETRACT;
  at = put_number(at, entry->rows);
  at = put_number(at, entry->delete_rows);
  at = put_number(at, entry->max_sequence);
  at = put_number(at, entry->creation_millis);
  at = put_number(at, entry->total_buckets);
  at = put_number(at, entry->source);
  at = put_number(at, entry->first_row_id);
  at = put_bytes(put_bytes(at, entry->min_key), entry->max_key);
  if (!cp_encoded_list_is_null(&entry->written_columns)) {
    record->flags |= CP_RECORD_NAMES_COLUMNS;
    at = put_bytes(at, entry->written_columns.bytes);
    *at++ = (uint8_t)entry->written_columns.null_branch;
  }
  if (entry->written_column_sequences.bytes.size > 0) {
    record->flags |= CP_RECORD_DATES_COLUMNS;
    at = put_bytes(at, entry->written_column_sequences.bytes);
    *at++ = (uint8_t)entry->written_column_sequences.null_branch;
  }
  if (models != NULL && (at = cp_stats_pack(models, entry, at)) == NULL) return NULL;
  return end_record(slab, record, at);
}

cp_file_record *cp_file_record_copy(cp_slab *slab, const cp_file_record *record) {
  void *copy = cp_slab_array(slab, 1, record->length);
  return copy == NULL ? NULL : memcpy(copy, record, record->length);
}

const uint8_t *cp_file_record_unpack(const cp_file_record *record, cp_manifest_entry *out) {
  cp_bytes identity = identity_of(record);
  const uint8_t *at = identity.data, *identity_end = at + identity.size;
  out->version = CP_ABSENT;
  out->kind = CP_ENTRY_ADD;
  out->size = record->size;
  out->min_sequence = record->min_sequence;
  out->schema_id = record->schema_id;
  out->level = record->level;
  out->name = get_bytes(&at);
  out->embedded_index = out->external_path = (cp_bytes){0};
  out->extra_files = out->written_columns = out->written_column_sequences = (cp_encoded_list){0};
  if (record->flags & CP_RECORD_HAS_EXTRAS) {
    out->embedded_index = get_bytes(&at);
    out->external_path = get_bytes(&at);
    out->extra_files = (cp_encoded_list){cp_bytes_of(at, (size_t)(identity_end - at)), 0, -1};
  }
  at = identity_end;
  out->rows = get_number(&at);
  out->delete_rows = get_number(&at);
  out->max_sequence = get_number(&at);
  out->creation_millis = get_number(&at);
  out->total_buckets = get_number(&at);
  out->source = get_number(&at);
  out->first_row_id = get_number(&at);
  out->min_key = get_bytes(&at);
  out->max_key = get_bytes(&at);
  if (record->flags & CP_RECORD_NAMES_COLUMNS) {
    out->written_columns.bytes = get_bytes(&at);
    out->written_columns.null_branch = (int8_t)*at++;
  }
  if (record->flags & CP_RECORD_DATES_COLUMNS) {
    out->written_column_sequences.bytes = get_bytes(&at);
    out->written_column_sequences.null_branch = (int8_t)*at++;
  }
  return at;
}

cp_bytes cp_file_record_name(const cp_file_record *record) {
  const uint8_t *at = identity_of(record).data;
  return get_bytes(&at);
}

static cp_file_origin origin_of(int64_t source) {
  if (source == 0) return CP_ORIGIN_APPEND;
  return source == 1 ? CP_ORIGIN_COMPACT : CP_ORIGIN_UNKNOWN;
}

cp_data_file cp_file_record_view(const cp_file_record *record) {
  cp_manifest_entry entry;
  cp_file_record_unpack(record, &entry);
  cp_data_file file = {.name = entry.name,
                       .external_path = entry.external_path,
                       .size = entry.size,
                       .rows = entry.rows,
                       .delete_rows = CP_MAX(entry.delete_rows, -1),
                       .schema_id = entry.schema_id,
                       .level = (int32_t)entry.level,
                       .origin = origin_of(entry.source),
                       .min_key = entry.min_key,
                       .max_key = entry.max_key,
                       .min_sequence = entry.min_sequence,
                       .max_sequence = entry.max_sequence,
                       .creation_millis = entry.creation_millis,
                       .embedded_index = entry.embedded_index,
                       .first_row_id = CP_MAX(entry.first_row_id, -1)};
  if (has_extra_files(&entry)) {
    cp_encoded_list_find_suffix(entry.extra_files, ".index", &file.index_file);
  }
  return file;
}

bool cp_file_record_is_same(const cp_file_record *a, const cp_file_record *b) {
  return a->identity_hash == b->identity_hash && a->level == b->level &&
         cp_bytes_equal(identity_of(a), identity_of(b));
}

int cp_file_record_compare(const cp_file_record *a, const cp_file_record *b) {
  if (a->min_sequence != b->min_sequence) return a->min_sequence < b->min_sequence ? -1 : 1;
  cp_manifest_entry first, second;
  cp_file_record_unpack(a, &first);
  cp_file_record_unpack(b, &second);
  if (first.creation_millis != second.creation_millis) {
    return first.creation_millis < second.creation_millis ? -1 : 1;
  }
  int order = cp_bytes_compare(identity_of(a), identity_of(b));
  return order != 0 ? order : a->level - b->level;
}

/* How many copies of a file are still to be taken out. */
typedef struct cp_pending_delete {
  const cp_file_record *record;
  size_t count;
} pending_delete;

static pending_delete *find_pending_delete(pending_delete *table, size_t mask,
                                           const cp_file_record *record) {
  size_t at = record->identity_hash & mask;
  while (table[at].record != NULL && !cp_file_record_is_same(table[at].record, record)) {
    at = (at + 1) & mask;
  }
  return &table[at];
}

cpaimon_status cp_files_subtract(cp_subtraction *scratch, const cp_file_record **files,
                                 size_t count, const cp_file_record *const *removed,
                                 size_t removed_count, cpaimon_error *error) {
  if (removed_count == 0) return CPAIMON_OK;
  size_t size = 16;
  while (size < 2 * removed_count) size *= 2;
  CP_TRY(
      cp_array_reserve(&scratch->items, &scratch->capacity, size, sizeof(pending_delete), error));
  memset(scratch->items, 0, size * sizeof(pending_delete));
  for (size_t i = 0; i < removed_count; i++) {
    pending_delete *pending = find_pending_delete(scratch->items, size - 1, removed[i]);
    *pending = (pending_delete){removed[i], pending->count + 1};
  }
  for (size_t i = 0; i < count; i++) {
    if (files[i] == NULL) continue;
    pending_delete *pending = find_pending_delete(scratch->items, size - 1, files[i]);
    if (pending->count == 0) continue;
    pending->count--;
    files[i] = NULL;
  }
  return CPAIMON_OK;
}
