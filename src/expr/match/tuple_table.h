/* A list of tuples as a table with a bit for each combination of its columns' values.
 *
 * Each column's values are numbered on their own, which a dictionary needs only once an entry. A
 * row's numbers are then the digits of its code, which is its position in the table. */
#pragma once

#include "expr/filter.h"
#include "expr/match/value_set.h"

enum { CP_MOST_TABLE_COLUMNS = 6 };

typedef struct cp_table_column {
  const cp_filter *leaf;
  cp_value_set values; /* Numbered. */
  uint32_t radix;      /* Above all of its numbers. */
} cp_table_column;

typedef struct cp_tuple_table {
  /* The longest list comes first, as the likeliest to rule rows out. It has the highest digit. */
  cp_table_column columns[CP_MOST_TABLE_COLUMNS];
  size_t width;
  bool is_negated;
  /* Set for the codes of rows that equal a tuple. Under NOT IN, a null equals anything. */
  const uint64_t *bits;
} cp_tuple_table;

/* Gives NULL unless `filter` is a list of tuples on plain, top-level columns, whose table
 * is small. The table borrows the filter. */
CP_STATUS cp_tuple_table_build(cp_arena *arena, const cp_filter *filter, const cp_tuple_table **out,
                               cpaimon_error *error);
