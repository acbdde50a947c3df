/* A block has a power of two of records. If they prove too large, or one of them cannot be read,
 * an empty block stands in their place, and says to look for a smaller one. */
#include "lookup/record_blocks.h"

#include "column/vector/copy.h"
#include "lookup/row_coding.h"

enum {
  MOST_SHIFT = 14,
  SHIFT_STEP = 4,
  MOST_STORED_BYTES = 1 << 20, /* Of a block's records, in their file. */
  MOST_DECODED_BYTES = 16 << 20
};

typedef struct gathering {
  cp_vector records;
  size_t most_bytes;
} gathering;

static CP_STATUS gather(void *context, cp_vector *batch, cpaimon_error *error) {
  gathering *self = context;
  if (self->records.type == NULL) {
    cp_vector_move(&self->records, batch);
    cp_vector_limit_bytes(&self->records, 0);
  } else {
    CP_TRY(cp_vector_append_range(&self->records, batch, 0, batch->length, error));
  }
  if (cp_vector_size(&self->records) <= self->most_bytes) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_OVER_LIMIT, "the records are too large for one block");
}

static CP_STATUS derive_block(const cp_file_search *search, cp_block_name name, int64_t position,
                              int shift, const cp_cached_block **out, cpaimon_error *error) {
  size_t limit = search->view->context.spec.runtime->memory_limit;
  gathering all = {.most_bytes =
                       shift == 0 ? SIZE_MAX : CP_MIN(limit / 4, (size_t)MOST_DECODED_BYTES)};
  cp_buffer bytes = {0};
  size_t head_size = CP_BLOCK_PREFIX;
  cp_buffer_append(&bytes, &(uint64_t){0}, CP_BLOCK_PREFIX);
  cpaimon_status status =
      cp_lookup_read_records(search, search->view->record, position >> shift << shift,
                             INT64_C(1) << shift, gather, &all, error);
  if (status == CPAIMON_OK) {
    status = cp_rows_pack(&all.records, &bytes, &head_size, error);
  } else if (shift > 0 && (status == CPAIMON_OVER_LIMIT || status == CPAIMON_BAD_VALUE)) {
    status = CPAIMON_OK;
  }
  cp_vector_destroy(&all.records);
  if (status == CPAIMON_OK)
    status = cp_block_add(search->blocks, name, &bytes, head_size, out, error);
  cp_buffer_destroy(&bytes);
  return status;
}

static int first_shift(const cp_lookup_file *file) {
  int shift = MOST_SHIFT;
  for (int64_t row_bytes = file->size / file->rows;
       shift > 0 && row_bytes > MOST_STORED_BYTES >> shift;)
    shift--;
  return shift;
}

cpaimon_status cp_lookup_append_record(const cp_file_search *search, int64_t position,
                                       cp_vector *records, cpaimon_error *error) {
  int losses = 0;
  for (int shift = first_shift(search->file);;) {
    cp_block_name name = {&search->file->records,
                          (uint64_t)(position >> shift) * (MOST_SHIFT + 1) + (uint64_t)shift};
    const cp_cached_block *block = losses == 0 ? cp_block_find(search->blocks, name) : NULL;
    if (block == NULL) CP_TRY(derive_block(search, name, position, shift, &block, error));
    cp_bytes head = cp_block_head(block), page;
    if (head.size == 0 && shift > 0) {
      shift = CP_MAX(shift - SHIFT_STEP, 0);
      continue;
    }
    size_t row = (size_t)(position & ((INT64_C(1) << shift) - 1)), offset, size;
    CP_TRY(cp_rows_locate(head, row, &offset, &size, error));
    if (cp_block_read_range(search->blocks, CP_BLOCK_PREFIX + head.size + offset, size, &page)) {
      return cp_rows_unpack(head, page, row, records, error);
    }
    /* The disk has lost the block. If it loses a new one too, it is failing or far too small. */
    search->blocks->keeps_next_whole = losses++ > 0;
    if (losses > 2)
      return cp_fail(error, CPAIMON_CORRUPT, "a block of the lookup's cache is damaged");
  }
}
