/* A sorter hands all its rows to a callback, but a join takes turns between two sides. So the
 * sorted rows wait in a queue. */
#include "query/diff/sorted_rows.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "column/vector/copy.h"

enum { PIECE_BYTES = 1 << 20 };

typedef struct piece {
  cp_vector rows; /* Zeroed if they are in `block`. */
  cp_block block;
} piece;

typedef struct sorted_rows {
  cp_batches base;
  cp_memory *memory;
  size_t bytes_left;
  cp_scratch *scratch;
  struct {
    piece *items;
    size_t count;
    size_t capacity;
  } pieces;
  size_t next;
} sorted_rows;

static CP_STATUS add_piece(sorted_rows *self, cp_row_list rows, cpaimon_error *error) {
  CP_TRY(CP_LIST_MAKE_ROOM(&self->pieces, error));
  piece *added = &self->pieces.items[self->pieces.count++];
  *added = (piece){0};
  CP_TRY(cp_vector_init(&added->rows, self->base.type, self->memory, error));
  for (size_t i = 0; i < self->base.type->child_count; i++) {
    CP_TRY(cp_row_list_gather(rows, i, &added->rows.children[i], error));
  }
  CP_TRY(cp_vector_commit(&added->rows, rows.count, NULL, 0, error));
  size_t size = cp_vector_size(&added->rows);
  if (size <= self->bytes_left) {
    self->bytes_left -= size;
    return CPAIMON_OK;
  }
  if (self->scratch == NULL) CP_TRY(cp_scratch_open(NULL, &self->scratch, error));
  CP_TRY(cp_block_write(self->scratch, &added->rows, &added->block, error));
  cp_vector_destroy(&added->rows);
  return CPAIMON_OK;
}

static CP_STATUS add_window(void *context, cp_row_list rows, size_t row_bytes,
                            cpaimon_error *error) {
  size_t most = PIECE_BYTES / CP_MAX(row_bytes, (size_t)1) + 1;
  for (size_t first = 0; first < rows.count; first += most) {
    CP_TRY(add_piece(context, cp_row_list_slice(rows, first, CP_MIN(most, rows.count - first)),
                     error));
  }
  return CPAIMON_OK;
}

static CP_STATUS next_batch(cp_batches *batches, cp_vector *out, cpaimon_error *error) {
  sorted_rows *self = (sorted_rows *)batches;
  if (self->next == self->pieces.count) return CPAIMON_OK;
  piece *taken = &self->pieces.items[self->next++];
  if (taken->rows.length > 0) {
    cp_vector_move(out, &taken->rows);
    return CPAIMON_OK;
  }
  cp_vector *stored;
  CP_TRY(cp_block_read(self->scratch, taken->block, batches->type, self->memory, &stored, error));
  cpaimon_status status = cp_vector_init(out, batches->type, self->memory, error);
  if (status == CPAIMON_OK) status = cp_vector_append_range(out, stored, 0, stored->length, error);
  if (status != CPAIMON_OK) cp_vector_destroy(out);
  cp_free(stored);
  return status;
}

static void close_batches(cp_batches *batches) {
  sorted_rows *self = (sorted_rows *)batches;
  for (size_t i = 0; i < self->pieces.count; i++) cp_vector_destroy(&self->pieces.items[i].rows);
  free(self->pieces.items);
  cp_scratch_close(self->scratch);
  free(self);
}

cpaimon_status cp_sorted_rows_open(cp_sorter *sorter, const cp_type *type, cp_memory *memory,
                                   size_t bytes, cp_batches **out, cpaimon_error *error) {
  sorted_rows *self = CP_TRY_ALLOC_ELSE(malloc(sizeof *self), cp_sorter_close(sorter), error);
  *self = (sorted_rows){{type, true, next_batch, close_batches}, memory, bytes};
  cpaimon_status status = cp_sorter_finish(sorter, add_window, self, error);
  cp_sorter_close(sorter);
  return CP_HAND_OVER(status, out, &self->base, close_batches(&self->base));
}
