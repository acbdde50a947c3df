/* The diff of an append table. The rows of a split's first side are counted by their 128-bit
 * hashes, and each cancels an equal row of the second. If the counts would pass half the memory
 * limit, both sides are read in several passes, each for a share of the hashes. */
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "column/vector/copy.h"
#include "column/vector/identity.h"
#include "read/batches/sources.h"

enum { LEAST_TABLE_BYTES = 4 << 20, SPARE_SLOTS = 1024 };

typedef struct slot {
  XXH128_hash_t hash;
  uint64_t count; /* One more than the rows left to cancel, so 0 marks a free slot. */
} slot;

typedef struct append_diff {
  cp_batches base;
  cp_read_input input;
  size_t next_split;
  cp_buffer row; /* The row that is being hashed. */
  /* The pass over a split that is under way. */
  uint64_t pass;
  uint64_t pass_count;
  slot *slots;
  size_t slot_count;
  size_t used_slots;
  cp_batches *side; /* The side that is being read, or NULL. */
} append_diff;

/* `*out` is the row's slot, which may be free, or NULL if the row belongs to another pass. Only
 * the table's own columns count, and a spec's `row` has those side by side. */
static CP_STATUS find_slot(append_diff *self, const cp_vector *batch, size_t row, slot **out,
                           cpaimon_error *error) {
  const cp_type *columns = self->input.spec.schema->row;
  const cp_vector *first = &batch->children[cp_type_find_id(batch->type, columns->children[0].id)];
  cp_buffer_truncate(&self->row, 0);
  for (size_t i = 0; i < columns->child_count; i++)
    cp_vector_encode_identity(&first[i], row, &self->row);
  CP_TRY(cp_buffer_check(&self->row, error));
  XXH128_hash_t hash = XXH3_128bits(self->row.data, self->row.size);
  *out = NULL;
  if (hash.high64 % self->pass_count != self->pass) return CPAIMON_OK;
  size_t at = hash.low64 % self->slot_count;
  while (self->slots[at].count > 0 && !XXH128_isEqual(self->slots[at].hash, hash)) {
    at = (at + 1) % self->slot_count;
  }
  self->slots[at].hash = hash;
  *out = &self->slots[at];
  return CPAIMON_OK;
}

static CP_STATUS count_rows(append_diff *self, const cp_vector *batch, cpaimon_error *error) {
  for (size_t row = 0; row < batch->length; row++) {
    slot *found;
    CP_TRY(find_slot(self, batch, row, &found, error));
    if (found == NULL) continue;
    if (found->count == 0 && ++self->used_slots == self->slot_count) {
      return cp_fail(error, CPAIMON_CORRUPT,
                     "the files of %s hold more rows than their manifests say",
                     self->input.spec.table->name);
    }
    found->count = CP_MAX(found->count, 1U) + 1;
  }
  return CPAIMON_OK;
}

static CP_STATUS keep_uncancelled(append_diff *self, const cp_vector *batch, cp_vector *out,
                                  cpaimon_error *error) {
  cpaimon_status status;
  uint64_t *kept =
      CP_TRY_ALLOC(cp_alloc_zeroed(batch->memory, cp_bits_bytes(batch->length), 1), error);
  for (size_t row = 0; row < batch->length; row++) {
    slot *found;
    CP_TRY_OR(done, find_slot(self, batch, row, &found, error));
    if (found == NULL) continue;
    if (found->count > 1) {
      found->count--;
    } else {
      cp_bit_set(kept, row);
    }
  }
  CP_TRY_OR(done, cp_vector_init(out, self->base.type, batch->memory, error));
  status = cp_vector_append_selected(out, batch, kept, error);
done:
  if (status != CPAIMON_OK || out->length == 0) cp_vector_destroy(out);
  cp_free(kept);
  return status;
}

static void close_side(append_diff *self) {
  if (self->side != NULL) self->side->close(self->side);
  self->side = NULL;
}

static uint64_t most_rows_before(const cp_split *split) {
  uint64_t total = 0;
  for (size_t i = 0; i < cp_split_describe(split).before_count; i++) {
    cp_data_file file = cp_split_file(split, i);
    int64_t marked = file.only_deleted != NULL ? file.only_deleted->cardinality : -1;
    total = CP_MIN(total + (uint64_t)(marked >= 0 ? marked : file.rows), (uint64_t)INT64_MAX);
  }
  return total;
}

static CP_STATUS begin_split(append_diff *self, cpaimon_error *error) {
  const cp_runtime *runtime = self->input.spec.runtime;
  uint64_t rows = most_rows_before(self->input.splits[self->next_split++]);
  uint64_t rows_per_pass =
      CP_MAX(runtime->memory_limit / 2, LEAST_TABLE_BYTES) / (2 * sizeof(slot));
  self->pass = 0;
  self->pass_count = rows / rows_per_pass + 1;
  self->slot_count = 2 * (rows / self->pass_count) + SPARE_SLOTS;
  return cp_reserve(runtime->memory, &self->slots, 0, self->slot_count * sizeof(slot), error);
}

/* Counts the first side, and opens the second. */
static CP_STATUS begin_pass(append_diff *self, cpaimon_error *error) {
  if (++self->pass >= self->pass_count) CP_TRY(begin_split(self, error));
  memset(self->slots, 0, self->slot_count * sizeof(slot));
  self->used_slots = 0;
  CP_TRY(cp_diff_side_open(&self->input, self->next_split - 1, true, &self->side, error));
  for (bool has_more = true; has_more;) {
    cp_vector batch = {0};
    cpaimon_status status = self->side->next(self->side, &batch, error);
    if (status == CPAIMON_OK) status = count_rows(self, &batch, error);
    has_more = batch.length > 0;
    cp_vector_destroy(&batch);
    CP_TRY(status);
  }
  close_side(self);
  return cp_diff_side_open(&self->input, self->next_split - 1, false, &self->side, error);
}

static CP_STATUS next_batch(cp_batches *batches, cp_vector *out, cpaimon_error *error) {
  append_diff *self = (append_diff *)batches;
  while (out->length == 0) {
    if (self->side == NULL) {
      if (self->pass + 1 >= self->pass_count && self->next_split == self->input.split_count) break;
      CP_TRY(begin_pass(self, error));
    }
    cp_vector batch = {0};
    CP_TRY(self->side->next(self->side, &batch, error));
    if (batch.length == 0) {
      close_side(self);
      continue;
    }
    cpaimon_status status = keep_uncancelled(self, &batch, out, error);
    cp_vector_destroy(&batch);
    CP_TRY(status);
  }
  return CPAIMON_OK;
}

static void close_batches(cp_batches *batches) {
  append_diff *self = (append_diff *)batches;
  close_side(self);
  cp_free(self->slots);
  cp_buffer_destroy(&self->row);
  free(self);
}

cpaimon_status cp_append_diff_open(const cp_read_input *input, cp_batches **out,
                                   cpaimon_error *error) {
  append_diff *self = CP_TRY_ALLOC(calloc(1, sizeof *self), error);
  self->base = (cp_batches){input->spec.row, true, next_batch, close_batches};
  self->input = *input;
  *out = &self->base;
  return CPAIMON_OK;
}
