#include "read/merge/row_merger.h"

#include <stdlib.h>

#include "column/vector/copy.h"
#include "read/batches/projection.h"
#include "read/file/piecewise.h"
#include "read/file/record_fields.h"
#include "read/merge/merge_columns.h"

/* Reads some fields of each window's records, from whichever segment each run is at. */
typedef struct record_reader {
  const cp_type *row;
  struct {
    cp_segment *segment;
    cp_columns *columns;
  } *runs;
} record_reader;

/* Makes `count` of the merged columns, from `first` on. */
typedef struct job {
  size_t first;
  size_t count;
  record_reader reader; /* For the columns that come from the files. */
} job;

struct cp_row_merger {
  cp_arena arena;
  cp_row_merger_options options;
  const cp_read_context *read_context;
  const cp_merge_columns *merge_columns;
  record_reader control;
  job *column_jobs;
  size_t column_job_count;
};

void cp_decided_window_destroy(cp_decided_window *decided) {
  if (decided->decision != NULL) cp_decision_destroy(decided->decision);
  cp_free(decided->picks);
  cp_window_destroy(&decided->window);
  *decided = (cp_decided_window){0};
}

static void leave_segment(record_reader *reader, size_t run) {
  cp_columns_close(reader->runs[run].columns);
  cp_segment_release(reader->runs[run].segment);
  reader->runs[run].columns = NULL;
  reader->runs[run].segment = NULL;
}

static void leave_segments(const cp_row_merger *merger, record_reader *reader) {
  for (size_t run = 0; reader->runs != NULL && run < merger->options.run_count; run++) {
    leave_segment(reader, run);
  }
}

static CP_STATUS enter_segment(record_reader *reader, const cp_piece *piece, cpaimon_error *error) {
  if (reader->runs[piece->run].segment == piece->segment) return CPAIMON_OK;
  leave_segment(reader, piece->run);
  CP_TRY(cp_columns_open(piece->segment, reader->row->children, reader->row->child_count,
                         &reader->runs[piece->run].columns, error));
  reader->runs[piece->run].segment = CP_RETAIN(piece->segment);
  return CPAIMON_OK;
}

bool cp_row_merger_is_job_ready(cp_row_merger *merger, size_t index, const cp_window *window,
                                cp_waker waker) {
  record_reader *reader = &merger->column_jobs[index].reader;
  bool is_ready = true;
  for (size_t i = 0; i < window->piece_count && reader->row->child_count > 0; i++) {
    const cp_piece *piece = &window->pieces[i];
    if (enter_segment(reader, piece, NULL) != CPAIMON_OK) return true; /* The job will report it. */
    cp_columns *columns = reader->runs[piece->run].columns;
    if (columns->are_ready == NULL) continue;
    is_ready &= cp_columns_are_ready(columns, &piece->rows, waker);
    if (merger->options.closes_descriptors) cp_open_file_close_descriptor(piece->segment->file);
  }
  return is_ready;
}

static CP_STATUS read_piece(const cp_row_merger *merger, record_reader *reader,
                            const cp_piece *piece, cp_vector *out, cpaimon_error *error) {
  CP_TRY(enter_segment(reader, piece, error));
  cp_columns *columns = reader->runs[piece->run].columns;
  cpaimon_status status = columns->read(columns, &piece->rows, out->children, error);
  if (merger->options.closes_descriptors) cp_open_file_close_descriptor(piece->segment->file);
  if (piece->is_last) leave_segment(reader, piece->run);
  return status;
}

/* Initialises `out`, which the caller destroys even on failure. */
static CP_STATUS read_records(const cp_row_merger *merger, record_reader *reader,
                              const cp_window *window, cp_vector *out, cpaimon_error *error) {
  const cp_type *row = reader->row;
  CP_TRY(cp_vector_init(out, row, merger->read_context->memory, error));
  if (window->groups.count > 1) cp_vector_limit_bytes(out, CP_MOST_COLUMN_BYTES);
  CP_TRY(cp_vector_reserve_columns(out, window->ordered.length, error));
  for (size_t i = 0; i < window->piece_count && row->child_count > 0; i++) {
    CP_TRY(read_piece(merger, reader, &window->pieces[i], out, error));
  }
  return CPAIMON_OK;
}

