#include "format/text/compression.h"

#include "base/limits.h"
#include "base/text.h"
#include "format/codec.h"

static const struct text_codec {
  const char *suffix;
  cp_codec codec;
  bool is_grouped;
} codecs[] = {
    {".gz", CP_CODEC_GZIP},  {".bz2", CP_CODEC_BZIP2},           {".deflate", CP_CODEC_ZLIB},
    {".zst", CP_CODEC_ZSTD}, {".snappy", CP_CODEC_SNAPPY, true}, {".lz4", CP_CODEC_LZ4_BLOCK, true},
};

/* NULL for a file that is not compressed. */
static const struct text_codec *find_codec(cp_bytes name) {
  for (size_t i = 0; i < CP_COUNT_OF(codecs); i++) {
    size_t size = strlen(codecs[i].suffix);
    if (size <= name.size &&
        cp_bytes_equal_ignoring_case(cp_bytes_of(name.data + name.size - size, size),
                                     codecs[i].suffix)) {
      return &codecs[i];
    }
  }
  return NULL;
}

size_t cp_compression_suffix_size(cp_bytes name) {
  const struct text_codec *found = find_codec(name);
  return found != NULL ? strlen(found->suffix) : 0;
}

static CP_STATUS fail_too_large(cpaimon_error *error) {
  return cp_fail(error, CPAIMON_OVER_LIMIT,
                 "a compressed text file is over the page size limit of %d bytes",
                 CP_MAX_PAGE_BYTES);
}

static CP_STATUS fail_cut_short(cpaimon_error *error) {
  return cp_fail(error, CPAIMON_CORRUPT, "a compressed text file was cut short");
}

/* Each group is its decompressed size, and then blocks that are led by their compressed size. */
static CP_STATUS expand_groups(cp_codec codec, cp_bytes input, uint8_t **out, size_t *size,
                               cpaimon_error *error) {
  *size = 0;
  for (cp_cursor rest = cp_cursor_over(input); cp_cursor_left(&rest) > 0;) {
    uint32_t stated;
    if (!cp_cursor_u32be(&rest, &stated)) return fail_cut_short(error);
    size_t end = *size + stated;
    if (end > CP_MAX_PAGE_BYTES) return fail_too_large(error);
    CP_TRY(cp_reserve(NULL, out, *size, end, error));
    for (size_t expanded; *size < end; *size += expanded) {
      cp_bytes block;
      if (!cp_cursor_u32be(&rest, &stated) || !cp_cursor_take(&rest, stated, &block)) {
        return fail_cut_short(error);
      }
      CP_TRY(cp_decompress(codec, block, *out + *size, end - *size, &expanded, error));
    }
  }
  return CPAIMON_OK;
}

cpaimon_status cp_expand_text_file(cp_source *source, uint8_t **out, size_t *size,
                                   cpaimon_error *error) {
  const struct text_codec *found = find_codec(cp_bytes_of_text(cp_source_location(source)));
  if (found == NULL || cp_source_size(source) == 0) return CPAIMON_OK;
  if (cp_source_size(source) > CP_MAX_PAGE_BYTES) return fail_too_large(error);
  uint8_t *scratch = NULL;
  cp_bytes input;
  cpaimon_status status =
      cp_source_read(source, 0, (size_t)cp_source_size(source), &scratch, &input, error);
  if (status == CPAIMON_OK) {
    status = found->is_grouped ? expand_groups(found->codec, input, out, size, error)
                               : cp_decompress_growing(found->codec, input, NULL, out, size, error);
  }
  cp_free(scratch);
  return status;
}
