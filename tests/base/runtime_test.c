#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/containers/cache.h"
#include "base/monitor.h"
#include "base/platform/thread.h"
#include "exec/runtime.h"
#include "support/check.h"

TEST(blocks_are_aligned_counted_and_may_outlive_their_account) {
  cp_memory *root = cp_memory_create(1 << 20);
  cp_memory *account = cp_memory_create_child(root);
  for (size_t size = 0; size < 1 << 27; size = size * 3 / 2 + 1) {
    uint8_t *block = cp_alloc(account, size);
    assert_int_equal((uintptr_t)block % 64, 0);
    assert_true(cp_capacity(block) >= size);
    assert_int_equal(cp_memory_used(account),
                     size < CP_LEAST_COUNTED_BLOCK ? 0 : cp_capacity(block));
    block[cp_capacity(block) + CP_BLOCK_SLACK - 1] = 1;
    cp_free(block);
  }
  char *kept = cp_alloc(account, 3);
  memcpy(kept, "ab", 3);
  assert_ok(cp_reserve(account, &kept, 3, 100000, &test_error));
  cp_uncharge(kept);
  assert_int_equal(cp_memory_used(account), 0);
  assert_null(cp_alloc_array(account, SIZE_MAX / 2, 4));
  cp_memory_release(account);
  cp_memory_release(root);
  assert_string_equal(kept, "ab");
  cp_free(kept);
}

TEST(a_thread_reuses_its_own_blocks_before_those_of_another) {
  enum { ODD_SIZE = CP_LEAST_COUNTED_BLOCK + 1 };
  cp_memory *root = cp_memory_create(1 << 20);
  void *own = cp_alloc(root, ODD_SIZE);
  void *others = cp_alloc(root, ODD_SIZE);
  bool is_pooled = cp_capacity(own) > ODD_SIZE; /* Not under the address sanitizer. */
  cp_free(own);
  pthread_t thread;
  assert_true(cp_thread_start(&thread, cp_free, others));
  pthread_join(thread, NULL);

  void *first = cp_alloc(root, ODD_SIZE);
  void *second = cp_alloc(root, ODD_SIZE);
  bool is_in_order = first == own && second == others;
  cp_free(first);
  cp_free(second);
  cp_memory_release(root);
  if (!is_pooled) skip();
  assert_true(is_in_order);
}

typedef struct tally {
  atomic_size_t sum;
  atomic_int users[4];
  size_t fails_from;
} tally;

static cpaimon_status add_index(void *context, size_t index, int worker, cpaimon_error *error) {
  tally *self = context;
  bool is_alone = atomic_fetch_add(&self->users[worker], 1) == 0;
  atomic_fetch_add(&self->sum, index);
  atomic_fetch_sub(&self->users[worker], 1);
  if (!is_alone) return cp_fail(error, CPAIMON_INVALID, "worker %d is used twice", worker);
  return index < self->fails_from ? CPAIMON_OK : cp_fail(error, CPAIMON_IO, "at %zu.", index);
}

static bool sums_up(cp_pool *pool) {
  tally all = {.fails_from = SIZE_MAX};
  return cp_pool_for_each(pool, 10000, add_index, &all, NULL, NULL) == CPAIMON_OK &&
         all.sum == 49995000;
}

TEST(a_loop_covers_every_index_and_reports_the_first_failure) {
  cp_pool *pool = cp_pool_create(4);
  assert_true(sums_up(pool));
  tally some = {.fails_from = 700};
  assert_fails(cp_pool_for_each(pool, 10000, add_index, &some, NULL, &test_error), CPAIMON_IO,
               "at 700.");
  cp_pool_destroy(pool);
}

enum { FORKED_THREADS = 4 };

static CP_STATUS await_others(void *context, size_t index, int worker, cpaimon_error *error) {
  (void)index, (void)worker, (void)error;
  atomic_int *arrived = context;
  for (++*arrived; *arrived < FORKED_THREADS;) cp_sleep_nanos(100000);
  return CPAIMON_OK;
}

TEST(a_pool_works_on_both_sides_of_a_fork) {
  /* qemu-user aborts when a forked child starts a thread. */
  if (getenv("CPAIMON_TEST_EMULATED") != NULL) skip();
  cp_pool *pool = cp_pool_create(FORKED_THREADS);
  /* A thread that is still starting may hold a lock of ASan's, which a fork does not wait for. */
  atomic_int arrived = 0;
  assert_int_equal(cp_pool_for_each(pool, FORKED_THREADS, await_others, &arrived, NULL, NULL),
                   CPAIMON_OK);
  assert_true(sums_up(pool));
  pid_t child = fork();
  bool has_summed = sums_up(pool);
  cp_pool_destroy(pool);
  if (child == 0) _exit(has_summed ? 0 : 1);
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_true(has_summed);
}

