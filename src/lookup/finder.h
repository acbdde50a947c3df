/* Finding a key's records in a view's files, and merging them. One thread at a time. */
#pragma once

#include "lookup/key_index.h"

/* Zeroed, and then given a view with cp_finder_set_view. */
typedef struct cp_finder {
  cp_lookup_view *view;
  cp_arena arena;
  int32_t *sources; /* For each of the view's `merged` columns and then its `control` ones: where in
                       `records`. */
  int32_t *outputs; /* For each column of the result: where among the `merged` ones. */
  const cp_vector **control;

  cp_value *bucket_key;
  cp_buffer key;
  cp_buffer scratch;
  cp_positions positions;
  cp_vector records;
  cp_vector merged;
  struct {
    const cp_lookup_file **items; /* For each of the records. */
    size_t count;
    size_t capacity;
  } files;
  uint32_t *order;
  size_t order_capacity;
} cp_finder;

/* Takes `view`, even on failure. The finder then has none. */
CP_STATUS cp_finder_set_view(cp_finder *finder, cp_lookup_view *view, cpaimon_error *error);
void cp_finder_destroy(cp_finder *finder);

typedef enum cp_finder_reach {
  CP_FINDS_ALWAYS,
  /* The key may also stand for stored ones with other bytes, which only a filter matches. */
  CP_FINDS_EXACT_MATCH,
  CP_FINDS_NEVER
} cp_finder_reach;

/* What the view's files can tell of this key, which has a value for each key column. */
cp_finder_reach cp_finder_reach_of(const cp_finder *finder, const cp_value *key);
/* Appends the key's row, if it has one, to a batch of the scan's output. */
CP_STATUS cp_finder_find(cp_finder *finder, cp_block_reader *blocks, const cp_value *key,
                         cpaimon_monitor *monitor, cp_vector *out, cpaimon_error *error);

/* The last step of that, in merging.c: merges `records`, of which there is at least one. */
CP_STATUS cp_finder_merge(cp_finder *finder, cp_vector *out, cpaimon_error *error);
