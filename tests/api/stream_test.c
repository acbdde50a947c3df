/* Streams, through the public header alone. A writer is played by linking the snapshots of a
 * finished table into a scratch one, one after another. */
#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cpaimon/cpaimon.h"
#include "support/check.h"

enum { PATH_SIZE = 2 * PATH_MAX, TEXT_SIZE = 1024 };

static char source[PATH_MAX];
static char scratch[PATH_MAX];
static char warnings[4 * TEXT_SIZE];
static cpaimon_monitor *monitor;
static cpaimon_table *table;

static void link_file(const char *name) {
  char from[PATH_SIZE];
  char to[PATH_SIZE];
  snprintf(from, sizeof from, "%s/%s", source, name);
  snprintf(to, sizeof to, "%s/%s", scratch, name);
  assert_int_equal(symlink(from, to), 0);
}

static void commit(int first, int last) {
  for (int id = first; id <= last; id++) {
    char name[64];
    snprintf(name, sizeof name, "snapshot/snapshot-%d", id);
    link_file(name);
  }
}

static void drop(int first, int last) {
  for (int id = first; id <= last; id++) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/snapshot/snapshot-%d", scratch, id);
    assert_int_equal(unlink(path), 0);
  }
}

static void choose_source(const char *name) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/streaming.db/%s", test_warehouse(), name);
  assert_non_null(realpath(path, source));
}

