/* Manifest lists, manifests and index manifests, of every release and in every format. A field that
 * an older layout lacks reads as null. The calls here block. */
#pragma once

#include "meta/data_file.h"
#include "meta/snapshot.h"
#include "meta/stored_table.h"

/* The value of a null number. Null bytes have NULL for `data`. */
#define CP_ABSENT INT64_MIN

/* An Avro array, still encoded. Taking an item advances the struct, so iterate over a copy. */
typedef struct cp_encoded_list {
  cp_bytes bytes;     /* `data` is NULL for a null array. */
  int64_t run_left;   /* Items before the next count. */
  int8_t null_branch; /* The tag of a null item; -1 if items have no tag. */
} cp_encoded_list;

static inline bool cp_encoded_list_is_null(const cp_encoded_list *list) {
  return list->bytes.data == NULL;
}
/* These two take the next item, or return false after the last. */
bool cp_encoded_list_next_text(cp_encoded_list *list, cp_bytes *out);
bool cp_encoded_list_next_number(cp_encoded_list *list, int64_t *out);
/* The first text that ends in `suffix`. */
bool cp_encoded_list_find_suffix(cp_encoded_list list, const char *suffix, cp_bytes *out);

/* Refuses a layout of records that Java no longer reads, or does not yet write. */
CP_STATUS cp_manifest_version_check(int64_t version, cpaimon_error *error);

/* Bounds and null counts, a column at each position. */
typedef struct cp_manifest_stats {
  cp_bytes min; /* Serialized BinaryRows. */
  cp_bytes max;
  cp_encoded_list null_counts;
} cp_manifest_stats;

/* One record of a manifest list. */
typedef struct cp_manifest {
  int64_t version;
  cp_bytes name; /* A NUL follows it. */
  int64_t size;
  int64_t added_files;
  int64_t deleted_files;
  cp_manifest_stats partition_stats;
  int64_t schema_id;
  /* These may be null. */
  int64_t min_bucket;
  int64_t max_bucket;
  int64_t total_buckets;
  int64_t min_level;
  int64_t max_level;
  int64_t min_row_id;
  int64_t max_row_id;
  cp_encoded_list extra_files;
} cp_manifest;

/* A zeroed one is empty. */
typedef struct cp_manifest_list {
  cp_manifest *items;
  size_t count;
  size_t capacity;
  cp_arena arena;
  bool has_other_format; /* A list that was read is ORC or Parquet. */
} cp_manifest_list;

/* Appends copies of the records. */
CP_STATUS cp_manifest_list_add(cp_manifest_list *list, const cp_manifest *manifests, size_t count,
                               cpaimon_error *error);
/* Appends what the named lists hold, in order. A name of NULL adds nothing. */
CP_STATUS cp_manifest_list_read(cp_stored_table *table, const cp_manifest_name *names,
                                size_t name_count, cpaimon_monitor *monitor, cp_manifest_list *list,
                                cpaimon_error *error);
/* As cp_manifest_list_read, with a list for each name. */
CP_STATUS cp_manifest_lists_read(cp_stored_table *table, const cp_manifest_name *names,
                                 size_t count, cpaimon_monitor *monitor, cp_manifest_list *lists,
                                 cpaimon_error *error);
/* Appends the snapshot's base manifests, then those of its delta. */
CP_STATUS cp_manifest_list_read_state(cp_stored_table *table, const cp_snapshot *snapshot,
                                      cpaimon_monitor *monitor, cp_manifest_list *list,
                                      cpaimon_error *error);
void cp_manifest_list_destroy(cp_manifest_list *list);

typedef struct cp_manifest_totals {
  int64_t bytes;
  int64_t added_files;
  int64_t deleted_files;
} cp_manifest_totals;
cp_manifest_totals cp_manifest_list_totals(const cp_manifest_list *list);

enum { CP_ENTRY_ADD = 0, CP_ENTRY_DELETE = 1 };
enum { CP_POSTPONED_BUCKET = -2 };

