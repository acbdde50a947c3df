#include "write/append/sorter.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "base/platform/resources.h"
#include "column/vector/copy.h"
#include "merge/ordering.h"

enum {
  MOST_HELD_BYTES = 3 << 29, /* The strings of a key column must fit in one vector. */
  MOST_HELD_ROWS = 1 << 23,
  SORTING_BYTES_PER_ROW = 2 * sizeof(cp_batch_row) + 2 * sizeof(uint64_t) + 2 * sizeof(uint32_t),
  BLOCKS_IN_RUN = 256,
  MOST_BLOCK_BYTES = 256 << 10,
  USUAL_WINDOW_BYTES = 16 << 20,
  LEVELS = 32,
  LEAST_TRIMMED_BYTES = 4 << 20,
  MOST_UNTRIMMED_THREADS = 2
};

struct cp_sorter {
  cp_sorter_options options;
  cp_arena arena;
  /* Its records end in the code, if there is one, and the row's number. That is the last of its
   * keys, so that no key has more rows than fit in a window, and ties keep their order. */
  cp_spill_area area;
  cp_field_positions keys; /* Without the number. */
  int64_t next_number;

  struct {
    cp_vector *items;
    size_t count;
    size_t capacity;
  } batches;
  size_t rows;
  size_t bytes;
  size_t key_bytes;

  /* When a level has more runs than can be merged at once, they become one run of the next. */
  cp_spill levels[LEVELS];
  size_t run_bytes; /* How much of the memory the rows themselves may take. */
};

static CP_STATUS describe_records(cp_sorter *self, cpaimon_error *error) {
  const cp_sorter_options *options = &self->options;
  size_t given = options->record->child_count, count = given + (options->keys.count == 0) + 1;
  cp_field *fields = CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, cp_field, count), error);
  int32_t *keys = CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, int32_t, options->keys.count + 2), error);
  size_t key_count = options->keys.count;
  memcpy(fields, options->record->children, given * sizeof *fields);
  cp_copy(keys, options->keys.items, key_count * sizeof *keys);
  for (size_t i = given; i < count; i++) {
    fields[i] = (cp_field){-1, "", cp_type_of(CPAIMON_BIGINT, false)};
    keys[key_count++] = (int32_t)i;
  }
  self->keys = (cp_field_positions){keys, key_count - 1};
  self->area.keys = (cp_field_positions){keys, key_count};
  self->area.record = CP_TRY_ALLOC(cp_type_row(&self->arena, fields, count, false), error);
  self->area.memory = CP_TRY_ALLOC(cp_memory_create_child(options->runtime->memory), error);
  return CPAIMON_OK;
}

cpaimon_status cp_sorter_open(const cp_sorter_options *options, cp_sorter **out,
                              cpaimon_error *error) {
  cp_sorter *self = CP_TRY_ALLOC(calloc(1, sizeof *self), error);
  self->options = *options;
  self->options.bytes = CP_MIN(options->bytes, (size_t)MOST_HELD_BYTES);
  cpaimon_status status = describe_records(self, error);
  return CP_HAND_OVER(status, out, self, cp_sorter_close(self));
}

static void drop_batches(cp_sorter *self) {
  bool was_large = self->bytes > LEAST_TRIMMED_BYTES;
  for (size_t i = 0; i < self->batches.count; i++) cp_vector_destroy(&self->batches.items[i]);
  self->batches.count = self->rows = self->bytes = self->key_bytes = 0;
  /* The rows lay in blocks from every thread's heap, and each heap would stay at its peak. */
  if (was_large && cp_pool_threads(self->options.runtime->pool) > MOST_UNTRIMMED_THREADS)
    cp_trim_heaps();
}

void cp_sorter_close(cp_sorter *sorter) {
  if (sorter == NULL) return;
  drop_batches(sorter);
  free(sorter->batches.items);
  for (size_t i = 0; i < LEVELS; i++) cp_spill_destroy(&sorter->levels[i]);
  cp_scratch_close(sorter->area.scratch);
  cp_memory_release(sorter->area.memory);
  cp_arena_destroy(&sorter->arena);
  free(sorter);
}

/* Sorting in memory. */

/* Gets rows in any order, and passes them on sorted. */
typedef struct stage {
  cp_sorter *sorter;
  cp_window_visitor visit;
  void *context;
} stage;

static CP_STATUS group_by_keys(const cp_sorter *self, cp_row_list rows, cp_groups *out,
                               cpaimon_error *error) {
  cpaimon_status status;
  cp_vector *keys = CP_TRY_ALLOC(calloc(self->keys.count, sizeof *keys), error);
  for (size_t i = 0; i < self->keys.count; i++) {
    size_t column = (size_t)self->keys.items[i];
    CP_TRY_OR(done, cp_vector_init(&keys[i], self->area.record->children[column].type,
                                   self->area.memory, error));
    CP_TRY_OR(done, cp_row_list_gather(rows, column, &keys[i], error));
  }
  cp_records records = {.keys = {keys, self->keys.count},
                        .run_starts = (uint32_t[]){0, (uint32_t)rows.count},
                        .run_count = 1};
  status = cp_groups_sort(&records, self->area.memory, out, error);

done:
  for (size_t i = 0; i < self->keys.count; i++) cp_vector_destroy(&keys[i]);
  free(keys);
  return status;
}

