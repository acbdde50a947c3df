/* A filter, divided into the questions that single indexes can answer. */
#pragma once

#include "scan/global_index/index_list.h"

/* A probe, or the AND or OR of other nodes. */
typedef struct cp_probe_node {
  cp_filter_op op;
  const struct cp_probe_node *first_child; /* NULL for a probe. */
  const struct cp_probe_node *next;
  size_t probe;
} cp_probe_node;

/* All that the filter asks of one set of columns at one place, so that the two bounds of a range
 * make one search. */
typedef struct cp_probe {
  size_t columns; /* A position in the list's `columns`. */
  cp_key_query query;
} cp_probe;

/* A zeroed one is empty. The owner frees `items`. */
typedef struct cp_probes {
  const cp_probe_node *root; /* NULL if the indexes can rule out no row. */
  cp_probe *items;
  size_t count;
  size_t capacity;
} cp_probes;

/* Every row that matches `filter` matches the root. */
CP_STATUS cp_probes_create(cp_arena *arena, const cp_global_index_list *list,
                           const cp_filter *filter, cp_probes *out, cpaimon_error *error);
