/* Comparing rows by primary key: a merge join of each bucket's two states, in key order.
 *
 * Where a key may have moved to another bucket or partition, the rows that find no partner in their
 * bucket are sorted, and joined once more at the end. That also makes the join right for splits
 * that cannot be read in key order. */
#include <stdlib.h>

#include "column/vector/copy.h"
#include "column/vector/identity.h"
#include "query/diff/changed_keys.h"
#include "query/diff/sorted_rows.h"
#include "read/read.h"

enum { BATCH_ROWS = 1 << 16, UNPAIRED_ROWS = 1 << 12 };

typedef struct cursor {
  cp_batches *batches; /* NULL once they have ended. */
  cp_vector batch;
  size_t row;
  cp_vector unpaired; /* On their way to the sorter. */
  cp_sorter *sorter;
} cursor;

typedef struct key_join {
  cp_comparer base;
  cp_comparer_input input;
  size_t next_bucket;
  cp_arena arena; /* For the bucket at hand. */
  const cp_branch_scan *scan;
  cursor sides[CP_END_COUNT];
  size_t batch_bytes;
  bool sorts_unpaired;
} key_join;

static void close_batches(cursor *side) {
  cp_vector_destroy(&side->batch);
  if (side->batches != NULL) side->batches->close(side->batches);
  side->batches = NULL;
  side->row = 0;
}

static CP_STATUS ensure_row(cursor *side, cpaimon_error *error) {
  if (side->batches == NULL || side->row < side->batch.length) return CPAIMON_OK;
  cp_vector_destroy(&side->batch);
  side->row = 0;
  CP_TRY(side->batches->next(side->batches, &side->batch, error));
  if (side->batch.length == 0) close_batches(side);
  return CPAIMON_OK;
}

static CP_STATUS pass_to_sorter(key_join *self, cursor *side, cpaimon_error *error) {
  if (side->unpaired.length == 0) return CPAIMON_OK;
  if (side->sorter == NULL) {
    cp_sorter_options options = {.runtime = self->scan->runtime,
                                 .most_spill_bytes = INT64_MAX,
                                 .record = self->scan->output,
                                 .keys = self->scan->schema->primary_keys,
                                 .bytes = self->input.bytes / 3,
                                 .monitor = self->input.monitor};
    CP_TRY(cp_sorter_open(&options, &side->sorter, error));
  }
  CP_TRY(cp_sorter_add(side->sorter, &side->unpaired, NULL, error));
  cp_vector_clear(&side->unpaired);
  return CPAIMON_OK;
}

static CP_STATUS begin_unpaired(key_join *self, cpaimon_error *error) {
  self->sorts_unpaired = false;
  for (cursor *side = self->sides; side < self->sides + CP_END_COUNT; side++) {
    CP_TRY(pass_to_sorter(self, side, error));
    cp_sorter *sorter = side->sorter;
    side->sorter = NULL;
    if (sorter == NULL) continue;
    CP_TRY(cp_sorted_rows_open(sorter, self->scan->output, self->scan->runtime->memory,
                               self->input.bytes / 6, &side->batches, error));
  }
  return CPAIMON_OK;
}

static CP_STATUS begin_bucket(key_join *self, cpaimon_error *error) {
  const cp_changed_bucket *bucket = &self->input.buckets[self->next_bucket++];
  cp_read_spec spec = cp_read_spec_of(self->scan);
  cp_arena_destroy(&self->arena);
  CP_TRY(cp_changed_keys_filter(&self->input, bucket, &self->arena, &spec.filter, error));
  for (int side = 0; side < CP_END_COUNT; side++) {
    cp_split_span splits = bucket->sides[side];
    cp_batches **out = &self->sides[side].batches;
    if (splits.count == 0) continue;
    CP_TRY(spec.filter == NULL ? cp_comparer_read(&self->input, splits, out, error)
                               : cp_read_splits(&spec, splits.items, splits.count,
                                                self->input.monitor, out, error));
  }
  return CPAIMON_OK;
}

/* Orders a row of `side` against the present row of the other side, which may have ended. */
static int compare_keys(const key_join *self, int side, size_t row) {
  const cursor *own = &self->sides[side], *other = &self->sides[1 - side];
  if (other->batches == NULL) return -1;
  cp_field_positions keys = self->scan->schema->primary_keys;
  int order = 0;
  for (size_t i = 0; order == 0 && i < keys.count; i++) {
    order = cp_vector_compare(&own->batch.children[keys.items[i]], row,
                              &other->batch.children[keys.items[i]], other->row);
  }
  return order;
}

