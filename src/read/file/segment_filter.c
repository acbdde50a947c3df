#include "read/file/segment_filter.h"

#include <stdlib.h>

#include "read/file/piecewise.h"
#include "read/file/tuple_test.h"

enum { ROUNDS_PER_STEP = 4 };
typedef enum stage { AWAITING_INDEXES, AWAITING_COLUMNS, TESTING, TESTED } stage;

typedef struct test {
  cp_condition condition;
  cp_columns *columns;
  cp_tuple_test tuples; /* Instead, if the condition has a table of them. */
} test;

struct cp_segment_filter {
  cp_arena arena;
  cp_segment_reader *reader;
  stage stage;
  const cp_filter *pruning;
  test *tests;
  size_t test_count;
  const cp_type *columns; /* Of all the tests. */
  size_t round_rows;
  size_t position; /* Rows before this bit have been tested. */
  size_t kept;
  /* The round that is under way, which may stop at any test to wait for blobs. */
  size_t round_start;
  size_t round_left; /* Rows that have passed the round's tests so far. */
  size_t next_test;
  bool is_waiting;
  uint64_t *selected;
  uint64_t *matches;
};

static void close_tests(cp_segment_filter *self) {
  for (size_t i = 0; i < self->test_count; i++) {
    cp_columns_close(self->tests[i].columns);
    self->tests[i].columns = NULL;
    cp_tuple_test_close(&self->tests[i].tuples);
  }
}

void cp_segment_filter_destroy(cp_segment_filter *filter) {
  if (filter == NULL) return;
  close_tests(filter);
  cp_free(filter->selected);
  cp_free(filter->matches);
  cp_arena_destroy(&filter->arena);
  free(filter);
}

/* A condition that the partition's values decide is not tested again on each row. */
static CP_STATUS choose_tests(cp_segment_filter *self, const cp_split_context *split_context,
                              int scopes, cpaimon_error *error) {
  cp_conditions conditions = split_context->read_context->conditions;
  size_t field_count = 0;
  for (size_t i = 0; i < conditions.count; i++)
    field_count += conditions.items[i].columns->child_count;
  cp_field *fields = CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, cp_field, field_count), error);
  self->tests = CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, test, conditions.count), error);
  field_count = 0;
  for (size_t i = 0; i < conditions.count; i++) {
    if ((conditions.items[i].scope & scopes) == 0) continue;
    cp_condition *condition = &self->tests[self->test_count].condition;
    *condition = conditions.items[i];
    CP_TRY(cp_split_context_fold(split_context, condition->filter, &self->arena, &condition->filter,
                                 error));
    if (condition->filter == NULL) continue;
    self->test_count++;
    for (size_t j = 0; j < condition->columns->child_count; j++) {
      fields[field_count++] = condition->columns->children[j];
    }
  }
  self->columns = CP_TRY_ALLOC(cp_type_row(&self->arena, fields, field_count, false), error);
  return CPAIMON_OK;
}

static bool can_prune(const cp_segment_filter *self, const cp_segment *segment) {
  return self->pruning != NULL && self->pruning->op != CP_FILTER_FALSE &&
         segment->file->format->prune != NULL;
}

static CP_STATUS begin(cp_segment_filter *self, cp_segment *segment, int scopes,
                       cpaimon_error *error) {
  const cp_open_file *file = segment->file;
  CP_TRY(choose_tests(self, &file->split_context, scopes, error));
  CP_TRY(cp_open_file_filter(file, scopes & ~CP_ON_RESULT, &self->arena, &self->pruning, error));
  segment->context.cache = file->context.cache;
  if (!can_prune(self, segment) || !cp_source_is_remote(segment->context.source)) return CPAIMON_OK;

  cp_byte_ranges ranges = {0};
  cp_column_request request = {.part = segment->part};
  cpaimon_status status = file->format->prune_ranges(file->footer, &segment->context, &request,
                                                     self->pruning, &ranges, error);
  if (status == CPAIMON_OK && ranges.count > 0) {
    status = cp_source_fetch(segment->context.source, ranges.items, ranges.count, error);
  }
  free(ranges.items);
  return status;
}

