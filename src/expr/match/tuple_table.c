#include "expr/match/tuple_table.h"

#include "column/vector/bits.h"
#include "expr/match/matcher.h"

enum { MOST_CODES = 1 << 24 };

/* 0 if the tuples do not suit a table. */
static uint64_t count_codes(const cp_tuples *tuples) {
  uint64_t codes = tuples->width <= CP_MOST_TABLE_COLUMNS;
  for (size_t i = 0; i < tuples->width && codes > 0; i++) {
    const cp_filter *leaf = tuples->columns[i].leaf;
    codes *= leaf->value_count + CP_FIRST_LISTED;
    if (codes > MOST_CODES || tuples->columns[i].is_settled || leaf->depth > 1 ||
        cp_filter_type(leaf)->kind > CPAIMON_TIMESTAMP_LTZ) {
      return 0;
    }
  }
  return codes;
}

static size_t list_length(const cp_tuples *tuples, size_t column) {
  return tuples->columns[column].leaf->value_count;
}

/* A stable insertion sort. */
static void order_longest_first(const cp_tuples *tuples, size_t *order) {
  for (size_t i = 0; i < tuples->width; i++) {
    size_t at = i;
    for (; at > 0 && list_length(tuples, order[at - 1]) < list_length(tuples, i); at--) {
      order[at] = order[at - 1];
    }
    order[at] = i;
  }
}

static void mark_tuple(const cp_tuple_table *table, const size_t *order, const uint32_t *ranks,
                       uint64_t *bits) {
  /* Each bit of `nulls` puts a null in one column. */
  unsigned end = table->is_negated ? 1U << table->width : 1;
  for (unsigned nulls = 0; nulls < end; nulls++) {
    uint32_t code = 0;
    for (size_t i = 0; i < table->width; i++) {
      uint32_t number = nulls >> i & 1 ? CP_NULL_NUMBER : CP_FIRST_LISTED + ranks[order[i]];
      code = code * table->columns[i].radix + number;
    }
    bits[code / 64] |= UINT64_C(1) << code % 64;
  }
}

cpaimon_status cp_tuple_table_build(cp_arena *arena, const cp_filter *filter,
                                    const cp_tuple_table **out, cpaimon_error *error) {
  *out = NULL;
  uint64_t codes = cp_filter_is_tuples(filter) ? count_codes(&filter->matcher->tuples) : 0;
  if (codes == 0) return CPAIMON_OK;
  const cp_tuples *tuples = &filter->matcher->tuples;
  cp_tuple_table *table = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_tuple_table, 1), error);
  uint64_t *bits = CP_TRY_ALLOC(CP_ARENA_NEW(arena, uint64_t, cp_bits_words(codes)), error);
  table->width = tuples->width;
  table->is_negated = filter->op == CP_FILTER_TUPLE_NOT_IN;
  table->bits = bits;
  size_t order[CP_MOST_TABLE_COLUMNS] = {0};
  order_longest_first(tuples, order);
  for (size_t i = 0; i < table->width; i++) {
    const cp_filter *leaf = tuples->columns[order[i]].leaf;
    table->columns[i] =
        (cp_table_column){leaf, .radix = (uint32_t)leaf->value_count + CP_FIRST_LISTED};
    CP_TRY(cp_value_set_build_numbered(arena, cp_filter_type(leaf), leaf->values, leaf->value_count,
                                       &table->columns[i].values, error));
  }
  for (size_t i = 0; i < tuples->count; i++) {
    mark_tuple(table, order, tuples->ranks + i * tuples->width, bits);
  }
  *out = table;
  return CPAIMON_OK;
}
