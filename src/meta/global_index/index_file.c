#include "meta/global_index/index_file.h"

#include <isa-l/crc.h>

#include "base/limits.h"
#include "format/codec/codec.h"

/* Postings of more than a bit for each row name so many rows that every page has one. */
enum { LEAST_POSTING_LIMIT = 256 << 10, ROWS_PER_POSTING_BYTE = 8 };

static bool lies_within(cp_byte_range place, int64_t file_size) {
  return place.offset >= 0 && place.size >= 0 && place.offset <= file_size &&
         place.size <= CP_MIN(file_size - place.offset, CP_MAX_METADATA_BYTES);
}

bool cp_index_read_place(cp_cursor *cursor, int64_t file_size, cp_byte_range *out) {
  uint64_t offset, size;
  if (!cp_cursor_varint(cursor, &offset) || !cp_cursor_varint(cursor, &size)) return false;
  *out = (cp_byte_range){(int64_t)offset, (int64_t)size};
  return out->offset >= 0 && out->size >= 0 && out->offset <= file_size &&
         out->size <= file_size - out->offset;
}

/* A compressed block starts with its size. LZ4 and LZO then give both sizes again. */
static CP_STATUS decompress(uint8_t codec_number, cp_memory *memory, cp_index_block *block,
                            cpaimon_error *error) {
  static const cp_codec codecs[] = {CP_CODEC_NONE, CP_CODEC_ZSTD, CP_CODEC_LZ4_BLOCK, CP_CODEC_LZO};
  if (codec_number >= CP_COUNT_OF(codecs)) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "a block has the unknown codec %d", codec_number);
  }
  cp_codec codec = codecs[codec_number];
  if (codec == CP_CODEC_NONE) return CPAIMON_OK;
  cp_cursor cursor = cp_cursor_over(block->bytes);
  uint64_t size;
  if (!cp_cursor_varint(&cursor, &size) ||
      !cp_cursor_skip(&cursor, codec == CP_CODEC_ZSTD ? 0 : 8) ||
      size > CP_MIN(cp_decompressed_bound(codec, block->bytes.size), CP_MAX_METADATA_BYTES)) {
    return cp_fail_index(error, "a block claims an impossible size");
  }
  CP_TRY(cp_reserve(memory, &block->decompressed, 0, size, error));
  CP_TRY(cp_decompress(codec, cp_bytes_of(cursor.at, cp_cursor_left(&cursor)), block->decompressed,
                       size, &block->bytes.size, error));
  block->bytes.data = block->decompressed;
  return block->bytes.size == size ? CPAIMON_OK : cp_fail_index(error, "a block is cut short");
}

cpaimon_status cp_index_block_open(cp_bytes file, cp_byte_range place, cp_memory *memory,
                                   cp_index_block *block, cpaimon_error *error) {
  if (!lies_within(place, (int64_t)file.size - CP_BLOCK_TRAILER_BYTES)) {
    return cp_fail_index(error, "a block lies outside the file");
  }
  block->bytes = cp_bytes_of(file.data + place.offset, (size_t)place.size);
  const uint8_t *trailer = block->bytes.data + place.size;
  if (crc32_gzip_refl(0, block->bytes.data, block->bytes.size + 1) != cp_load_u32le(trailer + 1)) {
    return cp_fail_index(error, "a block fails its checksum");
  }
  return decompress(trailer[0], memory, block, error);
}

cpaimon_status cp_index_bytes_read(const cp_index_search *search, cp_byte_range place,
                                   cp_index_block *block, cpaimon_error *error) {
  if (!lies_within(place, cp_source_size(search->source))) {
    return cp_fail_index(error, "a block lies outside the file");
  }
  return cp_source_read(search->source, place.offset, (size_t)place.size, &block->scratch,
                        &block->bytes, error);
}

cpaimon_status cp_index_block_read(const cp_index_search *search, cp_byte_range place,
                                   cp_index_block *block, cpaimon_error *error) {
  cp_byte_range whole = {place.offset, place.size + CP_BLOCK_TRAILER_BYTES};
  CP_TRY(cp_index_bytes_read(search, whole, block, error));
  place.offset = 0;
  return cp_index_block_open(block->bytes, place, search->hits->memory, block, error);
}

void cp_index_block_destroy(cp_index_block *block) {
  cp_free(block->scratch);
  cp_free(block->decompressed);
}

/* A count, and for each 2^32 values their high half and a bitmap. Only the first can hold rows. */
bool cp_index_open_bitmap(cp_bytes bytes, int64_t rows, cp_roaring *out) {
  cp_cursor cursor = cp_cursor_over(bytes);
  uint64_t count;
  uint32_t high;
  *out = (cp_roaring){0};
  if (!cp_cursor_u64le(&cursor, &count) || count > 1) return false;
  if (count == 1 && (!cp_cursor_u32le(&cursor, &high) || high != 0)) return false;
  if (count == 1 && !cp_roaring_open(&cursor, out)) return false;
  return cp_cursor_left(&cursor) == 0 && out->end <= (uint64_t)rows;
}

cpaimon_status cp_index_hits_reserve(cp_index_hits *hits, cpaimon_error *error) {
  if (hits->bits != NULL) return CPAIMON_OK;
  hits->bits = CP_TRY_ALLOC(
      cp_alloc_zeroed(hits->memory, cp_bits_words((size_t)hits->rows), sizeof *hits->bits), error);
  return CPAIMON_OK;
}

cpaimon_status cp_index_hits_add_bitmap(cp_index_hits *hits, cp_bytes bytes, cpaimon_error *error) {
  cp_roaring bitmap;
  if (!cp_index_open_bitmap(bytes, hits->rows, &bitmap)) {
    return cp_fail_index(error, "a bitmap is damaged");
  }
  CP_TRY(cp_index_hits_reserve(hits, error));
  cp_roaring_set_bits(bitmap, hits->bits);
  return CPAIMON_OK;
}

bool cp_index_hits_afford(cp_index_hits *hits, int64_t posting_bytes) {
  int64_t limit = CP_MAX(LEAST_POSTING_LIMIT, hits->rows / ROWS_PER_POSTING_BYTE);
  hits->is_abandoned |= posting_bytes > limit - hits->posting_bytes;
  if (!hits->is_abandoned) hits->posting_bytes += posting_bytes;
  return !hits->is_abandoned;
}

cpaimon_status cp_block_directory_reserve(cp_block_directory *directory, size_t count,
                                          cpaimon_error *error) {
  if (count > CP_MAX_METADATA_BYTES / (sizeof(cp_byte_range) + sizeof(cp_bytes))) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "it claims %zu blocks", count);
  }
  directory->blocks = CP_TRY_ALLOC(CP_ARENA_NEW(&directory->arena, cp_byte_range, count), error);
  directory->bounds = CP_TRY_ALLOC(CP_ARENA_NEW(&directory->arena, cp_bytes, count + 1), error);
  directory->count = count;
  return CPAIMON_OK;
}
