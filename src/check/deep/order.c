/* The order and range of a file's keys. */
#include <inttypes.h>

#include "check/deep/file_check.h"
#include "meta/binary_row.h"

cpaimon_status cp_order_test_start(cp_order_test *test, cp_file_check *check,
                                   cpaimon_error *error) {
  if (!cp_branch_sorts_files(check->branch, check->schema) || check->is_changelog ||
      check->entry.bucket == CP_POSTPONED_BUCKET) {
    return CPAIMON_OK;
  }
  return cp_file_check_choose(check, check->schema->key_type, &test->key, error);
}

static int compare_rows(const cp_column_choice *key, const cp_vector *a, size_t a_row,
                        const cp_vector *b, size_t b_row) {
  int order = 0;
  for (size_t i = 0; i < key->type->child_count && order == 0; i++) {
    int32_t position = key->positions[i];
    order = cp_vector_compare(&a->children[position], a_row, &b->children[position], b_row);
  }
  return order;
}

/* `side` is -1 for the least key, and 1 for the greatest. */
static CP_STATUS check_bound(const cp_column_choice *key, cp_file_check *check,
                             const cp_vector *batch, size_t row, int side, cpaimon_error *error) {
  if (!cp_file_check_trusts(check, key, batch, row)) return CPAIMON_OK;
  cp_binary_row bound;
  bool is_readable =
      cp_binary_row_open(side < 0 ? check->entry.min_key : check->entry.max_key, &bound) &&
      bound.field_count == key->type->child_count;
  int order = 0;
  for (size_t i = 0; is_readable && i < key->type->child_count && order == 0; i++) {
    const cp_vector *column = &batch->children[key->positions[i]];
    cp_value limit, value = cp_vector_value(column, row);
    is_readable = cp_binary_row_get(&bound, i, column->type, &limit, NULL) == CPAIMON_OK;
    if (is_readable) order = cp_value_compare(column->type, &value, &limit);
  }
  if (is_readable && (side < 0 ? order >= 0 : order <= 0)) return CPAIMON_OK;
  return cp_file_check_flaw(check, CP_FOUND_KEY_ORDER, error,
                            "its %s key is outside its manifest's key range",
                            side < 0 ? "first" : "last");
}

cpaimon_status cp_order_test_take(cp_order_test *test, cp_file_check *check,
                                  const cp_vector *previous, const cp_vector *batch,
                                  cpaimon_error *error) {
  const cp_column_choice *key = &test->key;
  if (key->type == NULL || check->flaws[CP_FOUND_KEY_ORDER] != NULL) return CPAIMON_OK;
  for (size_t row = previous->length == 0; row < batch->length; row++) {
    const cp_vector *before = row > 0 ? batch : previous;
    size_t before_row = row > 0 ? row - 1 : previous->length - 1;
    int order = compare_rows(key, before, before_row, batch, row);
    if (order < 0 || !cp_file_check_trusts(check, key, batch, row) ||
        !cp_file_check_trusts(check, key, before, before_row)) {
      continue;
    }
    return cp_file_check_flaw(
        check, CP_FOUND_KEY_ORDER, error, "the key of row %" PRId64 " %s",
        check->rows_read + (int64_t)row + 1,
        order == 0 ? "repeats the one before" : "is less than the one before");
  }
  if (check->rows_read == 0) CP_TRY(check_bound(key, check, batch, 0, -1, error));
  if (check->rows_read + (int64_t)batch->length < check->entry.rows) return CPAIMON_OK;
  return check_bound(key, check, batch, batch->length - 1, 1, error);
}