static CP_STATUS prune(const cp_segment_filter *self, cp_segment *segment, cpaimon_error *error) {
  const cp_open_file *file = segment->file;
  cpaimon_status status = CPAIMON_OK;
  cp_row_ranges kept = {0};
  if (can_prune(self, segment)) {
    CP_TRY_OR(done, file->format->prune(file->footer, &segment->context, segment->part,
                                        self->pruning, &kept, error));
  } else if (self->pruning == NULL || self->pruning->op != CP_FILTER_FALSE) {
    return cp_segment_recount(segment, error);
  }
  size_t gap = 0;
  for (size_t i = 0; i < kept.count; i++) {
    size_t first = (size_t)(kept.items[i].first - segment->first);
    CP_TRY_OR(done, cp_segment_drop(segment, gap, CP_MIN(first, segment->span), error));
    gap = (size_t)(kept.items[i].end - segment->first);
  }
  CP_TRY_OR(done, cp_segment_drop(segment, gap, segment->span, error));
  status = cp_segment_recount(segment, error);

done:
  cp_row_ranges_destroy(&kept);
  return status;
}

/* Sets `matches`, or `is_waiting`. */
static CP_STATUS run_test(cp_segment_filter *self, test *next, const cp_selection *rows,
                          cp_waker waker, cpaimon_error *error) {
  const cp_condition *condition = &next->condition;
  cp_segment_reader *reader = self->reader;
  if (condition->tuples != NULL) {
    return cp_tuple_test_match(&next->tuples, condition->tuples, reader, rows, self->matches,
                               error);
  }
  if (next->columns == NULL) {
    CP_TRY(reader->methods->open_columns(reader, condition->columns->children,
                                         condition->columns->child_count, &next->columns, error));
  }
  self->is_waiting = !cp_columns_are_ready(next->columns, rows, waker);
  if (self->is_waiting) return CPAIMON_OK;
  return cp_columns_match(next->columns, condition, rows, reader->segment->context.memory,
                          self->matches, error);
}

/* Tests the next batch of live rows. */
static CP_STATUS test_round(cp_segment_filter *self, cp_segment *segment, int64_t limit,
                            cp_waker waker, cpaimon_error *error) {
  cp_memory *memory = segment->context.memory;
  if (!self->is_waiting) {
    self->round_start = self->position;
    self->round_left = self->round_rows;
    self->next_test = 0;
  }
  self->is_waiting = false;
  for (; self->next_test < self->test_count && self->round_left > 0; self->next_test++) {
    test *next = &self->tests[self->next_test];
    size_t end = self->round_start;
    cp_selection rows;
    bool is_check = next->condition.scope == CP_ON_RESULT;
    /* A row past the limit is not in the result, so it fails nothing. */
    size_t wanted =
        is_check ? CP_MIN(self->round_left, (uint64_t)limit - self->kept) : self->round_left;
    CP_TRY(cp_segment_select(segment, &end, wanted, &self->selected, &rows, error));
    if (self->next_test == 0) self->position = rows.count < wanted ? segment->span : end;
    if (rows.count == 0) return CPAIMON_OK;
    CP_TRY(cp_reserve(memory, &self->matches, 0, cp_bits_bytes(rows.count), error));
    CP_TRY(run_test(self, next, &rows, waker, error));
    if (self->is_waiting) return CPAIMON_OK;
    self->round_left = is_check ? rows.count : cp_bits_count(self->matches, 0, rows.count);
    if (self->round_left < rows.count)
      CP_TRY(cp_segment_keep(segment, &rows, &self->selected, self->matches, error));
  }
  self->kept += self->round_left;
  return CPAIMON_OK;
}

