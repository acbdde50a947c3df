/* A BTree file: blocks of keys with their postings, the null rows, perhaps a Bloom filter, a block
 * with the last key and the place of each of those blocks, and a footer. The Bloom filter has no
 * checksum, so it is not used. */
#include <isa-l/crc.h>

#include "meta/global_index/index_file.h"

enum {
  MAGIC = 0x50425449,
  UNVERSIONED_MAGIC = 198732882, /* Of a footer without the version, which is then 1. */
  FOOTER_BYTES = 52,
  BLOOM_PLACE_BYTES = 20,
  CHECKSUM_BYTES = 4,
  FEW_ENTRIES = 8
};

/* Version 2 starts each posting with its form. */
enum { ONE_ROW, ROW_DELTAS, ROW_BITMAP };

/* A block's entries: a key and a value, each after its size. They are all of one size, or are
 * followed by their offsets. That size or their count, and a byte for which it is, end the block.
 */
typedef struct entries {
  cp_bytes bytes;
  size_t count;
  size_t entry_size;
  const uint8_t *offsets; /* NULL if the entries are of one size. */
} entries;

static bool open_entries(cp_bytes block, entries *out) {
  if (block.size < 5) return false;
  size_t size = block.size - 5, number = cp_load_u32le(block.data + size);
  uint8_t has_offsets = block.data[block.size - 1];
  if (has_offsets > 1 || (has_offsets ? number > size / 4 : number == 0 || size % number != 0)) {
    return false;
  }
  size -= has_offsets ? 4 * number : 0;
  *out = has_offsets ? (entries){cp_bytes_of(block.data, size), number, 0, block.data + size}
                     : (entries){cp_bytes_of(block.data, size), size / number, number, NULL};
  return true;
}

static bool entry_at(const entries *block, size_t position, cp_bytes *key, cp_bytes *value) {
  cp_cursor cursor = cp_cursor_over(block->bytes);
  size_t offset = block->offsets != NULL ? cp_load_u32le(block->offsets + 4 * position)
                                         : position * block->entry_size;
  return cp_cursor_skip(&cursor, offset) && cp_index_read_sized(&cursor, key) &&
         cp_index_read_sized(&cursor, value);
}

static cp_byte_range place_at(const uint8_t *at) {
  return (cp_byte_range){(int64_t)cp_load_u64le(at), cp_load_u32le(at + 8)};
}

static CP_STATUS read_footer(cp_bytes tail, cp_block_directory *directory, cp_byte_range *list,
                             cpaimon_error *error) {
  uint32_t magic = cp_load_u32le(tail.data + FOOTER_BYTES - 4);
  if (magic != MAGIC && magic != UNVERSIONED_MAGIC) {
    return cp_fail_index(error, "it does not end as a BTree index does");
  }
  directory->version = magic == MAGIC ? cp_load_u32le(tail.data + FOOTER_BYTES - 8) : 1;
  if (directory->version < 1 || directory->version > 2) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "it is of the unknown version %u",
                   directory->version);
  }
  const uint8_t *places = tail.data + (magic == MAGIC ? 0 : 4) + BLOOM_PLACE_BYTES;
  *list = place_at(places);
  directory->null_rows = place_at(places + 12);
  return CPAIMON_OK;
}

static CP_STATUS list_blocks(cp_bytes block, int64_t file_size, cp_block_directory *directory,
                             cpaimon_error *error) {
  entries list;
  block.data = CP_TRY_ALLOC((const uint8_t *)cp_arena_copy(&directory->arena, block), error);
  if (!open_entries(block, &list)) return cp_fail_index(error, "its list of blocks is damaged");
  CP_TRY(cp_block_directory_reserve(directory, list.count, error));
  for (size_t i = 0; i < list.count; i++) {
    cp_bytes value = {0};
    bool is_whole = entry_at(&list, i, &directory->bounds[i + 1], &value);
    cp_cursor cursor = cp_cursor_over(value);
    if (!is_whole || !cp_index_read_place(&cursor, file_size, &directory->blocks[i])) {
      return cp_fail_index(error, "its list of blocks is damaged");
    }
  }
  directory->is_ordered = true;
  return CPAIMON_OK;
}

cpaimon_status cp_btree_load(const cp_index_search *search, cp_block_directory *directory,
                             cpaimon_error *error) {
  int64_t size = cp_source_size(search->source);
  cp_index_block block = {0};
  cp_byte_range list, footer = {size - FOOTER_BYTES, FOOTER_BYTES};
  cpaimon_status status;
  CP_TRY_OR(done, cp_index_bytes_read(search, footer, &block, error));
  CP_TRY_OR(done, read_footer(block.bytes, directory, &list, error));
  CP_TRY_OR(done, cp_index_block_read(search, list, &block, error));
  status = list_blocks(block.bytes, size, directory, error);
done:
  cp_index_block_destroy(&block);
  return status;
}

