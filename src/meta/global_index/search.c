/* The steps that both kinds of file share: the manifest's bounds, the directory, choosing blocks.
 */
#include <math.h>
#include <stdlib.h>

#include "meta/global_index/index_file.h"

/* One request for this much brings the footer and, up to some million keys, the directory. */
enum { TAIL_BYTES = 64 << 10 };

/* The most bytes of blocks that are read for an index. A list of values decodes few keys of each
 * block, so it may read more than a range, which decodes all. */
enum { LEAST_BLOCK_LIMIT = 256 << 10, ROWS_PER_RANGE_BYTE = 2, LIST_BYTES_PER_ROW = 2 };

enum { META_VERSION = 1, HAS_NO_FIRST_KEY = 1 };

/* What the index manifest says of a file. */
typedef struct file_bounds {
  bool has_keys;
  bool has_nulls;
  bool is_ordered; /* Every key lies between these two. */
  cp_global_key first;
  cp_global_key last;
} file_bounds;

static bool read_bound(cp_cursor *cursor, cp_bytes *out) {
  uint32_t size;
  return cp_cursor_u32le(cursor, &size) && cp_cursor_take(cursor, size, out);
}

/* Two keys and a flag for nulls. Since Paimon 2.0, a version and flags for absent keys follow. */
static CP_STATUS read_bounds(const cp_index_search *search, file_bounds *out,
                             cpaimon_error *error) {
  const cp_key_query *query = &search->query;
  cp_cursor cursor = cp_cursor_over(search->meta);
  cp_bytes first, last;
  uint8_t has_nulls, version = 0, flags = 0;
  if (!read_bound(&cursor, &first) || !read_bound(&cursor, &last) ||
      !cp_cursor_u8(&cursor, &has_nulls)) {
    return cp_fail_index(error, "its first and last key are damaged");
  }
  bool has_flags =
      cp_cursor_u8(&cursor, &version) && version == META_VERSION && cp_cursor_u8(&cursor, &flags);
  const cp_type *type = query->columns->type;
  out->has_nulls = has_nulls != 0;
  /* Without flags, two empty keys are two empty strings or none. */
  out->has_keys = has_flags ? !(flags & HAS_NO_FIRST_KEY)
                            : first.size + last.size > 0 || cp_type_is_string(type);
  out->is_ordered = true;
  if (!out->has_keys) return CPAIMON_OK;
  if (!cp_global_key_decode(query, first, &out->first) ||
      !cp_global_key_decode(query, last, &out->last)) {
    return cp_fail_index(error, "its keys are not of its column's type");
  }
  out->is_ordered = cp_global_keys_ascend(query, &out->first, &out->last);
  /* A NaN can upset the sort of Paimon 1.4 anywhere, and paimon-rust puts a negative one first. */
  if (query->column_count == 1 && cp_type_is_float(type)) {
    out->is_ordered &= has_flags && !isnan(out->first.values->real);
  }
  return CPAIMON_OK;
}

static void destroy_directory(cp_shared *shared) {
  cp_arena_destroy(&((cp_block_directory *)shared)->arena);
  free(shared);
}

/* Decodes every bound, so that later searches need not check them. */
static CP_STATUS check_directory(const cp_key_query *query, const file_bounds *file,
                                 cp_block_directory *directory, cpaimon_error *error) {
  /* Equal empty bounds may stand for a file without keys. */
  if (file->has_keys != (directory->count > 0) &&
      (!file->has_keys || file->last.stored->size > 0)) {
    return cp_fail_index(error, "it has other keys than its manifest says");
  }
  cp_global_key keys[2];
  const cp_global_key *before = &file->first;
  directory->is_ordered &= file->is_ordered;
  for (size_t i = 0; i <= directory->count; i++) {
    if (directory->bounds[i].data == NULL) continue;
    cp_global_key *key = &keys[i % 2];
    if (!cp_global_key_decode(query, directory->bounds[i], key)) {
      return cp_fail_index(error, "its keys are not of its column's type");
    }
    directory->is_ordered &= cp_global_keys_ascend(query, before, key);
    before = key;
  }
  return CPAIMON_OK;
}

static CP_STATUS find_directory(cp_index_search *search, const file_bounds *file,
                                cpaimon_error *error) {
  if (search->directory != NULL) return CPAIMON_OK;
  cp_cache_key key = cp_index_cache_key(search, CP_CACHED_DIRECTORY);
  search->directory = (cp_block_directory *)cp_cache_get(search->cache, &key);
  if (search->directory != NULL) return CPAIMON_OK;

  int64_t size = cp_source_size(search->source);
  cp_byte_range tail = {CP_MAX(size - TAIL_BYTES, 0), CP_MIN(size, TAIL_BYTES)};
  CP_TRY(cp_source_fetch(search->source, &tail, 1, error));
  cp_block_directory *directory = CP_TRY_ALLOC(calloc(1, sizeof *directory), error);
  directory->shared.destroy = destroy_directory;
  cpaimon_status status = (search->kind == CP_GLOBAL_BTREE ? cp_btree_load : cp_global_bitmap_load)(
      search, directory, error);
  if (status == CPAIMON_OK) status = check_directory(&search->query, file, directory, error);
  /* No checksum covers the footer, which gives the place of the null rows. */
  cp_byte_range nulls = directory->null_rows;
  bool needs_nulls = file->has_nulls && search->query.column_count == 1;
  if (status == CPAIMON_OK && needs_nulls &&
      (nulls.size == 0 || nulls.offset < 0 || nulls.offset > size)) {
    status = cp_fail_index(error, "it lacks its null rows");
  }
  if (status == CPAIMON_OK) {
    cp_cache_put(search->cache, &key, &directory->shared,
                 sizeof *directory + directory->arena.total);
  }
  return CP_HAND_OVER(status, &search->directory, directory, destroy_directory(&directory->shared));
}

