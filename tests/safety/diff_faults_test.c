/* One allocation of a diff after another fails. It gives all its rows, or that fault's error.
 * Leaks show where this runs under the address sanitizer. */
#include <stdlib.h>

#include "cpaimon/cpaimon.h"
#include "support/check.h"
#include "support/failing_allocations.h"

typedef struct request {
  const char *table;
  const char *filter;
  const char *from; /* NULL for the stream with before-images. */
} request;

static cpaimon_status open_rows(cpaimon_table *table, const request *wanted,
                                struct ArrowArrayStream *out) {
  cpaimon_scan_options options = {sizeof options, .filter = wanted->filter};
  if (wanted->from != NULL) {
    return cpaimon_table_diff(table, wanted->from, "latest", &options, NULL, out, &test_error);
  }
  cpaimon_stream_options following = {sizeof following, CPAIMON_START_EARLIEST,
                                      .until = CPAIMON_LATEST, .before_images = true};
  cpaimon_stream *stream = NULL;
  cpaimon_status status =
      cpaimon_table_stream(table, &options, &following, NULL, &stream, &test_error);
  if (status == CPAIMON_OK) status = cpaimon_stream_read(stream, NULL, out, &test_error);
  cpaimon_stream_release(stream);
  return status;
}

static cpaimon_status count_rows(const request *wanted, int64_t *rows) {
  cpaimon_catalog_options options = {sizeof options, .threads = 1};
  cpaimon_catalog *catalog = NULL;
  cpaimon_table *table = NULL;
  struct ArrowArrayStream batches = {0};
  cpaimon_status status =
      cpaimon_catalog_open(test_warehouse(), &options, NULL, &catalog, &test_error);
  if (status == CPAIMON_OK) {
    status = cpaimon_catalog_open_table(catalog, wanted->table, NULL, &table, &test_error);
  }
  if (status == CPAIMON_OK) status = open_rows(table, wanted, &batches);
  *rows = 0;
  for (struct ArrowArray batch; status == CPAIMON_OK; batch.release(&batch)) {
    if (batches.get_next(&batches, &batch) != 0) status = cpaimon_arrow_stream_status(&batches);
    if (batch.release == NULL) break;
    *rows += batch.length;
  }
  if (batches.release != NULL) batches.release(&batches);
  cpaimon_table_release(table);
  cpaimon_catalog_release(catalog);
  return status;
}

TEST(any_allocation_may_fail) {
  static const request requests[] = {{"merge.rescaled", NULL, "1"},
                                     {"merge.rescaled", "id > 1", NULL},
                                     {"modern.column_files", "id > 0", "1"},
                                     {"history.fallback_key_table", NULL, "1"}};
  int64_t stride = getenv("CPAIMON_TEST_EFFORT") != NULL ? 1 : 13;
  for (const request *each = requests; each < requests + sizeof requests / sizeof *requests;
       each++) {
    int64_t right, found;
    assert_ok(count_rows(each, &right));
    assert_true(right > 0);
    for (int64_t failing = 1, made = 1; failing <= made; failing += stride) {
      test_fail_allocations(failing, failing);
      cpaimon_status status = count_rows(each, &found);
      made = test_stop_failing_allocations() + (status != CPAIMON_OK);
      if (status == CPAIMON_OK ? found == right : status == CPAIMON_NO_MEMORY) continue;
      fail_msg("%s, fault %lld: %s", each->table, (long long)failing,
               status == CPAIMON_OK ? "wrong rows" : test_error.message);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(any_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