typedef struct heard {
  cpaimon_monitor *monitor;
  char last[16];
  int count;
  bool is_released;
} heard;

static void hear(void *context, const char *message) {
  heard *self = context;
  memcpy(self->last, message, strlen(message) + 1);
  self->count += cp_thread_is_ours() ? 1000 : 1;
}
static bool cancel_once_warned(void *context) { return ((heard *)context)->count > 0; }
static void note_release(void *context) { ((heard *)context)->is_released = true; }

static void warn_twice(void *context) {
  cp_monitor_warn(((heard *)context)->monitor, "first");
  cp_monitor_warn(((heard *)context)->monitor, "second");
}

TEST(a_monitor_calls_back_only_on_the_callers_thread) {
  heard self = {0};
  cpaimon_monitor_options options = {sizeof options, &self, cancel_once_warned, hear, note_release};
  assert_ok(cpaimon_monitor_create(&options, &self.monitor, &test_error));
  assert_ok(cp_monitor_check(self.monitor, &test_error));
  pthread_t thread;
  assert_true(cp_thread_start(&thread, warn_twice, &self));
  pthread_join(thread, NULL);
  assert_int_equal(self.count, 0);
  assert_fails(cp_monitor_sleep(self.monitor, INT64_MAX, &test_error), CPAIMON_CANCELLED,
               "cancelled");
  assert_int_equal(self.count, 2);
  assert_string_equal(self.last, "second");
  cpaimon_monitor_release(self.monitor);
  assert_true(self.is_released);
}

static int objects_alive;
static void destroy_object(cp_shared *object) {
  objects_alive--;
  free(object);
}

static bool is_cached(cp_cache *cache, int64_t number) {
  cp_shared *found = cp_cache_get(cache, &(cp_cache_key){"file", {number}});
  cp_shared_release(found);
  return found != NULL;
}

static void put_object(cp_cache *cache, int64_t number) {
  cp_shared *object = calloc(1, sizeof *object);
  object->destroy = destroy_object;
  objects_alive++;
  cp_cache_put(cache, &(cp_cache_key){"file", {number}}, object, 1000);
  cp_shared_release(object);
}

TEST(a_cache_keeps_the_recently_used_within_its_bound) {
  enum { LIMIT = 300000 };
  cp_cache *cache = cp_cache_create(LIMIT);
  for (int64_t i = 0; i < 1000; i++) {
    put_object(cache, i);
    assert_true(is_cached(cache, 0));
    assert_true(cp_cache_bytes(cache) <= LIMIT);
  }
  assert_true(is_cached(cache, 999) && is_cached(cache, 800));
  assert_false(is_cached(cache, 1) || is_cached(cache, 600));
  cp_cache_destroy(cache);
  assert_int_equal(objects_alive, 0);
}

TEST(scopes_of_a_cache_share_its_bound_but_not_their_entries) {
  cp_cache *whole = cp_cache_create(2500);
  cp_cache *a = cp_cache_share(whole, "a"), *b = cp_cache_share(whole, "b");
  put_object(a, 1);
  assert_false(is_cached(b, 1) || is_cached(whole, 1));
  cp_cache_destroy(a);
  cp_cache_destroy(whole);
  a = cp_cache_share(b, "a");
  assert_true(is_cached(a, 1));
  put_object(b, 1);
  put_object(b, 2);
  assert_false(is_cached(a, 1));
  cp_cache_destroy(a);
  cp_cache_destroy(b);
  assert_int_equal(objects_alive, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_are_aligned_counted_and_may_outlive_their_account),
      cmocka_unit_test(a_thread_reuses_its_own_blocks_before_those_of_another),
      cmocka_unit_test(a_loop_covers_every_index_and_reports_the_first_failure),
      cmocka_unit_test(a_pool_works_on_both_sides_of_a_fork),
      cmocka_unit_test(a_monitor_calls_back_only_on_the_callers_thread),
      cmocka_unit_test(a_cache_keeps_the_recently_used_within_its_bound),
      cmocka_unit_test(scopes_of_a_cache_share_its_bound_but_not_their_entries),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
