/* The options that only writers use, parsed into typed values. */
#pragma once

#include "base/monitor.h"
#include "meta/index/builder.h"
#include "meta/schema/schema.h"

/* A place for data files outside the table's directory. */
typedef struct cp_external_path {
  const char *root; /* As the option spells it, less a last slash. */
  int64_t weight;
} cp_external_path;

typedef struct cp_write_config {
  int64_t target_file_bytes;
  int64_t target_file_rows;
  const char *row_kind_field; /* May be NULL. */
  bool ignores_update_before;
  bool overwrites_dynamically;
  bool logs_dropped_rows; /* A key table's partition is deleted row by row, for its changelog. */

  int64_t buffer_bytes; /* INT64_MAX leaves it to the memory limit. */
  int64_t spill_bytes;  /* The most on disk at one time. 0 for a buffer that does not spill. */

  int64_t bucket_target_keys; /* These two are for dynamic buckets. */
  int64_t most_buckets;       /* -1 for no limit. */

  const cp_index_definition *indexes; /* In the order of their columns. */
  size_t index_count;
  int64_t embedded_index_bytes;

  bool has_wide_deletion_vectors; /* New ones take the 64-bit form. */
  int64_t deletion_index_bytes;   /* The target size of an unaware table's index files. */

  const cp_external_path *external_paths;
  size_t external_path_count;
  bool injects_entropy;
} cp_write_config;

/* `out` borrows from the arena, the schema and the options. */
CP_STATUS cp_write_config_parse(cp_arena *arena, const cp_schema *schema, const cp_options *options,
                                cp_write_config *out, cpaimon_error *error);

/* What differs between the levels, and for changelog files. */
typedef struct cp_file_config {
  const char *prefix;
  const char *suffix;
  const char *compression;
  const int32_t *stats_modes; /* For each column, as in meta/manifest/stats.h. */
  bool has_dense_stats;
} cp_file_config;

CP_STATUS cp_file_config_parse(cp_arena *arena, const cp_schema *schema, const cp_options *options,
                               int32_t level, bool is_changelog, cp_file_config *out,
                               cpaimon_error *error);

/* Java's bounds of a key column are this long. */
enum { CP_KEY_STATS_LENGTH = 128 };
