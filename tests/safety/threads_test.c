/* Many scans on one catalog, its pool and its caches. It runs under the thread sanitizer too. */
#include <stdlib.h>

#include "support/check.h"
#include "support/mirror.h"
#include "support/reads.h"

enum { USERS = 6, MOST_READS = 64 };
static const cpaimon_option with_cache = {"scan.manifest-entry-cache.max-snapshots", "2"};

typedef struct user {
  pthread_t thread;
  cpaimon_table **tables;
  const test_digest *right;
  uint64_t seed;
  size_t mistakes;
} user;

static cpaimon_status begin_read(cpaimon_table *table, const test_read *read, int64_t batch_rows,
                                 cpaimon_monitor *monitor, struct ArrowArrayStream *out) {
  cpaimon_scan_options options = {sizeof options, .filter = read->filter, .options = &read->option,
                                  .option_count = read->option.key != NULL,
                                  .batch_rows = batch_rows};
  cpaimon_scan *scan;
  CP_TRY(cpaimon_table_scan(table, &options, monitor, &scan, NULL));
  cpaimon_status status = cpaimon_scan_read(scan, monitor, out, NULL);
  cpaimon_scan_release(scan);
  return status;
}

static void *use_catalog(void *context) {
  user *self = context;
  for (int turn = 0; turn < 100; turn++) {
    size_t i = test_random_below(&self->seed, test_varied_read_count);
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    test_digest found;
    if (begin_read(self->tables[i], &test_varied_reads[i], turn % 2 * 2, NULL, &stream) !=
        CPAIMON_OK) {
      self->mistakes++;
    } else if (turn % 3 != 0) {
      self->mistakes += test_digest_stream(&stream, &found, NULL) != CPAIMON_OK ||
                        !test_same_rows(found, self->right[i]);
    } else {
      self->mistakes += stream.get_next(&stream, &batch) != 0;
      stream.release(&stream);
      if (batch.release != NULL) batch.release(&batch);
    }
  }
  return NULL;
}

static void share_catalog(const char *warehouse, cpaimon_storage *storage) {
  cpaimon_catalog_options options = {sizeof options, &with_cache, 1, .threads = 4,
                                     .storage = storage};
  cpaimon_catalog *catalog;
  cpaimon_table *tables[MOST_READS];
  test_digest right[MOST_READS];
  assert_true(test_varied_read_count <= MOST_READS);
  assert_ok(cpaimon_catalog_open(warehouse, &options, NULL, &catalog, &test_error));
  for (size_t i = 0; i < test_varied_read_count; i++) {
    assert_ok(test_digest_read(warehouse, &options, &test_varied_reads[i], &right[i], &test_error));
    assert_ok(cpaimon_catalog_open_table(catalog, test_varied_reads[i].table, NULL, &tables[i],
                                         &test_error));
  }
  user users[USERS];
  for (size_t i = 0; i < USERS; i++) {
    users[i] = (user){.tables = tables, .right = right, .seed = i};
    assert_int_equal(pthread_create(&users[i].thread, NULL, use_catalog, &users[i]), 0);
  }
  for (size_t i = 0; i < USERS; i++) pthread_join(users[i].thread, NULL);
  for (size_t i = 0; i < USERS; i++) assert_int_equal(users[i].mistakes, 0);
  cpaimon_catalog_release(catalog);
  for (size_t i = 0; i < test_varied_read_count; i++) cpaimon_table_release(tables[i]);
}

TEST(scans_share_a_local_catalog) { share_catalog(test_warehouse(), NULL); }

TEST(scans_share_a_remote_catalog) {
  test_mirror mirror;
  test_mirror_init(&mirror);
  share_catalog(TEST_MIRROR, mirror.storage);
  test_mirror_destroy(&mirror);
}

static void *cancel(void *monitor) {
  cpaimon_monitor_cancel(monitor);
  return NULL;
}

TEST(a_cancelled_read_fails_and_its_batches_outlive_everything) {
  cpaimon_catalog *catalog;
  cpaimon_table *table;
  cpaimon_monitor *monitor;
  struct ArrowArrayStream stream;
  struct ArrowArray first;
  struct ArrowArray second;
  assert_ok(cpaimon_catalog_open(test_warehouse(), NULL, NULL, &catalog, &test_error));
  assert_ok(cpaimon_catalog_open_table(catalog, "append.long_file", NULL, &table, &test_error));
  assert_ok(cpaimon_monitor_create(NULL, &monitor, &test_error));
  assert_ok(begin_read(table, &(test_read){0}, 5000, monitor, &stream));
  assert_int_equal(stream.get_next(&stream, &first), 0);
  const int32_t *values = first.children[0]->buffers[1];
  int32_t last = values[first.length - 1];

  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, cancel, monitor), 0);
  pthread_join(thread, NULL);
  assert_int_not_equal(stream.get_next(&stream, &second), 0);
  assert_int_equal(cpaimon_arrow_stream_status(&stream), CPAIMON_CANCELLED);
  cpaimon_catalog_release(catalog);
  cpaimon_table_release(table);
  cpaimon_monitor_release(monitor);
  stream.release(&stream);
  assert_int_equal(values[first.length - 1], last);
  first.release(&first);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(scans_share_a_local_catalog),
      cmocka_unit_test(scans_share_a_remote_catalog),
      cmocka_unit_test(a_cancelled_read_fails_and_its_batches_outlive_everything),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
