/* A deletion vector is a big-endian size, that many bytes of magic and bitmap, and their CRC-32. */
#include "meta/index/deletion_vector.h"

#include <inttypes.h>
#include <isa-l/crc.h>

#include "base/containers/roaring_union.h"
#include "column/vector/bits.h"

enum {
  MAGIC_32 = 1581511376, /* Big-endian. */
  MAGIC_64 = 1681511377, /* Little-endian. */
  FRAME_BYTES = 8        /* The size and the checksum, which only a 64-bit length includes. */
};

cp_byte_range cp_deletion_vector_range(const cp_deletion_file *deletions) {
  int64_t length = CP_MIN(CP_MAX(deletions->length, 0), INT32_MAX);
  return (cp_byte_range){deletions->offset, length + FRAME_BYTES};
}

/* Each of these returns what is wrong, or NULL. */

static const char *apply_bitmap(cp_cursor *cursor, uint64_t base, uint64_t *live, uint64_t rows,
                                uint64_t *deleted) {
  cp_roaring bitmap;
  if (!cp_roaring_open(cursor, &bitmap)) return "has a damaged bitmap";
  if (bitmap.cardinality == 0) return NULL;
  if (base > rows || bitmap.end > rows - base) return "deletes a row past the end of its data file";
  cp_roaring_clear_bits(bitmap, live + base / 64);
  *deleted += bitmap.cardinality;
  return NULL;
}

static const char *apply_bitmaps(cp_cursor *cursor, uint64_t *live, uint64_t rows,
                                 uint64_t *deleted) {
  uint64_t count, least_key = 0;
  if (!cp_cursor_u64le(cursor, &count)) return "is cut short";
  for (uint64_t i = 0; i < count; i++) {
    uint32_t key;
    if (!cp_cursor_u32le(cursor, &key)) return "is cut short";
    if (key < least_key) return "has its bitmaps out of order";
    least_key = (uint64_t)key + 1;
    const char *fault = apply_bitmap(cursor, (uint64_t)key << 32, live, rows, deleted);
    if (fault != NULL) return fault;
  }
  return NULL;
}

static const char *open_frame(cp_bytes bytes, cp_bytes *body) {
  cp_cursor frame = cp_cursor_over(bytes);
  uint32_t size, checksum;
  if (!cp_cursor_u32be(&frame, &size) || !cp_cursor_take(&frame, size, body) ||
      !cp_cursor_u32be(&frame, &checksum)) {
    return "is cut short";
  }
  return crc32_gzip_refl(0, body->data, body->size) != checksum ? "fails its checksum" : NULL;
}

static const char *apply(const cp_deletion_file *deletions, cp_bytes bytes, uint64_t *live,
                         uint64_t rows) {
  uint32_t magic;
  cp_bytes body;
  const char *fault = open_frame(bytes, &body);
  if (fault != NULL) return fault;

  cp_cursor cursor = cp_cursor_over(body);
  if (!cp_cursor_u32le(&cursor, &magic)) return "is cut short";
  bool is_wide = magic == MAGIC_64;
  if (!is_wide && __builtin_bswap32(magic) != MAGIC_32) return "has an unknown magic number";
  if ((int64_t)body.size + (is_wide ? FRAME_BYTES : 0) != deletions->length) {
    return "has another size than the index manifest gives";
  }

  uint64_t deleted = 0;
  fault = is_wide ? apply_bitmaps(&cursor, live, rows, &deleted)
                  : apply_bitmap(&cursor, 0, live, rows, &deleted);
  if (fault == NULL && deletions->cardinality >= 0 && deleted != (uint64_t)deletions->cardinality) {
    return "has another cardinality than the index manifest gives";
  }
  return fault;
}

static CP_STATUS report(const cp_deletion_file *deletions, const char *fault,
                        cpaimon_error *error) {
  if (fault == NULL) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_CORRUPT, "%s: the deletion vector at byte %" PRId64 " %s",
                 deletions->location, deletions->offset, fault);
}

cpaimon_status cp_deletion_vector_apply(const cp_deletion_file *deletions, cp_bytes bytes,
                                        uint64_t *live, int64_t rows, cpaimon_error *error) {
  return report(deletions, apply(deletions, bytes, live, (uint64_t)CP_MAX(rows, 0)), error);
}

cpaimon_status cp_deletion_vector_trim(const cp_deletion_file *deletions, cp_bytes *bytes,
                                       cpaimon_error *error) {
  cp_bytes body = {0};
  CP_TRY(report(deletions, open_frame(*bytes, &body), error));
  bytes->size = body.size + FRAME_BYTES;
  return CPAIMON_OK;
}

static void add_u32le(cp_buffer *out, uint32_t value) {
  cp_buffer_append(out, &value, sizeof value);
}

/* A bitmap for each 2^32 rows. */
static void add_bitmaps(const uint64_t *words, size_t word_count, cp_buffer *out) {
  const uint64_t span = (UINT64_C(1) << 32) / 64, count = (word_count + span - 1) / span;
  cp_buffer_append(out, &count, sizeof count);
  for (uint64_t key = 0; key < count; key++) {
    add_u32le(out, (uint32_t)key);
    cp_roaring_write_bits(words + key * span, CP_MIN(word_count - key * span, span), out);
  }
}

cpaimon_status cp_deletion_vector_write(const uint64_t *deleted, int64_t rows, bool is_wide,
                                        cp_buffer *out, int64_t *length, cpaimon_error *error) {
  if (!is_wide && rows > INT32_MAX) {
    return cp_fail(error, CPAIMON_OVER_LIMIT,
                   "deleting from a file of %" PRId64 " rows needs deletion-vectors.bitmap64",
                   rows);
  }
  add_u32le(out, 0);
  size_t start = out->size, word_count = cp_bits_words((size_t)rows);
  add_u32le(out, is_wide ? MAGIC_64 : __builtin_bswap32(MAGIC_32));
  (is_wide ? add_bitmaps : cp_roaring_write_bits)(deleted, word_count, out);
  CP_TRY(cp_buffer_check(out, error));
  size_t size = out->size - start;
  uint32_t stored_size = __builtin_bswap32((uint32_t)size);
  cp_copy(out->data + start - sizeof stored_size, &stored_size, sizeof stored_size);
  add_u32le(out, __builtin_bswap32(crc32_gzip_refl(0, (const uint8_t *)out->data + start, size)));
  *length = (int64_t)size + (is_wide ? FRAME_BYTES : 0);
  return cp_buffer_check(out, error);
}
