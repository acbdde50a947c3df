/* The public functions, and their allocations. */
#include <stdlib.h>

#include "base/status.h"
#include "support/check.h"
#include "support/failing_allocations.h"
#include "support/lookups.h"

static cpaimon_table *open_table(const char *name) {
  cpaimon_catalog_options options = {sizeof options, .threads = 1};
  cpaimon_catalog *catalog;
  cpaimon_table *table;
  assert_ok(cpaimon_catalog_open(test_warehouse(), &options, NULL, &catalog, &test_error));
  assert_ok(cpaimon_catalog_open_table(catalog, name, NULL, &table, &test_error));
  cpaimon_catalog_release(catalog);
  return table;
}

/* The cursor outlives the table and the lookup. */
static cpaimon_lookup_cursor *open_cursor(const char *name, cpaimon_lookup_options options) {
  cpaimon_table *table = open_table(name);
  cpaimon_lookup *lookup;
  cpaimon_lookup_cursor *cursor;
  options.struct_size = sizeof options;
  assert_ok(cpaimon_table_lookup(table, &options, NULL, &lookup, &test_error));
  assert_ok(cpaimon_lookup_cursor_create(lookup, &cursor, &test_error));
  cpaimon_lookup_release(lookup);
  cpaimon_table_release(table);
  return cursor;
}

static const cpaimon_row *get(cpaimon_lookup_cursor *cursor, cpaimon_literal key) {
  const cpaimon_row *row;
  assert_ok(cpaimon_lookup_get(cursor, &key, 1, NULL, &row, &test_error));
  return row;
}

TEST(accessors_give_only_their_own_type) {
  cpaimon_lookup_cursor *cursor = open_cursor("merge.newest_wins", (cpaimon_lookup_options){0});
  const cpaimon_row *row = get(cursor, cpaimon_literal_decimal(0, 100, 2));
  size_t size;
  int64_t high;
  uint64_t low;
  assert_int_equal(cpaimon_row_integer(row, 0), 1);
  assert_true(cpaimon_row_has_value(row, 1) && !cpaimon_row_has_value(row, 99));
  assert_non_null(cpaimon_row_bytes(row, 1, &size));
  assert_true(size > 0 && cpaimon_row_integer(row, 1) == 0 && cpaimon_row_double(row, 0) == 0);
  assert_null(cpaimon_row_bytes(row, 0, &size));
  cpaimon_row_decimal(row, 0, &high, &low);
  assert_true(size == 0 && high == 0 && low == 0);

  struct ArrowArray copy;
  assert_ok(cpaimon_row_to_arrow(row, &copy, &test_error));
  assert_null(get(cursor, cpaimon_literal_decimal(0, 101, 2)));
  assert_null(get(cursor, cpaimon_literal_decimal(1, 1, 0)));
  assert_true(cpaimon_lookup_cursor_snapshot_id(cursor) > 1);
  cpaimon_lookup_cursor_release(cursor);
  assert_true(copy.length == 1 && *(const int32_t *)copy.children[0]->buffers[1] == 1);
  copy.release(&copy);
}

TEST(a_batch_tells_which_keys_were_found) {
  cpaimon_lookup_cursor *cursor = open_cursor("merge.newest_wins", (cpaimon_lookup_options){0});
  const cpaimon_literal keys[] = {cpaimon_literal_integer(-9), cpaimon_literal_string("1", 1),
                                  cpaimon_literal_null(), cpaimon_literal_double(1.5),
                                  cpaimon_literal_double(1)};
  bool found[5];
  struct ArrowArray rows;
  assert_ok(cpaimon_lookup_get_many(cursor, keys, 5, NULL, found, &rows, &test_error));
  assert_memory_equal(found, ((bool[]){false, true, false, false, true}), sizeof found);
  assert_int_equal(rows.length, 2);
  rows.release(&rows);
  assert_ok(cpaimon_lookup_get_many(cursor, NULL, 0, NULL, NULL, &rows, &test_error));
  assert_int_equal(rows.length, 0);
  rows.release(&rows);
  cpaimon_lookup_cursor_release(cursor);
}

