/* Finding the rows that may match a filter in one file of a BTree or bitmap global index. */
#pragma once

#include "base/containers/cache.h"
#include "io/source.h"
#include "meta/global_index/key.h"

typedef enum cp_global_index_kind { CP_GLOBAL_BTREE, CP_GLOBAL_BITMAP } cp_global_index_kind;

/* The most rows of one index. */
#define CP_MOST_INDEXED_ROWS (INT64_C(1) << 32)

/* What the files of one index give together. Set `rows` and `memory`, and zero the rest. */
typedef struct cp_index_hits {
  int64_t rows; /* Those that the index numbers. */
  cp_memory *memory;
  uint64_t *bits; /* One for each row; NULL while there is no hit. The owner calls cp_free. */
  /* Scanning costs less than the index would, or it cannot answer. Then `bits` mean nothing. */
  bool is_abandoned;
  int64_t block_bytes; /* The work so far. */
  int64_t posting_bytes;
} cp_index_hits;

/* Set the members above `directory`, all borrowed, and zero the others. One thread at a time. */
typedef struct cp_index_search {
  cp_global_index_kind kind;
  cp_key_query query;
  cp_index_hits *hits;
  int64_t file_rows;
  cp_bytes meta; /* From the index manifest: the file's first and last key. */
  cp_source *source;
  cp_cache *cache; /* May be NULL. */

  struct cp_block_directory *directory;
  struct cp_bitmap_checksums *checksums;
} cp_index_search;

/* Adds the file's rows to the hits. It never waits for storage: unless `*is_done`, call it again
 * when the source is ready. After a failure the hits mean nothing. */
CP_STATUS cp_index_search_advance(cp_index_search *search, bool *is_done, cpaimon_error *error);
/* Leaves the source open. */
void cp_index_search_end(cp_index_search *search);
