/* A row's position on a Z-order curve through some columns.
 *
 * The bits that are interleaved are those of each value's rank in a sample, not its own. So the
 * columns weigh the same whatever their types, ranges and skew. */
#pragma once

#include "column/vector/vector.h"
#include "exec/pool.h"
#include "meta/schema/schema.h"

/* The most bits of a code. A sort has room beside them for each row's number in one integer. */
enum { CP_ZORDER_BITS = 40 };

/* A zeroed one is safe to destroy. */
typedef struct cp_zorder {
  cp_vector sample;
  size_t most_bytes;
  uint64_t stride;  /* The mean distance between sampled rows. */
  uint64_t skipped; /* How many rows come before the next of them. */
  uint64_t random;
} cp_zorder;

/* Borrows `columns`, a ROW. The sample is of about `rows` rows, and takes about `most_bytes`. */
CP_STATUS cp_zorder_init(cp_zorder *zorder, const cp_type *columns, double rows, size_t most_bytes,
                         cp_memory *memory, cpaimon_error *error);
/* Takes each batch of those columns, before any is encoded. */
CP_STATUS cp_zorder_sample(cp_zorder *zorder, const cp_vector *batch, cpaimon_error *error);
/* Gives a code for each row of a batch that has the columns at `positions`, and at least a row. */
CP_STATUS cp_zorder_encode(const cp_zorder *zorder, const cp_vector *batch,
                           cp_field_positions positions, cp_pool *pool, int64_t *codes,
                           cpaimon_error *error);
void cp_zorder_destroy(cp_zorder *zorder);
