#include "read/run_reader.h"

#include "column/copy.h"
#include "read/narrowing.h"

enum { LEAST_QUOTA = 64 };
enum stage { NARROWING, FETCHING, READING };

static void end_segment(cp_run_reader *run) {
  cp_columns_close(run->columns);
  cp_segment_release(run->segment);
  cp_vector_destroy(&run->buffer);
  run->columns = NULL;
  run->segment = NULL;
  run->used = run->buffered = run->taken = run->unread = 0;
  run->stage = NARROWING;
}

static void end_file(cp_run_reader *run) {
  cp_open_file_release(run->files[run->next_file++]);
  run->next_part = 0;
}

/* Leaves `segment` NULL at the end of the run. */
static cpaimon_status find_segment(cp_run_reader *run, cp_waker waker, cp_progress *progress,
                                   cpaimon_error *error) {
  while (run->segment == NULL && run->next_file < run->file_count) {
    cp_open_file *file = run->files[run->next_file];
    CP_TRY(cp_open_file_prepare(file, waker, progress, error));
    if (*progress == CP_WAITING) return CPAIMON_OK;
    if (run->next_part == 0 && run->next_file + 1 < run->file_count &&
        cp_location_is_remote(file->location)) {
      cp_progress ahead;
      CP_TRY(cp_open_file_prepare(run->files[run->next_file + 1],
                                  cp_waker_unless_waiting(waker, CP_WAITING), &ahead, error));
    }
    if (run->next_part < cp_open_file_parts(file)) {
      CP_TRY(cp_segment_create(file, run->next_part++, &run->segment, error));
    } else {
      end_file(run);
    }
  }
  return CPAIMON_OK;
}

static cpaimon_status begin_segment(cp_run_reader *run, const cp_run_columns *columns,
                                    size_t window_rows, cp_waker waker, cp_progress *progress,
                                    cpaimon_error *error) {
  cp_segment *segment = run->segment;
  if (run->stage == NARROWING) {
    CP_TRY(cp_segment_narrow(segment, CP_ON_KEYS, -1, waker, progress, error));
    if (*progress != CP_FINISHED) return CPAIMON_OK;
    if (segment->live_count == 0) {
      end_segment(run);
      return CPAIMON_OK;
    }
    run->stage = FETCHING;
  }
  CP_TRY(cp_segment_fetch(segment, columns->fetched, waker, progress, error));
  if (*progress != CP_FINISHED) return CPAIMON_OK;
  size_t batch_rows;
  CP_TRY(cp_segment_batch_rows(segment, columns->fetched, &batch_rows, error));
  run->quota = (size_t)(run->share * (double)CP_MIN(batch_rows, window_rows));
  run->quota = CP_MAX(run->quota, CP_MIN(batch_rows, (size_t)LEAST_QUOTA));
  run->unread = segment->live_count;
  run->stage = READING;
  const cp_type *ordered = columns->ordered;
  return cp_columns_open(segment, ordered->children, ordered->child_count, &run->columns, error);
}

/* What is left moves to the front of a new buffer, so that windows come out about even. */
static cpaimon_status top_up(cp_run_reader *run, const cp_type *ordered, cpaimon_error *error) {
  size_t left = run->buffer.length - run->used;
  if (run->unread == 0 || left * 2 > run->quota) return CPAIMON_OK;
  cpaimon_status status;
  uint64_t *bits = NULL;
  cp_vector buffer = {0};
  cp_selection rows;
  CP_TRY_OR(done, cp_vector_init(&buffer, ordered, run->segment->context.memory, error));
  CP_TRY_OR(done, cp_vector_append_range(&buffer, &run->buffer, run->used, left, error));
  CP_TRY_OR(done, cp_segment_select(run->segment, &run->buffered, run->quota - left, &bits, &rows,
                                    error));
  CP_TRY_OR(done, run->columns->read(run->columns, &rows, buffer.children, error));
  buffer.length += rows.count;
  cp_vector_move(&run->buffer, &buffer);
  run->used = 0;
  run->unread -= rows.count;
  if (run->unread == 0) {
    cp_columns_close(run->columns);
    run->columns = NULL;
  }

done:
  cp_vector_destroy(&buffer);
  cp_free(bits);
  return status;
}

cpaimon_status cp_run_reader_fill(cp_run_reader *run, const cp_run_columns *columns,
                                  size_t window_rows, cp_waker waker, cp_progress *progress,
                                  cpaimon_error *error) {
  *progress = CP_FINISHED;
  while (run->stage != READING) {
    CP_TRY(find_segment(run, waker, progress, error));
    if (run->segment == NULL) return CPAIMON_OK;
    CP_TRY(begin_segment(run, columns, window_rows, waker, progress, error));
    if (*progress != CP_FINISHED) return CPAIMON_OK;
  }
  return top_up(run, columns->ordered, error);
}

cpaimon_status cp_run_reader_take(cp_run_reader *run, cp_piece *piece, cpaimon_error *error) {
  size_t count = piece->rows.count;
  CP_TRY(cp_segment_select(run->segment, &run->taken, count, &piece->bits, &piece->rows, error));
  run->used += count;
  piece->is_last = run->unread == 0 && run->used == run->buffer.length;
  if (piece->is_last) end_segment(run);
  return CPAIMON_OK;
}

cpaimon_status cp_run_reader_stop(cp_run_reader *run, cp_segment **out, cpaimon_error *error) {
  *out = NULL;
  if (run->stage == READING) {
    CP_TRY(cp_segment_drop(run->segment, run->taken, run->segment->span, error));
    *out = cp_segment_retain(run->segment);
  }
  cp_run_reader_destroy(run);
  return CPAIMON_OK;
}

void cp_run_reader_destroy(cp_run_reader *run) {
  end_segment(run);
  while (run->next_file < run->file_count) end_file(run);
}