/* Older rows come first, so a stable sort need not look at their numbers. */
static CP_STATUS sort_window(void *context, cp_row_list rows, size_t row_bytes,
                             cpaimon_error *error) {
  const stage *next = context;
  const cp_sorter *self = next->sorter;
  CP_TRY(cp_monitor_check(self->options.monitor, error));
  if (rows.count == 0) return CPAIMON_OK;
  cp_groups groups;
  CP_TRY(group_by_keys(self, rows, &groups, error));
  cp_batch_row *order =
      CP_TRY_ALLOC_ELSE(cp_alloc_array(self->area.memory, rows.count, sizeof *order),
                        cp_groups_destroy(&groups), error);
  for (size_t i = 0; i < rows.count; i++) order[i] = rows.order[groups.records[i]];
  cp_groups_destroy(&groups);
  rows.order = order;
  cpaimon_status status = next->visit(next->context, rows, row_bytes, error);
  cp_free(order);
  return status;
}

static CP_STATUS sort_batches(cp_sorter *self, cp_window_visitor visit, void *context,
                              cpaimon_error *error) {
  if (self->rows == 0) return CPAIMON_OK;
  cp_batch_row *order =
      CP_TRY_ALLOC(cp_alloc_array(self->area.memory, self->rows, sizeof *order), error);
  cp_row_list rows = {self->batches.items, self->batches.count, order};
  for (uint32_t batch = 0; batch < rows.batch_count; batch++) {
    for (uint32_t row = 0; row < rows.batches[batch].length; row++) {
      order[rows.count++] = (cp_batch_row){batch, row};
    }
  }
  cpaimon_status status =
      sort_window(&(stage){self, visit, context}, rows, self->bytes / self->rows + 1, error);
  cp_free(order);
  drop_batches(self);
  return status;
}

/* Spilling. */

/* One run in the making, from windows that follow each other. */
typedef struct new_run {
  cp_sorter *sorter;
  cp_spill *level;
  bool has_begun;

  cp_row_list rows; /* The window at hand. Each thread spills a slice of it. */
  size_t row_bytes;
  cp_spill *slices;
  size_t slice_count;
} new_run;

static CP_STATUS spill_slice(void *context, size_t index, int worker, cpaimon_error *error) {
  (void)worker;
  const new_run *run = context;
  size_t first = run->rows.count * index / run->slice_count;
  size_t end = run->rows.count * (index + 1) / run->slice_count;
  return cp_spill_add(&run->slices[index], &run->sorter->area,
                      cp_row_list_slice(run->rows, first, end - first), run->row_bytes, error);
}