TEST(a_wrong_call_leaves_the_cursor_usable) {
  cpaimon_lookup_cursor *cursor = open_cursor("merge.newest_wins", (cpaimon_lookup_options){0});
  const cpaimon_literal keys[] = {cpaimon_literal_integer(1), cpaimon_literal_date(1),
                                  cpaimon_literal_string(NULL, 3), cpaimon_literal_time(-1)};
  const char *const words[] = {NULL, "not a date", "no data", "outside the day"};
  const cpaimon_row *row;
  for (size_t i = 1; i < CP_COUNT_OF(keys); i++)
    assert_fails(cpaimon_lookup_get(cursor, &keys[i], 1, NULL, &row, &test_error), CPAIMON_INVALID,
                 words[i]);
  assert_fails(cpaimon_lookup_get(cursor, keys, 2, NULL, &row, &test_error), CPAIMON_INVALID,
               "1 column (id), but 2 values");
  assert_fails(cpaimon_lookup_get(cursor, NULL, 1, NULL, &row, &test_error), CPAIMON_INVALID,
               "NULL");
  cpaimon_monitor *monitor;
  assert_ok(cpaimon_monitor_create(NULL, &monitor, &test_error));
  cpaimon_monitor_cancel(monitor);
  assert_fails(cpaimon_lookup_get(cursor, keys, 1, monitor, &row, &test_error), CPAIMON_CANCELLED,
               "");
  cpaimon_monitor_release(monitor);
  assert_non_null(get(cursor, keys[0]));
  cpaimon_lookup_cursor_release(cursor);
}

TEST(a_warm_get_allocates_nothing) {
  cpaimon_lookup_cursor *cursor =
      open_cursor("merge.newest_wins", (cpaimon_lookup_options){.max_staleness = "1 h"});
  int64_t made[2];
  for (int turn = 0; turn < 2; turn++) {
    test_fail_allocations(INT64_MAX, INT64_MAX);
    for (int key = 0; key < 9; key++) get(cursor, cpaimon_literal_integer(key));
    made[turn] = test_stop_failing_allocations();
  }
  assert_true(made[0] > 0);
  assert_int_equal(made[1], 0);
  cpaimon_lookup_cursor_release(cursor);
}

/* After the fault, the same cursor must give the right rows. Returns the number of allocations. */
static int64_t look_up_with_fault(cpaimon_table *table, const test_keys *keys,
                                  const cpaimon_lookup_options *options, int64_t failing) {
  cpaimon_lookup *lookup = NULL;
  cpaimon_lookup_cursor *cursor = NULL;
  test_fail_allocations(failing, failing);
  cpaimon_status status = cpaimon_table_lookup(table, options, NULL, &lookup, &test_error);
  if (status == CPAIMON_OK) status = cpaimon_lookup_cursor_create(lookup, &cursor, &test_error);
  if (status == CPAIMON_OK) status = test_keys_look_up(keys, cursor, &test_error);
  int64_t made = test_stop_failing_allocations() + (status != CPAIMON_OK);
  if (status != CPAIMON_OK && status != CPAIMON_NO_MEMORY)
    fail_msg("%s, fault %lld: %s", cpaimon_table_name(table), (long long)failing,
             test_error.message);
  if (cursor != NULL) assert_ok(test_keys_look_up(keys, cursor, &test_error));
  cpaimon_lookup_cursor_release(cursor);
  cpaimon_lookup_release(lookup);
  return made;
}

TEST(any_allocation_may_fail) {
  static const char *const names[] = {"merge.newest_wins", "merge.rescaled",
                                      "deletion_vectors.key32", "engines.partial_nested",
                                      "history.fallback_key_table"};
  /* Also with every block's body on disk. */
  const cpaimon_lookup_options settings[] = {
      {sizeof *settings, .max_staleness = "0"},
      {sizeof *settings, .max_staleness = "1 h", .memory_limit = 2000}};
  int64_t stride = getenv("CPAIMON_TEST_EFFORT") != NULL ? 1 : 17;
  for (size_t i = 0; i < CP_COUNT_OF(names); i++) {
    cpaimon_table *table = open_table(names[i]);
    test_keys keys;
    assert_ok(test_keys_read(table, &keys, &test_error));
    for (size_t j = 0; j < (i == 0 ? CP_COUNT_OF(settings) : 1); j++) {
      for (int64_t failing = 1, made = 1; failing <= made; failing += stride)
        made = look_up_with_fault(table, &keys, &settings[j], failing);
    }
    test_keys_release(&keys);
    cpaimon_table_release(table);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(accessors_give_only_their_own_type),
                                     cmocka_unit_test(a_batch_tells_which_keys_were_found),
                                     cmocka_unit_test(a_wrong_call_leaves_the_cursor_usable),
                                     cmocka_unit_test(a_warm_get_allocates_nothing),
                                     cmocka_unit_test(any_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