static const cp_global_key *bound_at(const cp_index_search *search, size_t position,
                                     cp_global_key *key) {
  cp_bytes stored = search->directory->bounds[position];
  return stored.data != NULL && cp_global_key_decode(&search->query, stored, key) ? key : NULL;
}

/* Halves the blocks from `first` to before `end`, for as long as their keys may match. */
static CP_STATUS choose_blocks(const cp_index_search *search, size_t first, size_t end,
                               cp_byte_ranges *chosen, cpaimon_error *error) {
  cp_global_key low, high;
  if (first == end || (search->directory->is_ordered &&
                       !cp_global_keys_may_match(&search->query, bound_at(search, first, &low),
                                                 bound_at(search, end, &high)))) {
    return CPAIMON_OK;
  }
  if (end - first == 1) {
    cp_byte_range place = search->directory->blocks[first];
    return cp_byte_ranges_add(chosen, place.offset, place.size, error);
  }
  size_t middle = first + (end - first) / 2;
  CP_TRY(choose_blocks(search, first, middle, chosen, error));
  return choose_blocks(search, middle, end, chosen, error);
}

static void note_range(void *has_range, const cp_filter *leaf) {
  *(bool *)has_range |= leaf->op != CP_FILTER_IN && leaf->op != CP_FILTER_IS_NULL;
}

/* Starts fetching the blocks with their trailers, or abandons the hits. */
static CP_STATUS fetch_blocks(cp_index_search *search, cp_byte_ranges *blocks,
                              cpaimon_error *error) {
  cp_index_hits *hits = search->hits;
  bool decodes_all = !search->directory->is_ordered;
  cp_filter_visit(search->query.filter, note_range, &decodes_all);
  int64_t limit = decodes_all ? hits->rows / ROWS_PER_RANGE_BYTE : hits->rows * LIST_BYTES_PER_ROW;
  for (size_t i = 0; i < blocks->count; i++) {
    hits->is_abandoned |=
        blocks->items[i].size > CP_MAX(limit, LEAST_BLOCK_LIMIT) - hits->block_bytes;
    if (hits->is_abandoned) return CPAIMON_OK;
    hits->block_bytes += blocks->items[i].size;
  }
  for (size_t i = 0; i < blocks->count; i++) blocks->items[i].size += CP_BLOCK_TRAILER_BYTES;
  cpaimon_status status = cp_source_fetch(search->source, blocks->items, blocks->count, error);
  for (size_t i = 0; i < blocks->count; i++) blocks->items[i].size -= CP_BLOCK_TRAILER_BYTES;
  return status;
}

static CP_STATUS search_file(cp_index_search *search, cpaimon_error *error) {
  const cp_key_query *query = &search->query;
  file_bounds file;
  CP_TRY(read_bounds(search, &file, error));
  bool wants_nulls = file.has_nulls && cp_global_null_may_match(query);
  bool wants_keys = file.has_keys &&
                    (!file.is_ordered || cp_global_keys_may_match(query, &file.first, &file.last));
  if (!wants_nulls && !wants_keys) return CPAIMON_OK;

  CP_TRY(find_directory(search, &file, error));
  wants_nulls &= search->directory->null_rows.size > 0;
  cp_byte_ranges blocks = {0};
  cpaimon_status status;
  CP_TRY_OR(done,
            choose_blocks(search, 0, wants_keys ? search->directory->count : 0, &blocks, error));
  CP_TRY_OR(done, fetch_blocks(search, &blocks, error));
  if (search->hits->is_abandoned) goto done;
  status = (search->kind == CP_GLOBAL_BTREE ? cp_btree_search : cp_global_bitmap_search)(
      search, &blocks, wants_nulls, error);
done:
  free(blocks.items);
  return status;
}

cpaimon_status cp_index_search_advance(cp_index_search *search, bool *is_done,
                                       cpaimon_error *error) {
  cp_index_hits *hits = search->hits;
  *is_done = true;
  if (hits->is_abandoned) return CPAIMON_OK;
  cp_index_hits before = *hits;
  cp_source_begin_attempt(search->source);
  cpaimon_status status = search_file(search, error);
  if (cp_source_end_attempt(search->source)) return status;
  /* The next attempt counts the same work again. The hits so far are right. */
  *is_done = false;
  hits->block_bytes = before.block_bytes;
  hits->posting_bytes = before.posting_bytes;
  return CPAIMON_OK;
}

void cp_index_search_end(cp_index_search *search) {
  cp_shared_release((cp_shared *)search->directory);
  cp_shared_release((cp_shared *)search->checksums);
  search->directory = NULL;
  search->checksums = NULL;
}