static bool is_kind(const cp_field *field) {
  return field->id == CP_ROW_KIND_ID || field->id == CP_VALUE_KIND_ID;
}

static CP_STATUS append_kinds(const cp_decided_window *decided, size_t rows, cp_vector *out,
                              cpaimon_error *error) {
  __auto_type append = cp_type_is_string(out->type) ? cp_append_kind_names : cp_append_kinds;
  const uint8_t *kinds = decided->window.groups.kinds;
  if (decided->decision != NULL) return append(out, decided->decision->kinds, rows, error);
  uint8_t *picked = CP_TRY_ALLOC(cp_alloc(out->memory, rows), error);
  for (size_t i = 0; i < rows; i++) picked[i] = kinds[decided->picks[i]];
  cpaimon_status status = append(out, picked, rows, error);
  cp_free(picked);
  return status;
}

static CP_STATUS merge_column(const cp_row_merger *merger, const cp_decided_window *decided,
                              size_t rows, const cp_field *field, const cp_vector *stored,
                              cp_vector *out, cpaimon_error *error) {
  bool is_constant;
  cp_value constant;
  CP_TRY(cp_split_context_constant(merger->options.split_context, field, &is_constant, &constant,
                                   error));
  if (is_constant) return cp_vector_append_value(out, &constant, rows, error);
  if (is_kind(field)) return append_kinds(decided, rows, out, error);

  int32_t ordered = cp_merge_columns_find_ordered(merger->merge_columns, field);
  const cp_vector *records = ordered >= 0
                                 ? &decided->window.ordered.children[ordered]
                                 : &stored->children[cp_type_find_id(stored->type, field->id)];
  int32_t position = cp_type_find_id(merger->read_context->spec.schema->row, field->id);
  if (decided->decision != NULL && position >= 0) {
    return cp_aggregator_merge_column(merger->merge_columns->aggregator, decided->decision,
                                      position, records, out, error);
  }
  const uint32_t *picks = decided->decision != NULL ? decided->decision->newest : decided->picks;
  return cp_vector_append_gathered(out, records, picks, rows, error);
}

cpaimon_status cp_row_merger_run_job(cp_row_merger *merger, size_t index,
                                     const cp_decided_window *decided, cp_vector *batch,
                                     cpaimon_error *error) {
  job *running = &merger->column_jobs[index];
  cp_vector stored = {0};
  cpaimon_status status = read_records(merger, &running->reader, &decided->window, &stored, error);
  size_t end = running->first + running->count;
  for (size_t i = running->first; status == CPAIMON_OK && i < end; i++) {
    status =
        merge_column(merger, decided, batch->length, &merger->merge_columns->merged->children[i],
                     &stored, &batch->children[i], error);
  }
  cp_vector_destroy(&stored);
  if (status != CPAIMON_OK) leave_segments(merger, &running->reader);
  return status;
}

void cp_row_merger_skip_job(cp_row_merger *merger, size_t index) {
  leave_segments(merger, &merger->column_jobs[index].reader);
}

cpaimon_status cp_row_merger_finish(const cp_row_merger *merger, cp_vector *batch,
                                    cpaimon_error *error) {
  return cp_batch_filter_and_project(batch, merger->merge_columns->value_filter,
                                     merger->merge_columns->checked, &merger->read_context->spec,
                                     error);
}

static CP_STATUS ask_engine(cp_row_merger *merger, cp_decided_window *decided,
                            cpaimon_error *error) {
  size_t count = merger->control.row->child_count;
  cp_memory *memory = merger->read_context->memory;
  cpaimon_status status;
  cp_vector control = {0};
  const cp_vector **pointers = CP_TRY_ALLOC(cp_alloc_array(memory, count, sizeof *pointers), error);
  CP_TRY_OR(done, read_records(merger, &merger->control, &decided->window, &control, error));
  for (size_t i = 0; i < count; i++) pointers[i] = &control.children[i];
  status = cp_aggregator_decide(merger->merge_columns->aggregator, &decided->window.groups,
                                pointers, memory, &decided->decision, error);

done:
  if (status != CPAIMON_OK) leave_segments(merger, &merger->control);
  cp_vector_destroy(&control);
  cp_free(pointers);
  return status;
}

