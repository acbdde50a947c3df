/* A manifest entry as plans and the manifest cache hold it: packed, immutable, and with no pointer
 * in it, so that it can be copied. Its partition and bucket are kept beside it. */
#pragma once

#include "base/containers/array.h"
#include "scan/manifests/packed_stats.h"
#include "scan/manifests/slab.h"

enum {
  CP_RECORD_IS_DELETE = 1,
  CP_RECORD_MAY_RETRACT = 2, /* The file has rows of kind -U or -D, or does not say. */
  CP_RECORD_IS_EXTERNAL = 4,
  CP_RECORD_HAS_EXTRAS = 8, /* An external path, an embedded index or extra files. */
  CP_RECORD_NAMES_COLUMNS = 16,
  /* Only on a split's own copy: both snapshots have the file, with different deletion vectors. */
  CP_RECORD_DELETIONS_CHANGED = 32,
  CP_RECORD_DATES_COLUMNS = 64 /* It has a sequence number for each written column. */
};

/* The members are those that cancelling DELETEs and making splits need of every file. Other fields
 * are in `packed`. */
typedef struct cp_file_record {
  int64_t size;
  int64_t min_sequence;
  uint32_t length; /* Of the whole record; a multiple of 8. */
  uint32_t identity_hash;
  int32_t schema_id;
  int16_t level;
  uint16_t flags;
  uint8_t packed[];
} cp_file_record;

/* Packs a checked entry. NULL when out of memory. Statistics are dropped if `models` is NULL. */
const cp_file_record *cp_file_record_pack(cp_slab *slab, const cp_manifest_entry *entry,
                                          cp_stats_models *models);
/* Packs only the fields that identify the ADD that a DELETE cancels. */
const cp_file_record *cp_file_record_pack_delete(cp_slab *slab, const cp_manifest_entry *entry);
cp_file_record *cp_file_record_copy(cp_slab *slab, const cp_file_record *record);

/* Sets all of `out` but for its partition, bucket and statistics, borrowing from the record.
 * Returns the packed statistics, for a record that has them. */
const uint8_t *cp_file_record_unpack(const cp_file_record *record, cp_manifest_entry *out);
cp_bytes cp_file_record_name(const cp_file_record *record);
/* The record as a cp_data_file, without its written columns or deletion vectors. */
cp_data_file cp_file_record_view(const cp_file_record *record);

/* Whether two records of one bucket are for the same file at the same level. */
bool cp_file_record_is_same(const cp_file_record *a, const cp_file_record *b);
/* Orders files oldest first. The order depends only on the records, so a plan does not show how
 * manifests were merged or cached. */
int cp_file_record_compare(const cp_file_record *a, const cp_file_record *b);

/* The hash table that cp_files_subtract reuses. Starts zeroed. The owner frees `items`. */
typedef struct cp_subtraction {
  struct cp_pending_delete *items;
  size_t capacity;
} cp_subtraction;

/* For each record of `removed`, sets its first match in `files` to NULL. `files` may hold NULLs. */
CP_STATUS cp_files_subtract(cp_subtraction *scratch, const cp_file_record **files, size_t count,
                            const cp_file_record *const *removed, size_t removed_count,
                            cpaimon_error *error);

/* A reusable list of records. Starts zeroed. The owner frees `items`. */
typedef struct cp_record_list {
  const cp_file_record **items;
  size_t count;
  size_t capacity;
} cp_record_list;

/* `items` is never NULL afterwards. */
static inline CP_STATUS cp_record_list_reserve(cp_record_list *list, size_t count,
                                               cpaimon_error *error) {
  if (count < list->capacity) return CPAIMON_OK;
  return cp_array_reserve(&list->items, &list->capacity, count + 1, sizeof *list->items, error);
}

/* Records lie in the order of their manifests, so going through them by bucket misses the cache. */
static inline void cp_files_prefetch(const cp_file_record *const *files, size_t from, size_t to,
                                     size_t count) {
  enum { DISTANCE = 24 };
  for (size_t i = from + DISTANCE; i < CP_MIN(to + DISTANCE, count); i++) {
    __builtin_prefetch(files[i]);
  }
}
