#include "expr/optimize.h"

#include <stdlib.h>

static int cost(const cp_filter *term) {
  if (!cp_filter_is_leaf(term)) return 3;
  if (term->op == CP_FILTER_LIKE || term->op == CP_FILTER_NOT_LIKE) return 2;
  return term->value_count > 0 && cp_type_layout(cp_filter_type(term)) == CP_LAYOUT_BYTES;
}

static int compare_terms(const void *left, const void *right) {
  const cp_filter *a = *(const cp_filter *const *)left;
  const cp_filter *b = *(const cp_filter *const *)right;
  int order = cost(a) - cost(b);
  if (order == 0) order = cp_filter_compare_columns(a, b);
  return order != 0 ? order : (int)a->op - (int)b->op;
}

static cpaimon_status unite_lists(cp_arena *arena, const cp_filter *const *lists, size_t count,
                                  const cp_filter **out, cpaimon_error *error) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += lists[i]->value_count;
  cp_value *values = CP_ARENA_NEW(arena, cp_value, total);
  if (values == NULL) return cp_fail_no_memory(error);
  for (size_t i = 0, at = 0; i < count; at += lists[i++]->value_count) {
    memcpy(values + at, lists[i]->values, lists[i]->value_count * sizeof *values);
  }
  return cp_filter_make_leaf(arena, lists[0], lists[0]->op, values, total, out, error);
}

cpaimon_status cp_filter_optimize(cp_arena *arena, const cp_filter *filter, const cp_filter **out,
                                  cpaimon_error *error) {
  *out = filter;
  if (filter == NULL || filter->child_count == 0) return CPAIMON_OK;
  size_t count = filter->child_count;
  const cp_filter **terms = CP_ARENA_NEW(arena, const cp_filter *, count);
  if (terms == NULL) return cp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    CP_TRY(cp_filter_optimize(arena, filter->children[i], &terms[i], error));
  }
  qsort(terms, count, sizeof *terms, compare_terms);

  cp_filter_op list_op = filter->op == CP_FILTER_OR ? CP_FILTER_IN : CP_FILTER_NOT_IN;
  size_t kept = 0;
  for (size_t first = 0, end; first < count; first = end) {
    const cp_filter *term = terms[first];
    for (end = first + 1; term->op == list_op && end < count; end++) {
      if (compare_terms(&term, &terms[end]) != 0) break;
    }
    if (end - first > 1) CP_TRY(unite_lists(arena, terms + first, end - first, &term, error));
    terms[kept++] = term;
  }
  return cp_filter_join(arena, filter->op, terms, kept, out, error);
}
