#include "write/append/zorder.h"

#include "column/vector/copy.h"
#include "merge/ordering.h"

enum { RANK_BITS = 14, LEAST_SAMPLED_ROWS = 1 << (RANK_BITS - 1), LEAST_THINNED_ROWS = 16 };

cpaimon_status cp_zorder_init(cp_zorder *zorder, const cp_type *columns, double rows,
                              size_t most_bytes, cp_memory *memory, cpaimon_error *error) {
  double stride = CP_MIN(CP_MAX(rows / LEAST_SAMPLED_ROWS, 1), (double)UINT32_MAX);
  *zorder = (cp_zorder){.most_bytes = most_bytes, .stride = (uint64_t)stride};
  return cp_vector_init(&zorder->sample, columns, memory, error);
}

/* Uneven, or values that repeat with the stride's period would all be alike. The series is fixed,
 * so that a sort can be repeated. */
static uint64_t next_gap(cp_zorder *zorder) {
  zorder->random = zorder->random * UINT64_C(6364136223846793005) + 1442695040888963407;
  return 1 + (zorder->random >> 24) % (2 * zorder->stride - 1);
}

static CP_STATUS thin_out(cp_zorder *zorder, cpaimon_error *error) {
  cp_vector *sample = &zorder->sample, thinned;
  CP_TRY(cp_vector_init(&thinned, sample->type, sample->memory, error));
  cpaimon_status status = CPAIMON_OK;
  for (size_t row = 0; row < sample->length && status == CPAIMON_OK; row += 2) {
    status = cp_vector_append_range(&thinned, sample, row, 1, error);
  }
  cp_vector_move(sample, &thinned);
  zorder->stride = CP_MIN(2 * zorder->stride, UINT32_MAX);
  return status;
}

cpaimon_status cp_zorder_sample(cp_zorder *zorder, const cp_vector *batch, cpaimon_error *error) {
  cp_vector *sample = &zorder->sample;
  for (; zorder->skipped < batch->length; zorder->skipped += next_gap(zorder)) {
    CP_TRY(cp_vector_append_range(sample, batch, (size_t)zorder->skipped, 1, error));
    if (sample->length >= LEAST_THINNED_ROWS && cp_vector_size(sample) > zorder->most_bytes) {
      CP_TRY(thin_out(zorder, error));
    }
  }
  zorder->skipped -= batch->length;
  return CPAIMON_OK;
}

typedef struct encoding {
  const cp_vector *sample;
  const cp_vector *batch;
  cp_field_positions positions;
  size_t bits;     /* Of each rank. */
  uint64_t *parts; /* For each column, its bits of each row's code. */
} encoding;

/* Moves a rank's bits to their places in a code. The first column has the highest. */
static uint64_t spread(const encoding *self, uint64_t rank, size_t column) {
  size_t count = self->positions.count;
  uint64_t part = 0;
  for (size_t bit = 0; bit < self->bits; bit++) part |= (rank >> bit & 1) << (bit * count);
  return part << (count - 1 - column);
}

/* The groups number the sample's values first, and then the batch's. A value ranks in the middle of
 * its equals, so that a column of few values still divides the rows by its highest bits. */
static void assign_ranks(const encoding *self, size_t column, const cp_groups *groups) {
  uint64_t sampled = self->sample->length, below = 0, last_middle = UINT64_MAX, part = 0;
  uint64_t *parts = self->parts + column * self->batch->length;
  for (size_t group = 0; group < groups->count; group++) {
    const uint32_t *record = groups->records + groups->starts[group];
    const uint32_t *end = groups->records + groups->starts[group + 1];
    uint64_t middle = below; /* Doubled. */
    for (; record < end && *record < sampled; record++) below++;
    middle += below;
    if (middle != last_middle)
      part = spread(self, (middle << self->bits) / (2 * sampled + 1), column);
    last_middle = middle;
    for (; record < end; record++) parts[*record - sampled] = part;
  }
}

/* Sorting the batch's values among the sample's ranks them, for any type, with no search. */
static CP_STATUS rank_column(void *context, size_t column, int worker, cpaimon_error *error) {
  (void)worker;
  const encoding *self = context;
  const cp_vector *sampled = &self->sample->children[column];
  const cp_vector *given = &self->batch->children[self->positions.items[column]];
  cpaimon_status status;
  cp_groups groups = {0};
  cp_vector both;
  CP_TRY(cp_vector_init(&both, sampled->type, sampled->memory, error));
  CP_TRY_OR(done, cp_vector_append_range(&both, sampled, 0, sampled->length, error));
  CP_TRY_OR(done, cp_vector_append_range(&both, given, 0, given->length, error));
  cp_records records = {
      .keys = {&both, 1}, .run_starts = (uint32_t[]){0, (uint32_t)both.length}, .run_count = 1};
  CP_TRY_OR(done, cp_groups_sort(&records, both.memory, &groups, error));
  assign_ranks(self, column, &groups);

done:
  cp_groups_destroy(&groups);
  cp_vector_destroy(&both);
  return status;
}

cpaimon_status cp_zorder_encode(const cp_zorder *zorder, const cp_vector *batch,
                                cp_field_positions positions, cp_pool *pool, int64_t *codes,
                                cpaimon_error *error) {
  size_t rows = batch->length;
  encoding self = {&zorder->sample, batch, positions,
                   CP_MIN(CP_ZORDER_BITS / positions.count, (size_t)RANK_BITS)};
  self.parts = CP_TRY_ALLOC(
      cp_alloc_array(zorder->sample.memory, positions.count * rows, sizeof *self.parts), error);
  cpaimon_status status = cp_pool_for_each(pool, positions.count, rank_column, &self, NULL, error);
  memset(codes, 0, rows * sizeof *codes);
  for (size_t column = 0; column < positions.count && status == CPAIMON_OK; column++) {
    for (size_t row = 0; row < rows; row++) codes[row] |= (int64_t)self.parts[column * rows + row];
  }
  cp_free(self.parts);
  return status;
}

void cp_zorder_destroy(cp_zorder *zorder) { cp_vector_destroy(&zorder->sample); }