static void keep_warning(void *context, const char *message) {
  (void)context;
  snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

/* Opens a copy of the named table that has only the first `count` snapshots. */
static void stage(const char *name, int count) {
  choose_source(name);
  snprintf(scratch, sizeof scratch, "%s/cpaimon-XXXXXX",
           getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  assert_non_null(mkdtemp(scratch));
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/snapshot", scratch);
  assert_int_equal(mkdir(path, 0700), 0);
  DIR *folder = opendir(source);
  assert_non_null(folder);
  for (struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
    if (entry->d_name[0] != '.' && strcmp(entry->d_name, "snapshot") != 0) link_file(entry->d_name);
  }
  if (folder != NULL) closedir(folder);
  commit(1, count);

  warnings[0] = '\0';
  cpaimon_monitor_options options = {sizeof options, .on_warning = keep_warning};
  assert_ok(cpaimon_monitor_create(&options, &monitor, &test_error));
  assert_ok(cpaimon_table_open(scratch, NULL, NULL, &table, &test_error));
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

static int clear_stage(void **state) {
  (void)state;
  cpaimon_table_release(table);
  cpaimon_monitor_release(monitor);
  return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

typedef struct reader {
  cpaimon_stream *stream;
  struct ArrowArrayStream batches;
  char position[CPAIMON_POSITION_SIZE];
} reader;

static cpaimon_status try_open(reader *out, cpaimon_stream_options options, const char *filter) {
  cpaimon_scan_options request = {sizeof request, .columns = (const char *[]){"id"},
                                  .column_count = 1, .filter = filter, .batch_rows = 1};
  options.struct_size = sizeof options;
  options.poll_millis = options.poll_millis != 0 ? options.poll_millis : 1;
  cpaimon_status status =
      cpaimon_table_stream(table, &request, &options, monitor, &out->stream, &test_error);
  if (status != CPAIMON_OK) return status;
  cpaimon_stream_position(out->stream, out->position, sizeof out->position);
  return cpaimon_stream_read(out->stream, monitor, &out->batches, &test_error);
}
#define OPEN(reader, ...) \
  assert_ok(try_open(reader, (cpaimon_stream_options){0, __VA_ARGS__}, NULL))

static void close_reader(reader *from) {
  cpaimon_stream_release(from->stream);
  from->batches.release(&from->batches);
}

/* Appends the next batch as "+I 7 @2;", an empty one as "-;". False at the end. */
static bool take(reader *from, char *text) {
  struct ArrowArray batch;
  assert_int_equal(from->batches.get_next(&from->batches, &batch), 0);
  cpaimon_stream_position(from->stream, from->position, sizeof from->position);
  if (batch.release == NULL) return false;
  size_t used = strlen(text);
  if (batch.length == 0) {
    snprintf(text + used, TEXT_SIZE - used, "-;");
  } else {
    assert_int_equal(batch.length, 1);
    snprintf(text + used, TEXT_SIZE - used, "%.2s %d @%d;",
             (const char *)batch.children[1]->buffers[2],
             *(const int32_t *)batch.children[0]->buffers[1],
             (int)*(const int64_t *)batch.children[2]->buffers[1]);
  }
  batch.release(&batch);
  return true;
}

static void assert_next(reader *from, const char *expected) {
  char text[TEXT_SIZE] = "";
  while (strlen(text) < strlen(expected) && take(from, text)) continue;
  assert_string_equal(text, expected);
}

static void assert_rest(reader *from, const char *expected) {
  char text[TEXT_SIZE] = "";
  while (take(from, text)) continue;
  assert_string_equal(text, expected);
  close_reader(from);
}

static void assert_next_fails(reader *from, cpaimon_status status, const char *words) {
  struct ArrowArray batch;
  assert_int_not_equal(from->batches.get_next(&from->batches, &batch), 0);
  assert_int_equal(cpaimon_arrow_stream_status(&from->batches), status);
  assert_non_null(strstr(from->batches.get_last_error(&from->batches), words));
  close_reader(from);
}

TEST(a_stream_follows_commits_of_every_kind) {
  stage("append", 1);
  reader from;
  OPEN(&from, .until = 6, .reports_progress = true);
  commit(2, 2);
  assert_next(&from, "+I 3 @2;");
  assert_true(cpaimon_stream_is_between_snapshots(from.stream));
  commit(3, 3);
  assert_next(&from, "-;");
  assert_int_equal(cpaimon_stream_next_snapshot_id(from.stream), 4);
  commit(4, 6);
  assert_rest(&from, "+I 4 @4;-D 1 @5;-D 2 @5;-D 3 @5;-D 4 @5;+I 9 @5;+I 5 @6;");
  assert_string_equal(warnings, "");
}

TEST(a_stream_of_an_empty_table_waits_for_its_start) {
  stage("append", 0);
  reader full;
  reader second;
  OPEN(&full, .start = CPAIMON_START_FULL, .until = 2);
  OPEN(&second, .start = CPAIMON_START_SNAPSHOT, .start_snapshot_id = 2, .until = 2);
  commit(1, 2);
  assert_rest(&full, "+I 1 @1;+I 2 @1;+I 3 @2;");
  assert_rest(&second, "+I 3 @2;");
}

TEST(resuming_after_every_batch_gives_each_row_once) {
  stage("producer_input", 3);
  for (int start = CPAIMON_START_EARLIEST; start <= CPAIMON_START_FULL; start++) {
    reader from;
    char whole[TEXT_SIZE] = "";
    OPEN(&from, .start = (cpaimon_stream_start)start, .until = 3);
    while (take(&from, whole)) continue;
    close_reader(&from);
    assert_true(strlen(whole) > 3 * strlen("+I 1 @1;"));

    char pieced[TEXT_SIZE] = "";
    OPEN(&from, .start = (cpaimon_stream_start)start, .until = 3);
    while (take(&from, pieced)) {
      close_reader(&from);
      OPEN(&from, .position = from.position, .until = 3);
    }
    close_reader(&from);
    assert_string_equal(pieced, whole);
  }
  assert_string_equal(warnings, "");
}

TEST(another_filter_repeats_the_snapshot_in_progress) {
  stage("append", 2);
  reader from;
  OPEN(&from, .start = CPAIMON_START_EARLIEST);
  assert_next(&from, "+I 1 @1;");
  assert_false(cpaimon_stream_is_between_snapshots(from.stream));
  close_reader(&from);
  assert_ok(
      try_open(&from, (cpaimon_stream_options){.position = from.position, .until = 2}, "id > 1"));
  assert_rest(&from, "+I 2 @1;+I 3 @2;");
  assert_non_null(strstr(warnings, "from its start again"));
}

TEST(a_position_does_not_need_a_snapshot_that_it_has_finished) {
  stage("append", 2);
  reader from;
  OPEN(&from, .start = CPAIMON_START_EARLIEST);
  assert_next(&from, "+I 1 @1;+I 2 @1;");
  close_reader(&from);
  drop(1, 1);
  OPEN(&from, .position = from.position, .until = CPAIMON_LATEST);
  assert_rest(&from, "+I 3 @2;");
}

TEST(expiry_is_an_error_for_a_running_stream_and_a_saved_position) {
  stage("append", 1);
  reader from;
  OPEN(&from, .start = CPAIMON_START_LATEST);
  drop(1, 1);
  commit(4, 6);
  assert_next_fails(&from, CPAIMON_EXPIRED, "missed the snapshots 2 to 3");
  assert_fails(try_open(&from, (cpaimon_stream_options){.position = from.position}, NULL),
               CPAIMON_EXPIRED, "missed the snapshots 2 to 3");

  cpaimon_stream_options expired = {.start = CPAIMON_START_SNAPSHOT, .start_snapshot_id = 2};
  assert_fails(try_open(&from, expired, NULL), CPAIMON_EXPIRED, "cannot start at snapshot 2");
}

TEST(a_gap_in_the_snapshots_is_not_waited_for) {
  stage("append", 1);
  commit(3, 4);
  reader from;
  OPEN(&from, .start = CPAIMON_START_EARLIEST, .until = CPAIMON_LATEST);
  assert_next(&from, "+I 1 @1;+I 2 @1;");
  assert_next_fails(&from, CPAIMON_EXPIRED, "missed snapshot 2");

  drop(3, 4);
  OPEN(&from, .start = CPAIMON_START_LATEST);
  commit(3, 3);
  assert_next_fails(&from, CPAIMON_EXPIRED, "missed snapshot 2");
}

TEST(a_rollback_is_an_error_even_once_its_ids_are_used_again) {
  stage("append", 2);
  reader from;
  OPEN(&from, .start = CPAIMON_START_LATEST);
  drop(2, 2);
  assert_next_fails(&from, CPAIMON_EXPIRED, "rolled back");
  cpaimon_stream_options resume = {.position = from.position, .until = CPAIMON_LATEST};
  assert_fails(try_open(&from, resume, NULL), CPAIMON_EXPIRED, "rolled back");

  OPEN(&from, .start = CPAIMON_START_LATEST);
  drop(1, 1);
  choose_source("timed");
  commit(1, 3);
  assert_next_fails(&from, CPAIMON_EXPIRED, "not the one that the stream read");
}

TEST(an_open_table_follows_its_commits_but_not_its_replacement) {
  stage("append", 1);
  cpaimon_scan *scan;
  assert_ok(cpaimon_table_scan(table, NULL, monitor, &scan, &test_error));
  cpaimon_scan_release(scan);
  commit(2, 2);
  assert_ok(cpaimon_table_scan(table, NULL, monitor, &scan, &test_error));
  assert_int_equal(cpaimon_scan_snapshot_id(scan), 2);
  cpaimon_scan_release(scan);

  char schemas[PATH_SIZE];
  snprintf(schemas, sizeof schemas, "%s/schema", scratch);
  assert_int_equal(unlink(schemas), 0);
  drop(1, 2);
  choose_source("timed");
  link_file("schema");
  commit(1, 1);
  assert_fails(cpaimon_table_scan(table, NULL, monitor, &scan, &test_error), CPAIMON_NOT_FOUND,
               "has been replaced");
}

TEST(plans_come_a_snapshot_at_a_time) {
  stage("append", 6);
  cpaimon_stream_options options = {sizeof options, CPAIMON_START_EARLIEST,
                                    .until = CPAIMON_LATEST};
  cpaimon_stream *stream;
  cpaimon_plan *plan;
  assert_ok(cpaimon_table_stream(table, NULL, &options, monitor, &stream, &test_error));
  cpaimon_scan *scan = cpaimon_stream_scan(stream);
  assert_fails(cpaimon_scan_plan(scan, NULL, &plan, &test_error), CPAIMON_INVALID, "stream");

  static const int64_t IDS[] = {1, 2, 4, 5, 6};
  for (size_t i = 0; i < sizeof IDS / sizeof *IDS; i++) {
    assert_ok(cpaimon_stream_next_plan(stream, monitor, &plan, &test_error));
    const cpaimon_split *split = cpaimon_plan_split(plan, 0);
    assert_int_equal(cpaimon_split_snapshot_id(split), IDS[i]);
    assert_int_equal(cpaimon_stream_next_snapshot_id(stream), IDS[i] + 1);
    struct ArrowArrayStream rows;
    struct ArrowArray batch;
    assert_ok(cpaimon_scan_read_splits(scan, &split, 1, monitor, &rows, &test_error));
    assert_int_equal(rows.get_next(&rows, &batch), 0);
    assert_int_equal(*(const int64_t *)batch.children[3]->buffers[1], IDS[i]);
    batch.release(&batch);
    rows.release(&rows);
    cpaimon_plan_release(plan);
  }
  assert_ok(cpaimon_stream_next_plan(stream, monitor, &plan, &test_error));
  assert_null(plan);
  cpaimon_stream_release(stream);
}

static void *cancel_once_it_has_looked(void *requests_before) {
  while (cpaimon_monitor_counter(monitor, CPAIMON_COUNTER_REQUESTS) ==
         *(int64_t *)requests_before) {
    usleep(1000);
  }
  usleep(20000);
  cpaimon_monitor_cancel(monitor);
  return NULL;
}

TEST(a_look_takes_two_requests_and_cancelling_ends_the_wait) {
  stage("append", 2);
  reader from;
  OPEN(&from, .poll_millis = 86400000);
  cpaimon_plan *plan;
  assert_fails(cpaimon_stream_next_plan(from.stream, monitor, &plan, &test_error), CPAIMON_INVALID,
               "already being read");
  int64_t before = cpaimon_monitor_counter(monitor, CPAIMON_COUNTER_REQUESTS);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, cancel_once_it_has_looked, &before), 0);
  assert_next_fails(&from, CPAIMON_CANCELLED, "cancel");
  pthread_join(thread, NULL);
  assert_in_range(cpaimon_monitor_counter(monitor, CPAIMON_COUNTER_REQUESTS) - before, 1, 2);
}

TEST(a_consumer_moves_only_to_what_is_acknowledged) {
  stage("producer_none", 2);
  reader from;
  char text[TEXT_SIZE] = "", done[CPAIMON_POSITION_SIZE], rest[TEXT_SIZE] = "";
  OPEN(&from, CPAIMON_START_EARLIEST, .until = 2, .consumer = "job");
  assert_true(take(&from, text));
  memcpy(done, from.position, sizeof done);
  while (take(&from, rest)) continue;
  assert_string_not_equal(rest, "");
  assert_fails(cpaimon_stream_acknowledge(from.stream, "{\"version\":1,\"snapshot\":9}", monitor,
                                          &test_error),
               CPAIMON_INVALID, "not yet reached");
  assert_ok(cpaimon_stream_acknowledge(from.stream, done, monitor, &test_error));
  close_reader(&from);

  for (int run = 0; run < 2; run++) {
    OPEN(&from, .until = 2, .consumer = "job");
    assert_rest(&from, rest);
  }
  assert_ok(cpaimon_table_set_consumer(table, "job", 3, NULL, monitor, &test_error));
  OPEN(&from, .until = 2, .consumer = "job");
  assert_rest(&from, "");
  assert_ok(cpaimon_table_delete_consumer(table, "job", NULL, monitor, &test_error));
  assert_fails(cpaimon_table_delete_consumer(table, "job", NULL, monitor, &test_error),
               CPAIMON_NOT_FOUND, "no consumer 'job'");
}

TEST(a_stream_with_before_images_gives_no_plans) {
  stage("producer_none", 2);
  cpaimon_stream_options options = {sizeof options, .before_images = true};
  cpaimon_stream *stream;
  cpaimon_plan *plan;
  assert_ok(cpaimon_table_stream(table, NULL, &options, monitor, &stream, &test_error));
  assert_fails(cpaimon_stream_next_plan(stream, monitor, &plan, &test_error), CPAIMON_UNSUPPORTED,
               "no plans");
  cpaimon_stream_release(stream);
}

int main(void) {
#define STAGED(test) cmocka_unit_test_teardown(test, clear_stage)
  const struct CMUnitTest tests[] = {
      STAGED(a_stream_follows_commits_of_every_kind),
      STAGED(a_stream_of_an_empty_table_waits_for_its_start),
      STAGED(resuming_after_every_batch_gives_each_row_once),
      STAGED(another_filter_repeats_the_snapshot_in_progress),
      STAGED(a_position_does_not_need_a_snapshot_that_it_has_finished),
      STAGED(expiry_is_an_error_for_a_running_stream_and_a_saved_position),
      STAGED(a_gap_in_the_snapshots_is_not_waited_for),
      STAGED(a_rollback_is_an_error_even_once_its_ids_are_used_again),
      STAGED(an_open_table_follows_its_commits_but_not_its_replacement),
      STAGED(plans_come_a_snapshot_at_a_time),
      STAGED(a_look_takes_two_requests_and_cancelling_ends_the_wait),
      STAGED(a_consumer_moves_only_to_what_is_acknowledged),
      STAGED(a_stream_with_before_images_gives_no_plans),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