static CP_STATUS join_slices(new_run *run, cpaimon_error *error) {
  cp_spill *level = run->level;
  for (const cp_spill *slice = run->slices; slice < run->slices + run->slice_count; slice++) {
    for (size_t i = 0; i < slice->blocks.count; i++) {
      cp_block block = slice->blocks.items[i].block;
      CP_TRY(CP_LIST_MAKE_ROOM(&level->blocks, error));
      level->blocks.items[level->blocks.count++] =
          (struct cp_spilled_block){block, !run->has_begun};
      level->bytes += block.size;
      if (!run->has_begun) level->merge_bytes += block.size;
      run->has_begun = true;
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS spill_window(void *context, cp_row_list rows, size_t row_bytes,
                              cpaimon_error *error) {
  new_run *run = context;
  const cp_sorter *self = run->sorter;
  const cp_runtime *runtime = self->options.runtime;
  run->rows = rows;
  run->row_bytes = CP_MAX(row_bytes, 1);
  /* Some blocks for each slice, and a few slices for each thread. */
  run->slice_count = CP_MIN(rows.count * row_bytes / (4 * self->area.block_bytes) + 1,
                            4 * (size_t)cp_runtime_threads(runtime));
  run->slices = CP_TRY_ALLOC(calloc(run->slice_count, sizeof *run->slices), error);
  cpaimon_status status = cp_pool_for_each(runtime->pool, run->slice_count, spill_slice, run,
                                           self->options.monitor, error);
  if (status == CPAIMON_OK) status = join_slices(run, error);
  for (size_t i = 0; i < run->slice_count; i++) cp_spill_destroy(&run->slices[i]);
  free(run->slices);
  return status;
}

static CP_STATUS merge_level(cp_sorter *self, size_t level, cp_window_visitor visit, void *context,
                             cpaimon_error *error) {
  cp_spill *runs = &self->levels[level];
  size_t window =
      CP_MIN(CP_MAX(4 * runs->merge_bytes, (size_t)USUAL_WINDOW_BYTES), self->run_bytes);
  return cp_spill_read(runs, &self->area, window, sort_window, &(stage){self, visit, context},
                       error);
}

static CP_STATUS move_up(cp_sorter *self, size_t level, cpaimon_error *error) {
  CP_TRY(merge_level(self, level, spill_window, &(new_run){self, &self->levels[level + 1]}, error));
  cp_spill_discard(&self->levels[level], &self->area);
  return CPAIMON_OK;
}

static bool is_full(const cp_sorter *self, const cp_spill *level) {
  size_t runs = 0;
  if (level->merge_bytes < self->run_bytes / 4) return false;
  for (size_t i = 0; i < level->blocks.count; i++) runs += level->blocks.items[i].starts_run;
  return runs > 1;
}

static CP_STATUS check_disk_limit(const cp_sorter *self, cpaimon_error *error) {
  size_t bytes = self->bytes;
  for (size_t i = 0; i < LEVELS; i++) bytes += self->levels[i].bytes;
  int64_t most = self->options.most_spill_bytes;
  if ((int64_t)bytes <= most) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_OVER_LIMIT,
                 "the rows to sort do not fit in memory, and the option '%s' keeps them off the "
                 "disk; change it, or raise the memory limit",
                 most == 0 ? "write-buffer-spillable" : "write-buffer-spill.max-disk-size");
}

static CP_STATUS spill_batches(cp_sorter *self, cpaimon_error *error) {
  CP_TRY(check_disk_limit(self, error));
  if (self->area.scratch == NULL) {
    CP_TRY(cp_scratch_open(NULL, &self->area.scratch, error));
    self->run_bytes = self->bytes;
    self->area.block_bytes = CP_MAX(CP_MIN(self->bytes / BLOCKS_IN_RUN, (size_t)MOST_BLOCK_BYTES),
                                    (size_t)CP_LEAST_COUNTED_BLOCK);
  }
  CP_TRY(sort_batches(self, spill_window, &(new_run){self, self->levels}, error));
  for (size_t i = 0; i + 1 < LEVELS && is_full(self, &self->levels[i]); i++) {
    CP_TRY(move_up(self, i, error));
  }
  return CPAIMON_OK;
}

/* Taking rows. */

static CP_STATUS add_numbers(cp_vector *column, const int64_t *given, int64_t first, size_t count,
                             cpaimon_error *error) {
  CP_TRY(cp_vector_reserve(column, count, error));
  int64_t *values = column->values;
  for (size_t i = 0; i < count; i++) values[i] = given != NULL ? given[i] : first + (int64_t)i;
  return cp_vector_commit(column, count, NULL, 0, error);
}

/* A read's own batches would count against it for as long as they are held, and stall it. */
static CP_STATUS copy_batch(cp_sorter *self, const cp_vector *batch, const int64_t *codes,
                            cp_vector *out, cpaimon_error *error) {
  size_t rows = batch->length, column = 0;
  CP_TRY(cp_vector_init(out, self->area.record, self->area.memory, error));
  for (; column < self->options.record->child_count; column++) {
    CP_TRY(
        cp_vector_append_range(&out->children[column], &batch->children[column], 0, rows, error));
  }
  if (codes != NULL) CP_TRY(add_numbers(&out->children[column++], codes, 0, rows, error));
  CP_TRY(add_numbers(&out->children[column], NULL, self->next_number, rows, error));
  self->next_number += (int64_t)rows;
  return cp_vector_commit(out, rows, NULL, 0, error);
}

cpaimon_status cp_sorter_add(cp_sorter *sorter, const cp_vector *batch, const int64_t *codes,
                             cpaimon_error *error) {
  CP_TRY(CP_LIST_MAKE_ROOM(&sorter->batches, error));
  cp_vector *copy = &sorter->batches.items[sorter->batches.count++];
  *copy = (cp_vector){0};
  CP_TRY(copy_batch(sorter, batch, codes, copy, error));
  sorter->rows += copy->length;
  sorter->bytes += cp_vector_size(copy);
  for (size_t i = 0; i < sorter->keys.count; i++) {
    sorter->key_bytes += cp_vector_size(&copy->children[sorter->keys.items[i]]);
  }
  size_t held = CP_MAX(sorter->bytes, cp_memory_used(sorter->area.memory));
  size_t needed = held + sorter->key_bytes + sorter->rows * SORTING_BYTES_PER_ROW;
  if (needed < sorter->options.bytes && sorter->rows < MOST_HELD_ROWS) return CPAIMON_OK;
  return spill_batches(sorter, error);
}

cpaimon_status cp_sorter_finish(cp_sorter *sorter, cp_window_visitor visit, void *context,
                                cpaimon_error *error) {
  if (sorter->area.scratch == NULL) return sort_batches(sorter, visit, context, error);
  CP_TRY(spill_batches(sorter, error));
  size_t top = LEVELS - 1;
  while (top > 0 && sorter->levels[top].blocks.count == 0) top--;
  for (size_t level = 0; level < top; level++) CP_TRY(move_up(sorter, level, error));
  return merge_level(sorter, top, visit, context, error);
}