/* One record of a manifest. All of it is borrowed. */
typedef struct cp_manifest_entry {
  int64_t version;
  int64_t kind;
  cp_bytes partition; /* A serialized BinaryRow, as are the keys. */
  int64_t bucket;
  int64_t total_buckets;
  cp_bytes name;
  int64_t size;
  int64_t rows;
  cp_bytes min_key;
  cp_bytes max_key;
  cp_manifest_stats key_stats;
  cp_manifest_stats value_stats;
  int64_t min_sequence;
  int64_t max_sequence;
  int64_t schema_id;
  int64_t level;
  /* These may be null. */
  cp_encoded_list extra_files;
  int64_t creation_millis; /* The writer's wall clock. */
  int64_t delete_rows;
  cp_bytes embedded_index;
  int64_t source;                      /* 0 for APPEND, 1 for COMPACT. */
  cp_encoded_list value_stats_columns; /* Null means all. */
  cp_bytes external_path;
  int64_t first_row_id;
  cp_encoded_list written_columns;          /* Null means all. */
  cp_encoded_list written_column_sequences; /* When each column last got new values. */
} cp_manifest_entry;

/* Fails unless the bucket, schema id and level fit 32 bits, and no size or count is negative. */
CP_STATUS cp_manifest_entry_check(const cp_manifest_entry *entry, cpaimon_error *error);
/* Appends bytes that are equal for an ADD and the DELETE that cancels it. */
void cp_manifest_entry_identify(const cp_manifest_entry *entry, cp_buffer *out);

/* Streams checked entries a block at a time. One thread at a time. */
typedef struct cp_entry_reader cp_entry_reader;

typedef enum cp_entry_choice {
  CP_EVERY_ENTRY,
  /* The ADDs that no DELETE cancels. Only what identifies each DELETE is held in memory. */
  CP_LIVE_ENTRIES,
  CP_NET_ENTRIES /* Those, and the DELETEs whose ADDs lie in other manifests. */
} cp_entry_choice;

/* Borrows the table, the manifests and the monitor. */
CP_STATUS cp_entry_reader_open(cp_stored_table *table, const cp_manifest *manifests, size_t count,
                               cp_entry_choice choice, cpaimon_monitor *monitor,
                               cp_entry_reader **out, cpaimon_error *error);
/* `*out` is good until the next call, and NULL after the last entry. */
CP_STATUS cp_entry_reader_next(cp_entry_reader *reader, const cp_manifest_entry **out,
                               cpaimon_error *error);
/* The position of the last entry's manifest among those that were given. */
size_t cp_entry_reader_position(const cp_entry_reader *reader);
/* The last entry's manifest if that has fields which an entry does not hold; else NULL. */
const cp_manifest *cp_entry_reader_partly_known(const cp_entry_reader *reader);
void cp_entry_reader_close(cp_entry_reader *reader);

/* Where in an index file the deletion vector of one data file lies. */
typedef struct cp_deletion_range {
  cp_bytes data_file;
  int64_t offset;
  int64_t length;
  int64_t cardinality; /* May be null. */
} cp_deletion_range;

/* One record of an index manifest. */
typedef struct cp_index_entry {
  int64_t version;
  int64_t kind;
  cp_bytes partition;
  int64_t bucket;
  cp_bytes index_type; /* "DELETION_VECTORS", "HASH", or the name of a global index. */
  cp_bytes name;
  int64_t size;
  int64_t rows;
  /* These may be null. */
  const cp_deletion_range *ranges;
  size_t range_count;
  cp_bytes external_path;
  int64_t row_range_start; /* This and the members below are of a global index. */
  int64_t row_range_end;
  int64_t index_field_id;
  cp_encoded_list extra_field_ids;
  cp_bytes index_meta;
  cp_bytes source_meta;
} cp_index_entry;

/* A zeroed one is empty. */
typedef struct cp_index_manifest {
  cp_index_entry *items;
  size_t count;
  size_t capacity;
  cp_arena arena;
  bool keeps_deletes;   /* Set it before reading to get DELETE entries too. */
  bool is_partly_known; /* The file has fields that the entries do not hold. */
} cp_index_manifest;

/* Appends the index manifest's ADD entries. A name of NULL adds nothing. */
CP_STATUS cp_index_manifest_read(cp_stored_table *table, const cp_manifest_name *name,
                                 cpaimon_monitor *monitor, cp_index_manifest *manifest,
                                 cpaimon_error *error);
/* As cp_index_manifest_read, for a file that is open already. */
struct cp_manifest_file;
CP_STATUS cp_index_manifest_decode(struct cp_manifest_file *file, cp_index_manifest *manifest,
                                   cpaimon_error *error);
void cp_index_manifest_destroy(cp_index_manifest *manifest);
