/* Comparing the rows of two lists of splits. Private to query/diff/. */
#pragma once

#include "merge/groups.h"
#include "query/scan.h"
#include "read/batches/batches.h"

enum { CP_FROM, CP_TO, CP_END_COUNT };

typedef struct cp_split_span {
  const cp_split *const *items;
  size_t count;
} cp_split_span;

/* What may differ in one bucket. On each side, the splits of the next bucket follow directly. */
typedef struct cp_changed_bucket {
  cp_split_span sides[CP_END_COUNT];
} cp_changed_bucket;

/* All of it is borrowed. */
typedef struct cp_comparer_input {
  cp_scan *scan; /* Of whole rows. */
  const cp_changed_bucket *buckets;
  size_t bucket_count;
  cp_split_span sides[CP_END_COUNT]; /* The splits of all those buckets. */
  size_t bytes; /* The memory that the comparer may hold, besides that of its reads. */
  cpaimon_monitor *monitor;
} cp_comparer_input;

/* The first member of each implementation's struct. The order of its rows depends neither on the
 * number of threads nor on the memory limit, since a stream's position counts them. */
typedef struct cp_comparer {
  /* Appends some differing rows to the empty `rows`, and a cp_row_kind for each to `kinds`. At the
   * end it appends none. */
  CP_STATUS (*next)(struct cp_comparer *comparer, cp_vector *rows, cp_buffer *kinds,
                    cpaimon_error *error);
  void (*close)(struct cp_comparer *comparer);
} cp_comparer;

/* Compares the sides as multisets: -D for the rows that are gone, then +I for the new ones. */
CP_STATUS cp_multiset_comparer_open(const cp_comparer_input *input, cp_comparer **out,
                                    cpaimon_error *error);

/* Pairs rows by primary key: -D, +I, or -U and then +U. Unless `keys_stay`, a key may be in another
 * bucket or partition on each side. */
CP_STATUS cp_key_comparer_open(const cp_comparer_input *input, bool keys_stay, cp_comparer **out,
                               cpaimon_error *error);

static inline CP_STATUS cp_comparer_read(const cp_comparer_input *input, cp_split_span splits,
                                         cp_batches **out, cpaimon_error *error) {
  return cp_scan_read(input->scan, splits.items, splits.count, input->monitor, out, error);
}

/* The kind of a row that only this side has. */
static inline cp_row_kind cp_kind_of_side(int side) {
  return side == CP_FROM ? CP_DELETE : CP_INSERT;
}

static inline void cp_kinds_add(cp_buffer *kinds, cp_row_kind kind, size_t count) {
  char *added = cp_buffer_extend(kinds, count);
  if (added != NULL) memset(added, (int)kind, count);
}
