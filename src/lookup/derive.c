#include "lookup/derive.h"

#include "column/vector/copy.h"

enum { MOST_NEIGHBOURS = 4 };

typedef struct part {
  cp_vector records;
  cp_buffer bytes;
  size_t head_end;
} part;

typedef struct derivation {
  const cp_block_recipe *recipe;
  part parts[MOST_NEIGHBOURS];
  size_t count; /* Of the parts that have records. */
  size_t bytes;
} derivation;

static CP_STATUS gather(void *context, cp_vector *batch, cpaimon_error *error) {
  derivation *self = context;
  size_t each = (size_t)self->recipe->rows;
  self->bytes += cp_vector_size(batch);
  if (self->bytes > self->recipe->most_bytes) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "the records are too large for one block");
  }
  for (size_t first = 0, count; first < batch->length; first += count) {
    if (self->count == 0 || self->parts[self->count - 1].records.length == each) {
      CP_TRY(
          cp_vector_init(&self->parts[self->count++].records, batch->type, batch->memory, error));
    }
    cp_vector *records = &self->parts[self->count - 1].records;
    count = CP_MIN(batch->length - first, each - records->length);
    CP_TRY(cp_vector_append_range(records, batch, first, count, error));
  }
  return CPAIMON_OK;
}

static CP_STATUS make_part(void *context, size_t index, int worker, cpaimon_error *error) {
  (void)worker;
  derivation *self = context;
  part *made = &self->parts[index];
  cp_buffer_append(&made->bytes, &(uint64_t){0}, CP_BLOCK_PREFIX);
  cpaimon_status status = self->recipe->make(&made->records, &made->bytes, &made->head_end, error);
  cp_vector_destroy(&made->records);
  return status;
}

static CP_STATUS derive(const cp_file_search *search, const cp_block_recipe *recipe,
                        int64_t stretch, int64_t together, const cp_cached_block **out,
                        cpaimon_error *error) {
  derivation self = {recipe};
  int64_t first = stretch - stretch % together;
  cpaimon_status status;
  CP_TRY_OR(done, cp_lookup_read_records(search, recipe->row, first * recipe->rows,
                                         together * recipe->rows, gather, &self, error));
  CP_TRY_OR(done, cp_pool_for_each(search->view->context.spec.runtime->pool, self.count, make_part,
                                   &self, search->monitor, error));
  /* The wanted block comes last, and so stays pinned. */
  for (size_t step = 1; step <= self.count; step++) {
    size_t i = ((size_t)(stretch - first) + step) % self.count;
    CP_TRY_OR(done, cp_block_add(search->blocks, cp_recipe_name(recipe, first + (int64_t)i),
                                 &self.parts[i].bytes, self.parts[i].head_end, out, error));
  }

done:
  for (size_t i = 0; i < self.count; i++) {
    cp_vector_destroy(&self.parts[i].records);
    cp_buffer_destroy(&self.parts[i].bytes);
  }
  return status;
}

cpaimon_status cp_derive_block(const cp_file_search *search, const cp_block_recipe *recipe,
                               int64_t stretch, const cp_cached_block **out, cpaimon_error *error) {
  if (recipe->rows > 1 && !cp_block_cache_is_full(search->blocks->cache)) {
    cpaimon_status status = derive(search, recipe, stretch, MOST_NEIGHBOURS, out, error);
    if (status != CPAIMON_OVER_LIMIT && status != CPAIMON_BAD_VALUE) return status;
  }
  return derive(search, recipe, stretch, 1, out, error);
}
