/* Rewriting files of an append table in the order of some columns, so that filters prune them. */
#pragma once

#include "write/append/rewrite.h"

typedef struct cp_sort_order {
  cp_field_positions columns; /* In the table's row. Each ascends, with nulls first. */
  bool is_zorder;             /* Else a column only orders the ties of those before it. */
} cp_sort_order;

CP_STATUS cp_sort_order_check(const cp_schema *schema, cp_sort_order order, cpaimon_error *error);

/* As cp_rewriter_run, for a checked order. Ties keep their order. It holds rows
 * in about `bytes` of memory, and the rest in a scratch file. */
CP_STATUS cp_rewriter_sort(const cp_rewriter *rewriter, const cp_rewrite *rewrite,
                           cp_sort_order order, size_t bytes, cpaimon_monitor *monitor,
                           cpaimon_error *error);
