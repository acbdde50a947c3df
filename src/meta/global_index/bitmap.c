/* A bitmap file: a bitmap for each key, dictionary blocks that give their places, bitmaps of the
 * null and the non-null rows, a block with the first key and the place of each dictionary block,
 * and a big-endian footer.
 *
 * The bitmaps have no checksums. But every row is in exactly one, so damage shows when all are
 * compared. That is done before the first is trusted, and their checksums are then cached. */
#include <isa-l/crc.h>
#include <stdlib.h>

#include "base/containers/array.h"
#include "base/limits.h"
#include "meta/global_index/index_file.h"

enum { MAGIC = 0x42474958, VERSION = 1, FOOTER_BYTES = 48, LEAST_ENTRY_BYTES = 3 };

/* Comparing the bitmaps of a larger file costs more than scanning its column. */
enum { LEAST_AUDIT_LIMIT = 4 << 20, AUDIT_BYTES_PER_ROW = 4 };

typedef struct checksum {
  int64_t offset;
  uint32_t crc;
} checksum;

typedef struct cp_bitmap_checksums {
  cp_shared shared;
  checksum *items; /* By offset. */
  size_t count;
  size_t capacity;
} checksums;

/* Both kinds of block are a count, and then keys that are each followed by a place. */
typedef struct entries {
  cp_cursor cursor;
  uint64_t count;
  int64_t file_size;
} entries;

static CP_STATUS open_entries(const cp_index_search *search, cp_bytes block, entries *out,
                              cpaimon_error *error) {
  *out = (entries){cp_cursor_over(block), 0, cp_source_size(search->source)};
  if (cp_cursor_varint(&out->cursor, &out->count) && out->count <= block.size / LEAST_ENTRY_BYTES) {
    return CPAIMON_OK;
  }
  return cp_fail_index(error, "a block is damaged");
}

static CP_STATUS next_entry(entries *block, cp_bytes *key, cp_byte_range *place,
                            cpaimon_error *error) {
  if (cp_index_read_sized(&block->cursor, key) &&
      cp_index_read_place(&block->cursor, block->file_size, place)) {
    return CPAIMON_OK;
  }
  return cp_fail_index(error, "a block is damaged");
}

static cp_byte_range place_at(const uint8_t *at) {
  return (cp_byte_range){(int64_t)cp_load_u64be(at), cp_load_u32be(at + 8)};
}

static CP_STATUS load(const cp_index_search *search, cp_block_directory *directory,
                      cp_index_block *block, cpaimon_error *error) {
  cp_byte_range tail = {cp_source_size(search->source) - FOOTER_BYTES, FOOTER_BYTES};
  CP_TRY(cp_index_bytes_read(search, tail, block, error));
  const uint8_t *footer = block->bytes.data;
  if (cp_load_u32be(footer + FOOTER_BYTES - 4) != MAGIC) {
    return cp_fail_index(error, "it does not end as a bitmap index does");
  }
  directory->version = cp_load_u32be(footer + FOOTER_BYTES - 8);
  if (directory->version != VERSION) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "it is of the unknown version %u",
                   directory->version);
  }
  directory->null_rows = place_at(footer);
  directory->non_null_rows = place_at(footer + 12);
  CP_TRY(cp_index_block_read(search, place_at(footer + 24), block, error));

  entries list;
  const char *kept = CP_TRY_ALLOC(cp_arena_copy(&directory->arena, block->bytes), error);
  CP_TRY(open_entries(search, cp_bytes_of(kept, block->bytes.size), &list, error));
  CP_TRY(cp_block_directory_reserve(directory, list.count, error));
  for (size_t i = 0; i < list.count; i++) {
    CP_TRY(next_entry(&list, &directory->bounds[i], &directory->blocks[i], error));
  }
  /* Java sorts keys by value and pypaimon by their bytes, which is the same only for strings. */
  directory->is_ordered = cp_type_is_string(search->query.columns->type);
  return CPAIMON_OK;
}

cpaimon_status cp_global_bitmap_load(const cp_index_search *search, cp_block_directory *directory,
                                     cpaimon_error *error) {
  cp_index_block block = {0};
  cpaimon_status status = load(search, directory, &block, error);
  cp_index_block_destroy(&block);
  return status;
}