/* Takes the side's present row, and those after it that the other side lacks too. */
static CP_STATUS take_unpaired(key_join *self, int side, cp_vector *rows, cp_buffer *kinds,
                               cpaimon_error *error) {
  cursor *own = &self->sides[side];
  size_t first = own->row++;
  while (own->row < own->batch.length && compare_keys(self, side, own->row) < 0) own->row++;
  size_t count = own->row - first;
  if (!self->sorts_unpaired) {
    cp_kinds_add(kinds, cp_kind_of_side(side), count);
    return cp_vector_append_range(rows, &own->batch, first, count, error);
  }
  CP_TRY(cp_vector_append_range(&own->unpaired, &own->batch, first, count, error));
  bool is_full =
      own->unpaired.length >= UNPAIRED_ROWS || cp_vector_size(&own->unpaired) > self->batch_bytes;
  return is_full ? pass_to_sorter(self, own, error) : CPAIMON_OK;
}

static bool holds_variant(const cp_type *type) {
  for (size_t i = 0; i < type->child_count; i++) {
    if (holds_variant(type->children[i].type)) return true;
  }
  return type->kind == CPAIMON_VARIANT;
}

/* A compaction that shreds a variant changes its bytes, and not its value. */
static CP_STATUS are_same_rows(const cp_vector *a, size_t a_row, const cp_vector *b, size_t b_row,
                               bool *out, cpaimon_error *error) {
  *out = cp_vector_compare(a, a_row, b, b_row) == 0;
  if (*out || !holds_variant(a->type)) return CPAIMON_OK;
  cp_buffer both = {0};
  cp_vector_encode_identity(a, a_row, &both);
  size_t size = both.size;
  cp_vector_encode_identity(b, b_row, &both);
  cpaimon_status status = cp_buffer_check(&both, error);
  *out = status == CPAIMON_OK && both.size == 2 * size &&
         memcmp(both.data, both.data + size, size) == 0;
  cp_buffer_destroy(&both);
  return status;
}

static CP_STATUS take_pair(key_join *self, cp_vector *rows, cp_buffer *kinds,
                           cpaimon_error *error) {
  cursor *from = &self->sides[CP_FROM], *to = &self->sides[CP_TO];
  size_t old_row = from->row++, new_row = to->row++;
  bool is_same;
  CP_TRY(are_same_rows(&from->batch, old_row, &to->batch, new_row, &is_same, error));
  if (is_same) return CPAIMON_OK;
  cp_kinds_add(kinds, CP_UPDATE_BEFORE, 1);
  cp_kinds_add(kinds, CP_UPDATE_AFTER, 1);
  CP_TRY(cp_vector_append_range(rows, &from->batch, old_row, 1, error));
  return cp_vector_append_range(rows, &to->batch, new_row, 1, error);
}

static CP_STATUS next_rows(cp_comparer *comparer, cp_vector *rows, cp_buffer *kinds,
                           cpaimon_error *error) {
  key_join *self = (key_join *)comparer;
  cursor *from = &self->sides[CP_FROM], *to = &self->sides[CP_TO];
  for (size_t sized_rows = 0; rows->length < BATCH_ROWS;) {
    CP_TRY(ensure_row(from, error));
    CP_TRY(ensure_row(to, error));
    if (from->batches != NULL || to->batches != NULL) {
      int order = from->batches == NULL ? 1 : compare_keys(self, CP_FROM, from->row);
      CP_TRY(order == 0 ? take_pair(self, rows, kinds, error)
                        : take_unpaired(self, order < 0 ? CP_FROM : CP_TO, rows, kinds, error));
    } else if (self->next_bucket < self->input.bucket_count) {
      CP_TRY(begin_bucket(self, error));
    } else if (self->sorts_unpaired) {
      CP_TRY(begin_unpaired(self, error));
    } else {
      break;
    }
    if (rows->length <= sized_rows + sized_rows / 8) continue;
    if (cp_vector_size(rows) > self->batch_bytes) break;
    sized_rows = rows->length;
  }
  return CPAIMON_OK;
}

static void close_comparer(cp_comparer *comparer) {
  key_join *self = (key_join *)comparer;
  for (cursor *side = self->sides; side < self->sides + CP_END_COUNT; side++) {
    close_batches(side);
    cp_vector_destroy(&side->unpaired);
    cp_sorter_close(side->sorter);
  }
  cp_arena_destroy(&self->arena);
  free(self);
}

cpaimon_status cp_key_comparer_open(const cp_comparer_input *input, bool keys_stay,
                                    cp_comparer **out, cpaimon_error *error) {
  const cp_branch_scan *scan = input->scan->result;
  key_join *self = CP_TRY_ALLOC(malloc(sizeof *self), error);
  *self = (key_join){.base = {next_rows, close_comparer},
                     .input = *input,
                     .scan = scan,
                     .batch_bytes = cp_runtime_batch_bytes(scan->runtime),
                     .sorts_unpaired = !keys_stay || !scan->key_order};
  cpaimon_status status = CPAIMON_OK;
  for (int side = 0; side < CP_END_COUNT && status == CPAIMON_OK; side++) {
    status =
        cp_vector_init(&self->sides[side].unpaired, scan->output, scan->runtime->memory, error);
  }
  return CP_HAND_OVER(status, out, &self->base, close_comparer(&self->base));
}
