/* The keys of BTree and bitmap global indexes, and whether rows with such keys can match a filter.
 * Their numbers are little-endian. */
#pragma once

#include "expr/filter.h"

enum { CP_MOST_KEY_COLUMNS = 8 };

/* A filter, and the top-level columns of an index, with the types that it was built with. Leaves on
 * other columns count as true. */
typedef struct cp_key_query {
  const cp_filter *filter;
  const cp_field *columns;
  size_t column_count;
} cp_key_query;

/* Borrows from the stored bytes. A timestamp in nanoseconds stands for its whole microsecond, since
 * pypaimon drops the last three digits. */
typedef struct cp_global_key {
  cp_value values[CP_MOST_KEY_COLUMNS];
  cp_bytes stored[CP_MOST_KEY_COLUMNS];
} cp_global_key;

bool cp_global_index_takes_type(const cp_type *type);
/* Whether an index on the leaf's column can answer it. */
bool cp_global_index_takes_leaf(const cp_filter *leaf);

/* False unless `bytes` are exactly one key. */
bool cp_global_key_decode(const cp_key_query *query, cp_bytes bytes, cp_global_key *out);
/* Whether `a` may come before `b` in a sorted index, going by the first column. */
bool cp_global_keys_ascend(const cp_key_query *query, const cp_global_key *a,
                           const cp_global_key *b);

/* These three are false only if no such row can match. A bound is NULL if there is none. */
bool cp_global_key_may_match(const cp_key_query *query, const cp_global_key *key);
bool cp_global_keys_may_match(const cp_key_query *query, const cp_global_key *low,
                              const cp_global_key *high);
bool cp_global_null_may_match(const cp_key_query *query);