cpaimon_status cp_row_merger_decide(cp_row_merger *merger, cp_decided_window *decided,
                                    cp_vector *batch, cpaimon_error *error) {
  const cp_merge_columns *merge_columns = merger->merge_columns;
  const cp_groups *groups = &decided->window.groups;
  CP_TRY(cp_vector_init(batch, merge_columns->merged, merger->read_context->memory, error));
  if (merge_columns->aggregator != NULL) {
    CP_TRY(ask_engine(merger, decided, error));
    batch->length = decided->decision->rows;
    return CPAIMON_OK;
  }
  CP_TRY(cp_reserve(batch->memory, &decided->picks, 0, groups->count * sizeof(uint32_t), error));
  return cp_deduplicate(merge_columns->deduplication, groups, decided->picks, &batch->length,
                        error);
}

/* A ROW of the column job's fields that must be read from the files. NULL when out of memory. */
static const cp_type *stored_fields(cp_row_merger *merger, const job *planned) {
  const cp_type *partition = merger->read_context->spec.schema->partition_type;
  cp_field *fields = CP_ARENA_NEW(&merger->arena, cp_field, planned->count);
  if (fields == NULL) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < planned->count; i++) {
    const cp_field *field = &merger->merge_columns->merged->children[planned->first + i];
    bool is_made = is_kind(field) || field->id == CP_SNAPSHOT_ID_ID ||
                   cp_type_find_id(partition, field->id) >= 0;
    if (!is_made && cp_merge_columns_find_ordered(merger->merge_columns, field) < 0)
      fields[count++] = *field;
  }
  return cp_type_row(&merger->arena, fields, count, false);
}

static CP_STATUS init_reader(cp_row_merger *merger, const cp_type *row, record_reader *out,
                             cpaimon_error *error) {
  out->row = row;
  out->runs = CP_TRY_ALLOC(
      cp_arena_array(&merger->arena, merger->options.run_count, sizeof *out->runs), error);
  return CPAIMON_OK;
}

static CP_STATUS plan_column_jobs(cp_row_merger *merger, cpaimon_error *error) {
  size_t columns = merger->merge_columns->merged->child_count;
  size_t count =
      merger->options.has_column_jobs ? cp_column_jobs_for(columns) : CP_MIN(columns, 1U);
  merger->column_jobs = CP_TRY_ALLOC(CP_ARENA_NEW(&merger->arena, job, count), error);
  for (; merger->column_job_count < count; merger->column_job_count++) {
    job *planned = &merger->column_jobs[merger->column_job_count];
    size_t first = cp_first_column_of_job(merger->column_job_count, count, columns);
    size_t end = cp_first_column_of_job(merger->column_job_count + 1, count, columns);
    *planned = (job){first, end - first};
    const cp_type *stored = CP_TRY_ALLOC(stored_fields(merger, planned), error);
    CP_TRY(init_reader(merger, stored, &planned->reader, error));
  }
  return init_reader(merger, merger->merge_columns->control, &merger->control, error);
}

cpaimon_status cp_row_merger_create(const cp_row_merger_options *options, cp_row_merger **out,
                                    cpaimon_error *error) {
  cp_row_merger *merger = CP_TRY_ALLOC(calloc(1, sizeof *merger), error);
  merger->options = *options;
  merger->read_context = options->split_context->read_context;
  merger->merge_columns = merger->read_context->merge_columns;
  cpaimon_status status = plan_column_jobs(merger, error);
  return CP_HAND_OVER(status, out, merger, cp_row_merger_destroy(merger));
}

void cp_row_merger_destroy(cp_row_merger *merger) {
  if (merger == NULL) return;
  leave_segments(merger, &merger->control);
  for (size_t i = 0; i < merger->column_job_count; i++)
    leave_segments(merger, &merger->column_jobs[i].reader);
  cp_arena_destroy(&merger->arena);
  free(merger);
}

size_t cp_row_merger_job_count(const cp_row_merger *merger) { return merger->column_job_count; }
