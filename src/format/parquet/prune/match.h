/* Testing a filter on one top-level column, without keeping its values. */
#pragma once

#include "format/parquet/decode/leaf_reader.h"

/* The result for each dictionary entry, kept between calls. Empty when zeroed. */
typedef struct cp_pq_matcher {
  const void *question; /* The filter or the numbered set that `results` are for. */
  uint32_t *results;    /* 1 or 0, or a number, for each entry of the dictionary, then for null. */
  bool is_by_value;     /* An entry does not convert to the type, so test the rows' values. */
} cp_pq_matcher;

/* As cp_file_cursor's `match`. */
CP_STATUS cp_pq_match(cp_pq_matcher *matcher, cp_pq_chunk_reader *reader,
                      const cp_pq_binding *binding, const cp_selection *rows,
                      const cp_filter *filter, uint64_t *matches, cpaimon_error *error);
/* As cp_file_cursor's `number`. */
CP_STATUS cp_pq_number(cp_pq_matcher *matcher, cp_pq_chunk_reader *reader,
                       const cp_pq_binding *binding, const cp_selection *rows,
                       const cp_value_set *set, uint32_t *numbers, cpaimon_error *error);