/* In version 1, a count and that many rows. */
static CP_STATUS add_posting(cp_index_search *search, cp_bytes posting, cpaimon_error *error) {
  cp_index_hits *hits = search->hits;
  if (!cp_index_hits_afford(hits, (int64_t)posting.size)) return CPAIMON_OK;
  cp_cursor cursor = cp_cursor_over(posting);
  bool has_form = search->directory->version >= 2;
  uint8_t form = ROW_DELTAS;
  uint64_t count = 1;
  bool is_valid = !has_form || (cp_cursor_u8(&cursor, &form) && form <= ROW_BITMAP);
  if (form == ROW_BITMAP) {
    return cp_index_hits_add_bitmap(hits, cp_bytes_of(cursor.at, cp_cursor_left(&cursor)), error);
  }
  if (form == ROW_DELTAS) is_valid &= cp_cursor_varint(&cursor, &count) && count > has_form;
  CP_TRY(cp_index_hits_reserve(hits, error));
  for (uint64_t base = 0, step; is_valid && count > 0; count--) {
    is_valid = cp_cursor_varint(&cursor, &step) && step < (uint64_t)hits->rows - base;
    if (is_valid) cp_bit_set(hits->bits, base + step);
    if (is_valid && has_form) base += step;
  }
  is_valid &= cp_cursor_left(&cursor) == 0;
  return is_valid ? CPAIMON_OK : cp_fail_index(error, "a list of rows is damaged");
}

static CP_STATUS key_at(const cp_index_search *search, const entries *block, size_t position,
                        cp_global_key *key, cp_bytes *posting, cpaimon_error *error) {
  cp_bytes stored;
  if (entry_at(block, position, &stored, posting) &&
      cp_global_key_decode(&search->query, stored, key)) {
    return CPAIMON_OK;
  }
  return cp_fail_index(error, "a key is not of its column's type");
}

/* Halves the entries from `first` to before `end`, for as long as their keys may match. */
static CP_STATUS search_entries(cp_index_search *search, const entries *block, size_t first,
                                size_t end, cpaimon_error *error) {
  cp_global_key low, high;
  cp_bytes posting;
  if (search->directory->is_ordered && end - first > FEW_ENTRIES) {
    CP_TRY(key_at(search, block, first, &low, &posting, error));
    CP_TRY(key_at(search, block, end - 1, &high, &posting, error));
    if (!cp_global_keys_may_match(&search->query, &low, &high)) return CPAIMON_OK;
    size_t middle = first + (end - first) / 2;
    CP_TRY(search_entries(search, block, first, middle, error));
    return search_entries(search, block, middle, end, error);
  }
  for (size_t i = first; i < end && !search->hits->is_abandoned; i++) {
    CP_TRY(key_at(search, block, i, &low, &posting, error));
    if (cp_global_key_may_match(&search->query, &low)) CP_TRY(add_posting(search, posting, error));
  }
  return CPAIMON_OK;
}

static CP_STATUS search_block(cp_index_search *search, cp_byte_range place, cp_index_block *block,
                              cpaimon_error *error) {
  entries found;
  CP_TRY(cp_index_block_read(search, place, block, error));
  if (!open_entries(block->bytes, &found)) return cp_fail_index(error, "a block is damaged");
  return search_entries(search, &found, 0, found.count, error);
}

static CP_STATUS add_nulls(cp_index_search *search, cp_index_block *block, cpaimon_error *error) {
  cp_byte_range place = search->directory->null_rows;
  if (!cp_index_hits_afford(search->hits, place.size)) return CPAIMON_OK;
  place.size += CHECKSUM_BYTES;
  CP_TRY(cp_index_bytes_read(search, place, block, error));
  cp_bytes bitmap = cp_bytes_of(block->bytes.data, block->bytes.size - CHECKSUM_BYTES);
  if (crc32_gzip_refl(0, bitmap.data, bitmap.size) != cp_load_u32le(bitmap.data + bitmap.size)) {
    return cp_fail_index(error, "its null rows fail their checksum");
  }
  return cp_index_hits_add_bitmap(search->hits, bitmap, error);
}

cpaimon_status cp_btree_search(cp_index_search *search, const cp_byte_ranges *blocks,
                               bool wants_nulls, cpaimon_error *error) {
  cp_index_block block = {0};
  cpaimon_status status = wants_nulls ? add_nulls(search, &block, error) : CPAIMON_OK;
  for (size_t i = 0; i < blocks->count && status == CPAIMON_OK && !search->hits->is_abandoned;
       i++) {
    status = search_block(search, blocks->items[i], &block, error);
  }
  cp_index_block_destroy(&block);
  return status;
}
