/* The Nth allocation or request of a deep check fails. The check then fails with that fault, says
 * what it could not read, or is right; it never calls a file lost or damaged. */
#include <string.h>

#include "support/check.h"
#include "support/failing_allocations.h"
#include "support/mirror.h"
#include "support/reads.h"

static const char *const TABLES[] = {"deletion_vectors.dynamic_buckets", "history.branched"};

static cpaimon_table *open_table(const char *warehouse, const cpaimon_catalog_options *options,
                                 const char *name) {
  cpaimon_catalog *catalog;
  cpaimon_table *table;
  assert_ok(cpaimon_catalog_open(warehouse, options, NULL, &catalog, &test_error));
  assert_ok(cpaimon_catalog_open_table(catalog, name, NULL, &table, &test_error));
  cpaimon_catalog_release(catalog);
  return table;
}

/* Gives the rows that were read, or -1 if the fault was reported. */
static int64_t check(cpaimon_table *table, cpaimon_status fault) {
  /* A caller's own storage cannot be searched for orphans, which naming a branch leaves out. */
  cpaimon_option main_only = {"branch", "main"};
  bool is_mirrored = strstr(cpaimon_table_location(table), TEST_MIRROR) != NULL;
  cpaimon_check_options options = {sizeof options, &main_only, is_mirrored, .deep = true};
  cpaimon_check_report *report;
  cpaimon_status status = cpaimon_table_check(table, &options, NULL, &report, &test_error);
  if (status != CPAIMON_OK) {
    if (status != fault) fail_msg("%s", test_error.message);
    return -1;
  }
  cpaimon_check_summary summary = CPAIMON_CHECK_SUMMARY_INIT;
  cpaimon_check_report_summary(report, &summary);
  cpaimon_finding finding = CPAIMON_FINDING_INIT;
  for (size_t i = 0; cpaimon_check_report_finding(report, i, &finding); i++) {
    if (strcmp(finding.kind, "unreadable") == 0 || strcmp(finding.kind, "unchecked") == 0) {
      assert_int_equal(fault, CPAIMON_IO);
      summary.rows_read = -1;
    } else if (finding.is_fault) {
      fail_msg("%s: %s", finding.path, finding.message);
    }
  }
  cpaimon_check_report_release(report);
  return summary.rows_read;
}

TEST(any_allocation_may_fail) {
  cpaimon_catalog_options options = {sizeof options, .threads = 1};
  for (size_t i = 0; i < sizeof TABLES / sizeof *TABLES; i++) {
    cpaimon_table *table = open_table(test_warehouse(), &options, TABLES[i]);
    int64_t right = check(table, CPAIMON_OK);
    assert_true(right > 0);
    for (int64_t turn = 1, made = 1; turn <= made; turn += 2) {
      test_fail_allocations(turn, turn);
      int64_t rows = check(table, CPAIMON_NO_MEMORY);
      made = test_stop_failing_allocations() + (rows < 0 ? 2 : 0);
      assert_true(rows == right || rows == -1);
    }
    cpaimon_table_release(table);
  }
}

TEST(any_request_may_fail) {
  test_mirror mirror;
  test_mirror_init(&mirror);
  cpaimon_catalog_options options = {sizeof options, .threads = 2, .storage = mirror.storage};
  cpaimon_table *table = open_table(TEST_MIRROR, &options, TABLES[0]);
  mirror.requests = 0;
  int64_t right = check(table, CPAIMON_OK);
  for (int64_t turn = 1, total = mirror.requests; turn <= total; turn += 2) {
    mirror.requests = 0;
    mirror.first_failing = mirror.last_failing = turn;
    int64_t rows = check(table, CPAIMON_IO);
    assert_true(rows == right || rows == -1);
  }
  cpaimon_table_release(table);
  test_mirror_destroy(&mirror);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_allocation_may_fail),
      cmocka_unit_test(any_request_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