typedef struct audit {
  const cp_index_search *search;
  cp_bytes file;
  uint64_t *seen;
  checksums *sums;
  cp_index_block block;
} audit;

/* Marks the bitmap's rows as seen, adds their number to `*rows`, and notes its checksum. */
static CP_STATUS audit_bitmap(audit *self, cp_byte_range place, uint64_t *rows,
                              cpaimon_error *error) {
  cp_cursor cursor = cp_cursor_over(self->file);
  cp_bytes bytes;
  cp_roaring bitmap;
  if (!cp_cursor_skip(&cursor, (uint64_t)place.offset) ||
      !cp_cursor_take(&cursor, (uint64_t)place.size, &bytes) ||
      !cp_index_open_bitmap(bytes, self->search->hits->rows, &bitmap)) {
    return cp_fail_index(error, "a bitmap is damaged");
  }
  cp_roaring_set_bits(bitmap, self->seen);
  *rows += bitmap.cardinality;
  CP_TRY(CP_LIST_MAKE_ROOM(self->sums, error));
  self->sums->items[self->sums->count++] =
      (checksum){place.offset, crc32_gzip_refl(0, bytes.data, bytes.size)};
  return CPAIMON_OK;
}

static CP_STATUS audit_bitmaps(audit *self, cpaimon_error *error) {
  const cp_index_search *search = self->search;
  const cp_block_directory *directory = search->directory;
  size_t span = (size_t)search->hits->rows;
  uint64_t keyed = 0, non_null = 0, null = 0;
  for (size_t i = 0; i < directory->count; i++) {
    entries block;
    CP_TRY(cp_index_block_open(self->file, directory->blocks[i], search->hits->memory, &self->block,
                               error));
    CP_TRY(open_entries(search, self->block.bytes, &block, error));
    for (; block.count > 0 && keyed <= span; block.count--) {
      cp_bytes key;
      cp_byte_range place;
      CP_TRY(next_entry(&block, &key, &place, error));
      CP_TRY(audit_bitmap(self, place, &keyed, error));
    }
  }
  bool agrees = cp_bits_count(self->seen, 0, span) == keyed;
  CP_TRY(audit_bitmap(self, directory->non_null_rows, &non_null, error));
  CP_TRY(audit_bitmap(self, directory->null_rows, &null, error));
  agrees &= non_null == keyed && keyed + null == (uint64_t)search->file_rows &&
            cp_bits_count(self->seen, 0, span) == keyed + null;
  return agrees ? CPAIMON_OK : cp_fail_index(error, "its bitmaps contradict each other");
}