/* Rows that prove larger than the footer suggested are tested again, fewer at a time. */
static CP_STATUS test_or_shorten_round(cp_segment_filter *self, cp_segment *segment, int64_t limit,
                                       cp_waker waker, cpaimon_error *error) {
  cpaimon_status status = test_round(self, segment, limit, waker, error);
  if (status != CPAIMON_OVER_LIMIT || self->round_rows == 1) return status;
  close_tests(self);
  self->round_rows =
      cp_piece_after_overflow(CP_MIN(self->round_rows, segment->span - self->round_start));
  self->position = self->round_start;
  return CPAIMON_OK;
}

static CP_STATUS advance(cp_segment_filter *self, cp_segment *segment, int64_t limit,
                         cp_waker waker, cp_progress *progress, cpaimon_error *error) {
  *progress = CP_WAITING;
  while (self->stage == AWAITING_INDEXES) {
    if (!cp_source_is_ready(segment->context.source, waker)) return CPAIMON_OK;
    /* An index may point to bytes that could not be asked for before it was read. */
    cp_source_begin_attempt(segment->context.source);
    cpaimon_status status = prune(self, segment, error);
    if (!cp_source_end_attempt(segment->context.source)) continue;
    CP_TRY(status);
    self->stage = segment->live_count > 0 && self->test_count > 0 ? AWAITING_COLUMNS : TESTED;
  }
  if (self->stage == AWAITING_COLUMNS) {
    CP_TRY(self->reader->methods->fetch(self->reader, self->columns, waker, progress, error));
    if (*progress == CP_WAITING) return CPAIMON_OK;
    CP_TRY(cp_segment_reader_batch_rows(self->reader, self->columns,
                                        segment->file->split_context.read_context->batch_bytes,
                                        &self->round_rows, error));
    self->stage = TESTING;
  }
  for (int round = 0; self->stage == TESTING && round < ROUNDS_PER_STEP; round++) {
    CP_TRY(test_or_shorten_round(self, segment, limit, waker, error));
    if (self->is_waiting) {
      *progress = CP_WAITING;
      return CPAIMON_OK;
    }
    if (self->position == segment->span || self->kept >= (uint64_t)limit) self->stage = TESTED;
  }
  *progress = self->stage == TESTED ? CP_FINISHED : CP_WORKING;
  return CPAIMON_OK;
}

static CP_STATUS keep_first(cp_segment *segment, size_t limit, cpaimon_error *error) {
  size_t end = 0;
  uint64_t *storage = NULL;
  cp_selection rows;
  cpaimon_status status = cp_segment_select(segment, &end, limit, &storage, &rows, error);
  cp_free(storage);
  CP_TRY(status);
  return cp_segment_drop(segment, end, segment->span, error);
}

cpaimon_status cp_segment_filter_advance(cp_segment_filter **filter, cp_segment_reader *reader,
                                         int scopes, int64_t limit, cp_waker waker,
                                         cp_progress *progress, cpaimon_error *error) {
  cp_segment *segment = reader->segment;
  const cp_open_file *file = segment->file;
  if (file->meta.delete_rows == 0) scopes &= ~CP_ON_KINDS;
  if (scopes & CP_ON_VALUES) scopes |= CP_ON_RESULT;
  bool has_tests = *filter != NULL ||
                   (segment->live_count > 0 &&
                    cp_conditions_exist(file->split_context.read_context->conditions, scopes));
  bool may_exceed_limit = segment->live_count > (uint64_t)limit;
  *progress = CP_FINISHED;
  if (has_tests) {
    cpaimon_status status = CPAIMON_OK;
    if (*filter == NULL) {
      *filter = CP_TRY_ALLOC(calloc(1, sizeof **filter), error);
      (*filter)->reader = reader;
      status = begin(*filter, segment, scopes, error);
    }
    if (status == CPAIMON_OK) status = advance(*filter, segment, limit, waker, progress, error);
    if (status != CPAIMON_OK || *progress != CP_FINISHED)
      return cp_open_file_add_error_context(file, status, error);
    cp_segment_filter_destroy(*filter);
    *filter = NULL;
  }
  if (may_exceed_limit) CP_TRY(keep_first(segment, (size_t)limit, error));
  return has_tests || may_exceed_limit ? cp_segment_recount(segment, error) : CPAIMON_OK;
}
