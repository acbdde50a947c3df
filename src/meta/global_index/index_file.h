/* What BTree and bitmap files have in common: checksummed blocks of keys, a directory of those
 * blocks, and postings, which are sets of row numbers. Private to this folder. */
#pragma once

#include "base/containers/roaring.h"
#include "meta/global_index/search.h"

#define cp_fail_index(error, fault) cp_fail(error, CPAIMON_CORRUPT, "%s", fault)

/* After each block: its codec's number, and a CRC-32 of the block and that number. */
enum { CP_BLOCK_TRAILER_BYTES = 5 };

/* A zeroed one is empty. */
typedef struct cp_index_block {
  cp_bytes bytes;
  uint8_t *scratch;
  uint8_t *decompressed;
} cp_index_block;

/* A block's place never counts its trailer. The result lasts until the block is used again. */
CP_STATUS cp_index_block_read(const cp_index_search *search, cp_byte_range place,
                              cp_index_block *block, cpaimon_error *error);
/* As above, from the bytes of the whole file. */
CP_STATUS cp_index_block_open(cp_bytes file, cp_byte_range place, cp_memory *memory,
                              cp_index_block *block, cpaimon_error *error);
/* Sets `block->bytes` to bytes that have no trailer. */
CP_STATUS cp_index_bytes_read(const cp_index_search *search, cp_byte_range place,
                              cp_index_block *block, cpaimon_error *error);
void cp_index_block_destroy(cp_index_block *block);

/* Bytes after a varint of their size. */
static inline bool cp_index_read_sized(cp_cursor *cursor, cp_bytes *out) {
  uint64_t size;
  return cp_cursor_varint(cursor, &size) && cp_cursor_take(cursor, size, out);
}
/* Two varints. False unless they are a place in a file of `file_size` bytes. */
bool cp_index_read_place(cp_cursor *cursor, int64_t file_size, cp_byte_range *out);

/* Opens a 64-bit Roaring bitmap. False unless it fills `bytes`, and all its values are rows. */
bool cp_index_open_bitmap(cp_bytes bytes, int64_t rows, cp_roaring *out);
/* Makes sure that the hits have bits. */
CP_STATUS cp_index_hits_reserve(cp_index_hits *hits, cpaimon_error *error);
CP_STATUS cp_index_hits_add_bitmap(cp_index_hits *hits, cp_bytes bytes, cpaimon_error *error);
/* Counts a posting as work. If that is too much, abandons the hits and returns false. */
bool cp_index_hits_afford(cp_index_hits *hits, int64_t posting_bytes);

/* A file's footer and list of blocks. Immutable once loaded, and cached. */
typedef struct cp_block_directory {
  cp_shared shared;
  cp_arena arena;
  uint32_t version;
  cp_byte_range null_rows; /* Of size 0 if there are none. */
  cp_byte_range non_null_rows;
  size_t count;
  cp_byte_range *blocks;
  /* Block i has keys from bound i to bound i + 1. The `data` of an unknown bound is NULL. */
  cp_bytes *bounds;
  bool is_ordered; /* By value. Otherwise the bounds mean nothing. */
} cp_block_directory;

/* Makes room for `count` blocks. */
CP_STATUS cp_block_directory_reserve(cp_block_directory *directory, size_t count,
                                     cpaimon_error *error);

/* Each kind of index has these two functions. The first fills a zeroed directory. The second adds
 * the hits of some blocks, and of the null rows if `wants_nulls`. */
CP_STATUS cp_btree_load(const cp_index_search *search, cp_block_directory *directory,
                        cpaimon_error *error);
CP_STATUS cp_btree_search(cp_index_search *search, const cp_byte_ranges *blocks, bool wants_nulls,
                          cpaimon_error *error);
CP_STATUS cp_global_bitmap_load(const cp_index_search *search, cp_block_directory *directory,
                                cpaimon_error *error);
CP_STATUS cp_global_bitmap_search(cp_index_search *search, const cp_byte_ranges *blocks,
                                  bool wants_nulls, cpaimon_error *error);

/* What the file's cache entries hold. */
enum { CP_CACHED_DIRECTORY, CP_CACHED_CHECKSUMS };
static inline cp_cache_key cp_index_cache_key(const cp_index_search *search, int piece) {
  return (cp_cache_key){cp_source_location(search->source),
                        {INT64_MIN + 1, cp_source_size(search->source), piece}};
}