static int compare_checksums(const void *left, const void *right) {
  const checksum *a = left, *b = right;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

static void destroy_checksums(cp_shared *shared) {
  free(((checksums *)shared)->items);
  free(shared);
}

static CP_STATUS run_audit(cp_index_search *search, cp_byte_range whole, cpaimon_error *error) {
  cp_index_hits *hits = search->hits;
  audit self = {search, .sums = CP_TRY_ALLOC(calloc(1, sizeof(checksums)), error)};
  self.sums->shared.destroy = destroy_checksums;
  cp_index_block file = {0};
  cpaimon_status status;
  CP_TRY_OR(done, cp_source_fetch(search->source, &whole, 1, error));
  CP_TRY_OR(done, cp_index_bytes_read(search, whole, &file, error));
  self.file = file.bytes;
  self.seen = CP_TRY_ALLOC_OR(
      done, cp_alloc_zeroed(hits->memory, cp_bits_words((size_t)hits->rows), sizeof *self.seen),
      error);
  CP_TRY_OR(done, audit_bitmaps(&self, error));
  qsort(self.sums->items, self.sums->count, sizeof(checksum), compare_checksums);
done:
  cp_free(self.seen);
  cp_index_block_destroy(&self.block);
  cp_index_block_destroy(&file);
  return CP_HAND_OVER(status, &search->checksums, self.sums, destroy_checksums(&self.sums->shared));
}

/* Sets `search->checksums`, or abandons the hits. */
static CP_STATUS find_checksums(cp_index_search *search, cpaimon_error *error) {
  cp_cache_key key = cp_index_cache_key(search, CP_CACHED_CHECKSUMS);
  if (search->checksums == NULL) search->checksums = (checksums *)cp_cache_get(search->cache, &key);
  if (search->checksums != NULL) return CPAIMON_OK;
  cp_byte_range whole = {0, cp_source_size(search->source)};
  int64_t limit = CP_MIN(search->file_rows, CP_MAX_METADATA_BYTES / AUDIT_BYTES_PER_ROW);
  search->hits->is_abandoned |= whole.size > CP_MAX(LEAST_AUDIT_LIMIT, limit * AUDIT_BYTES_PER_ROW);
  if (search->hits->is_abandoned) return CPAIMON_OK;
  CP_TRY(run_audit(search, whole, error));
  cp_cache_put(search->cache, &key, &search->checksums->shared,
               sizeof(checksums) + search->checksums->capacity * sizeof(checksum));
  return CPAIMON_OK;
}

static CP_STATUS find_postings(cp_index_search *search, cp_byte_range block_place,
                               cp_index_block *block, cp_byte_ranges *postings,
                               cpaimon_error *error) {
  entries found;
  CP_TRY(cp_index_block_read(search, block_place, block, error));
  CP_TRY(open_entries(search, block->bytes, &found, error));
  for (; found.count > 0; found.count--) {
    cp_bytes stored;
    cp_byte_range place;
    cp_global_key key;
    CP_TRY(next_entry(&found, &stored, &place, error));
    if (!cp_global_key_decode(&search->query, stored, &key)) {
      return cp_fail_index(error, "a key is not of its column's type");
    }
    if (!cp_global_key_may_match(&search->query, &key)) continue;
    if (!cp_index_hits_afford(search->hits, CP_MAX(place.size, 1))) break;
    CP_TRY(cp_byte_ranges_add(postings, place.offset, place.size, error));
  }
  return CPAIMON_OK;
}

static CP_STATUS add_posting(cp_index_search *search, cp_byte_range place, cp_index_block *block,
                             cpaimon_error *error) {
  CP_TRY(cp_index_bytes_read(search, place, block, error));
  const checksum *known = bsearch(&(checksum){place.offset}, search->checksums->items,
                                  search->checksums->count, sizeof *known, compare_checksums);
  if (known == NULL || known->crc != crc32_gzip_refl(0, block->bytes.data, block->bytes.size)) {
    return cp_fail_index(error, "a bitmap has changed since it was checked");
  }
  return cp_index_hits_add_bitmap(search->hits, block->bytes, error);
}

cpaimon_status cp_global_bitmap_search(cp_index_search *search, const cp_byte_ranges *blocks,
                                       bool wants_nulls, cpaimon_error *error) {
  cp_index_hits *hits = search->hits;
  cp_index_block block = {0};
  cp_byte_ranges postings = {0};
  cpaimon_status status = CPAIMON_OK;
  cp_byte_range nulls = search->directory->null_rows;
  /* If the index has more files, a null row that damage moved to one of theirs would not show. */
  hits->is_abandoned |= wants_nulls && search->file_rows != hits->rows;
  if (wants_nulls && cp_index_hits_afford(hits, nulls.size)) {
    CP_TRY_OR(done, cp_byte_ranges_add(&postings, nulls.offset, nulls.size, error));
  }
  for (size_t i = 0; i < blocks->count && !hits->is_abandoned; i++) {
    CP_TRY_OR(done, find_postings(search, blocks->items[i], &block, &postings, error));
  }
  if (postings.count == 0 || hits->is_abandoned) goto done;
  CP_TRY_OR(done, find_checksums(search, error));
  if (hits->is_abandoned) goto done;
  CP_TRY_OR(done, cp_source_fetch(search->source, postings.items, postings.count, error));
  for (size_t i = 0; i < postings.count; i++) {
    CP_TRY_OR(done, add_posting(search, postings.items[i], &block, error));
  }
done:
  free(postings.items);
  cp_index_block_destroy(&block);
  return status;
}
