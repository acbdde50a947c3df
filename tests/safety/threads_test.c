/* Many scans on one catalog, its pool and its caches. It runs under the thread sanitizer too. */
#include <stdlib.h>

#include "support/check.h"
#include "support/lookups.h"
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

typedef struct seeker {
  pthread_t thread;
  cpaimon_lookup_cursor *cursor;
  const test_keys *keys;
  size_t mistakes;
} seeker;

static void *use_lookup(void *context) {
  seeker *self = context;
  for (int turn = 0; turn < 30; turn++)
    self->mistakes += test_keys_look_up(self->keys, self->cursor, NULL) != CPAIMON_OK;
  cpaimon_lookup_cursor_release(self->cursor);
  return NULL;
}

/* The last thread to end frees the lookup. */
static void share_lookup(cpaimon_catalog *catalog, const char *name, int64_t memory_limit) {
  cpaimon_lookup_options options = {sizeof options, .max_staleness = "2 ms",
                                    .memory_limit = memory_limit};
  cpaimon_table *table;
  cpaimon_lookup *lookup;
  test_keys keys;
  assert_ok(cpaimon_catalog_open_table(catalog, name, NULL, &table, &test_error));
  assert_ok(test_keys_read(table, &keys, &test_error));
  assert_ok(cpaimon_table_lookup(table, &options, NULL, &lookup, &test_error));
  seeker seekers[USERS];
  for (seeker *each = seekers; each < seekers + USERS; each++) {
    *each = (seeker){.keys = &keys};
    assert_ok(cpaimon_lookup_cursor_create(lookup, &each->cursor, &test_error));
    assert_int_equal(pthread_create(&each->thread, NULL, use_lookup, each), 0);
  }
  cpaimon_lookup_release(lookup);
  cpaimon_table_release(table);
  for (size_t i = 0; i < USERS; i++) pthread_join(seekers[i].thread, NULL);
  for (size_t i = 0; i < USERS; i++) assert_int_equal(seekers[i].mistakes, 0);
  test_keys_release(&keys);
}

TEST(threads_share_a_lookup) {
  cpaimon_catalog_options options = {sizeof options, .threads = 4};
  cpaimon_catalog *catalog;
  assert_ok(cpaimon_catalog_open(test_warehouse(), &options, NULL, &catalog, &test_error));
  share_lookup(catalog, "deletion_vectors.key32", 0);
  share_lookup(catalog, "merge.newest_wins", 2000); /* Blocks go to disk, and evict each other. */
  share_lookup(catalog, "history.fallback_key_table", 0); /* Each refresh replaces the view. */
  cpaimon_catalog_release(catalog);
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
      cmocka_unit_test(threads_share_a_lookup),
      cmocka_unit_test(a_cancelled_read_fails_and_its_batches_outlive_everything),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
