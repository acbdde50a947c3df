/* A block has a power of two of records. If they prove too large, or one of them cannot be read,
 * an empty block stands in their place, and says to look for a smaller one. */
#include "lookup/record_blocks.h"

#include "lookup/derive.h"
#include "lookup/row_coding.h"

enum {
  MOST_SHIFT = 14,
  SHIFT_STEP = 4,
  MOST_STORED_BYTES = 1 << 20, /* Of a block's records, in their file. */
  MOST_DECODED_BYTES = 16 << 20
};

static CP_STATUS derive_block(const cp_file_search *search, const cp_block_recipe *recipe,
                              int64_t stretch, const cp_cached_block **out, cpaimon_error *error) {
  cpaimon_status status = cp_derive_block(search, recipe, stretch, out, error);
  if (recipe->rows == 1 || (status != CPAIMON_OVER_LIMIT && status != CPAIMON_BAD_VALUE))
    return status;
  cp_buffer empty = {0};
  cp_buffer_append(&empty, &(uint64_t){0}, CP_BLOCK_PREFIX);
  status =
      cp_block_add(search->blocks, cp_recipe_name(recipe, stretch), &empty, empty.size, out, error);
  cp_buffer_destroy(&empty);
  return status;
}

static cp_block_recipe recipe_for(const cp_file_search *search, int shift) {
  size_t limit =
      CP_MIN(search->view->context.spec.runtime->memory_limit / 4, (size_t)MOST_DECODED_BYTES);
  return (cp_block_recipe){&search->file->records,
                           search->view->record,
                           INT64_C(1) << shift,
                           shift == 0 ? SIZE_MAX : limit,
                           (uint64_t)shift,
                           MOST_SHIFT + 1,
                           cp_rows_pack};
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
    cp_block_recipe recipe = recipe_for(search, shift);
    const cp_cached_block *block =
        losses == 0 ? cp_block_find(search->blocks, cp_recipe_name(&recipe, position >> shift))
                    : NULL;
    if (block == NULL) CP_TRY(derive_block(search, &recipe, position >> shift, &block, error));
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
