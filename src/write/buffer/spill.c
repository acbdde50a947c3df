#include "write/buffer/spill.h"

#include <stdlib.h>

#include "base/containers/array.h"

static int compare_keys(const cp_spill_area *area, const cp_vector *a, size_t a_row,
                        const cp_vector *b, size_t b_row) {
  return cp_rows_compare(area->keys, a, a_row, b, b_row);
}

cpaimon_status cp_spill_add(cp_spill *spill, const cp_spill_area *area, cp_row_list rows,
                            size_t row_bytes, cpaimon_error *error) {
  bool is_sorted = area->keys.count > 0;
  cpaimon_status status = CPAIMON_OK;
  cp_vector batch;
  CP_TRY(cp_vector_init(&batch, area->record, area->memory, error));
  for (size_t first = 0, end; first < rows.count; first = end) {
    end = CP_MIN(first + area->block_bytes / row_bytes + 1, rows.count);
    if (is_sorted) end = cp_row_list_end_of_key(rows, area->keys, end);
    cp_vector_clear(&batch);
    CP_TRY_OR(done,
              cp_row_list_gather_all(cp_row_list_slice(rows, first, end - first), &batch, error));
    CP_TRY_OR(done, CP_LIST_MAKE_ROOM(&spill->blocks, error));
    struct cp_spilled_block *added = &spill->blocks.items[spill->blocks.count];
    CP_TRY_OR(done, cp_block_write(area->scratch, &batch, &added->block, error));
    /* The runs of an append table are read as one. */
    added->starts_run = is_sorted ? first == 0 : spill->blocks.count == 0;
    spill->blocks.count++;
    spill->bytes += added->block.size;
    if (added->starts_run) spill->merge_bytes += added->block.size;
  }

done:
  cp_vector_destroy(&batch);
  return status;
}

/* The blocks from `first` to `next` are in memory, less the first `used_rows`. */
typedef struct run {
  size_t first;
  size_t used_rows;
  size_t next;
  size_t end;
} run;

typedef struct merge {
  const cp_spill *spill;
  const cp_spill_area *area;
  cp_vector **loaded; /* By block. */
  size_t loaded_count;
  size_t loaded_bytes;
  size_t loaded_rows;
  run *runs;
  size_t run_count;
} merge;

static CP_STATUS load_next(merge *self, run *from, cpaimon_error *error) {
  const cp_spill_area *area = self->area;
  cp_block block = self->spill->blocks.items[from->next].block;
  CP_TRY(cp_block_read(area->scratch, block, area->record, area->memory, &self->loaded[from->next],
                       error));
  self->loaded_count++;
  self->loaded_bytes += block.size;
  self->loaded_rows += self->loaded[from->next++]->length;
  return CPAIMON_OK;
}

static void free_first(merge *self, run *from) {
  self->loaded_count--;
  self->loaded_bytes -= self->spill->blocks.items[from->first].block.size;
  self->loaded_rows -= self->loaded[from->first]->length;
  cp_free(self->loaded[from->first]);
  self->loaded[from->first++] = NULL;
}

/* Of the runs with blocks still on disk, the one whose loaded keys end first. Every key up to there
 * is in memory. NULL if all is. */
static run *find_bounding_run(const merge *self) {
  run *least = NULL;
  for (run *other = self->runs; other < self->runs + self->run_count; other++) {
    if (other->next == other->end) continue;
    if (other->first == other->next) return other;
    const cp_vector *a = self->loaded[other->next - 1];
    const cp_vector *b = least != NULL ? self->loaded[least->next - 1] : NULL;
    if (b == NULL || compare_keys(self->area, a, a->length - 1, b, b->length - 1) < 0)
      least = other;
  }
  return least;
}

/* Gives the block whose last key ends the window, or NULL if that takes all that is loaded. */
static CP_STATUS fill(merge *self, size_t window_bytes, const cp_vector **bound,
                      cpaimon_error *error) {
  run *least;
  while ((least = find_bounding_run(self)) != NULL &&
         (least->first == least->next || self->loaded_bytes < window_bytes)) {
    CP_TRY(load_next(self, least, error));
  }
  *bound = least != NULL && self->run_count > 1 ? self->loaded[least->next - 1] : NULL;
  return CPAIMON_OK;
}

static size_t rows_within(const merge *self, const cp_vector *block, size_t low,
                          const cp_vector *bound) {
  size_t high = block->length;
  while (bound != NULL && low < high) {
    size_t middle = low + (high - low) / 2;
    if (compare_keys(self->area, block, middle, bound, bound->length - 1) <= 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return high;
}

static CP_STATUS visit_window(merge *self, const cp_vector *bound, cp_window_visitor visit,
                              void *context, cpaimon_error *error) {
  cp_vector *batches = CP_TRY_ALLOC(calloc(self->loaded_count + 1, sizeof *batches), error);
  cp_batch_row *order = CP_TRY_ALLOC_ELSE(
      cp_alloc_array(self->area->memory, self->loaded_rows, sizeof *order), free(batches), error);
  cp_row_list rows = {batches, 0, order, 0};
  for (run *from = self->runs; from < self->runs + self->run_count; from++) {
    for (size_t i = from->first, row = from->used_rows; i < from->next; i++, row = 0) {
      size_t end = rows_within(self, self->loaded[i], row, bound);
      from->used_rows += end - row;
      for (; row < end; row++)
        order[rows.count++] = (cp_batch_row){(uint32_t)rows.batch_count, (uint32_t)row};
      batches[rows.batch_count++] = *self->loaded[i];
    }
  }
  cpaimon_status status =
      visit(context, rows, self->loaded_bytes / CP_MAX(self->loaded_rows, 1), error);
  cp_free(order);
  free(batches);
  for (run *from = self->runs; from < self->runs + self->run_count; from++) {
    while (from->first < from->next && from->used_rows >= self->loaded[from->first]->length) {
      from->used_rows -= self->loaded[from->first]->length;
      free_first(self, from);
    }
  }
  return status;
}

cpaimon_status cp_spill_read(const cp_spill *spill, const cp_spill_area *area, size_t window_bytes,
                             cp_window_visitor visit, void *context, cpaimon_error *error) {
  size_t count = spill->blocks.count;
  if (count == 0) return CPAIMON_OK;
  cpaimon_status status = CPAIMON_OK;
  merge self = {spill, area, CP_TRY_ALLOC(calloc(count, sizeof(cp_vector *)), error)};
  self.runs = CP_TRY_ALLOC_OR(done, calloc(count, sizeof *self.runs), error);
  for (size_t i = 0; i < count; i++) {
    if (spill->blocks.items[i].starts_run) self.runs[self.run_count++] = (run){i, 0, i};
    self.runs[self.run_count - 1].end = i + 1;
  }
  for (;;) {
    const cp_vector *bound;
    CP_TRY_OR(done, fill(&self, window_bytes, &bound, error));
    if (self.loaded_count == 0) break;
    CP_TRY_OR(done, visit_window(&self, bound, visit, context, error));
  }

done:
  for (size_t i = 0; i < count; i++) cp_free(self.loaded[i]);
  free((void *)self.loaded);
  free(self.runs);
  return status;
}

void cp_spill_discard(cp_spill *spill, const cp_spill_area *area) {
  for (size_t i = 0; i < spill->blocks.count; i++) {
    cp_block block = spill->blocks.items[i].block;
    cp_scratch_discard(area->scratch, block.offset, (int64_t)block.size);
  }
  cp_spill_destroy(spill);
}

void cp_spill_destroy(cp_spill *spill) {
  free(spill->blocks.items);
  *spill = (cp_spill){0};
}
