/* The unit that merges a section into rows in key order. Its steps order a window of keys and have
 * the engine decide about it. Each lane then reads one column of the window's records, and merges
 * it. */
#include <stdlib.h>

#include "column/copy.h"
#include "read/merger.h"
#include "read/merging.h"
#include "read/projection.h"

/* Reads some fields of each window's records, from whichever segment each run is at. */
typedef struct record_reader {
  const cp_type *row;
  struct {
    cp_segment *segment;
    cp_columns *columns;
  } *runs;
} record_reader;

/* Makes `count` of the merged columns, from `first` on. */
typedef struct lane {
  size_t first;
  size_t count;
  record_reader reader; /* Of those that are stored. */
} lane;

typedef struct combining_unit {
  cp_unit base;
  cp_origin origin;
  const cp_merging *merging;
  cp_merger merger;
  cp_arena arena;
  record_reader control;
  lane *lanes;
  size_t lane_count; /* The executor's is 0 where the steps do the lanes' work. */
} combining_unit;

typedef struct window_chunk {
  cp_chunk base;
  cp_window window;
  cp_decision *decision; /* NULL for an engine that picks. */
  uint32_t *picks;       /* Otherwise: for each row, the record that it is. */
} window_chunk;

static cpaimon_status init_reader(combining_unit *self, const cp_type *row, record_reader *out,
                                  cpaimon_error *error) {
  out->row = row;
  out->runs = cp_arena_array(&self->arena, self->merger.run_count, sizeof *out->runs);
  return row == NULL || out->runs == NULL ? cp_fail_no_memory(error) : CPAIMON_OK;
}

static void leave_segment(record_reader *reader, size_t run) {
  cp_columns_close(reader->runs[run].columns);
  cp_segment_release(reader->runs[run].segment);
  reader->runs[run].columns = NULL;
  reader->runs[run].segment = NULL;
}

/* Initialises `out`, which the caller destroys even on failure. */
static cpaimon_status read_records(const combining_unit *self, record_reader *reader,
                                   const cp_window *window, cp_vector *out, cpaimon_error *error) {
  const cp_type *row = reader->row;
  CP_TRY(cp_vector_init(out, row, self->origin.reading->memory, error));
  for (size_t i = 0; i < row->child_count; i++) {
    CP_TRY(cp_vector_reserve(&out->children[i], window->ordered.length, error));
  }
  for (size_t i = 0; i < window->piece_count && row->child_count > 0; i++) {
    const cp_piece *piece = &window->pieces[i];
    cp_columns **columns = &reader->runs[piece->run].columns;
    if (*columns == NULL) {
      CP_TRY(cp_columns_open(piece->segment, row->children, row->child_count, columns, error));
      reader->runs[piece->run].segment = cp_segment_retain(piece->segment);
    }
    CP_TRY((*columns)->read(*columns, &piece->rows, out->children, error));
    if (self->merger.is_crowded) cp_open_file_rest(piece->segment->file);
    if (piece->is_last) leave_segment(reader, piece->run);
  }
  return CPAIMON_OK;
}

/* The position among the ordered columns of one that holds the field as it is wanted, or -1. */
static int32_t find_ordered(const combining_unit *self, const cp_field *field) {
  for (size_t i = 0; i < self->merging->key_count + self->merging->sequence_count; i++) {
    const cp_field *ordered = &self->merging->order_fields[i];
    if (ordered->id == field->id && ordered->type == field->type) return (int32_t)i;
  }
  return -1;
}

static cpaimon_status append_kinds(const window_chunk *chunk, cp_vector *out,
                                   cpaimon_error *error) {
  size_t rows = chunk->base.batch.length;
  const uint8_t *kinds = chunk->window.groups.kinds;
  if (chunk->decision != NULL)
    return cp_append_kind_names(out, chunk->decision->kinds, rows, error);
  uint8_t *picked = cp_alloc(out->memory, rows);
  if (picked == NULL) return cp_fail_no_memory(error);
  for (size_t i = 0; i < rows; i++) picked[i] = kinds[chunk->picks[i]];
  cpaimon_status status = cp_append_kind_names(out, picked, rows, error);
  cp_free(picked);
  return status;
}

static cpaimon_status merge_column(const combining_unit *self, const window_chunk *chunk,
                                   const cp_field *field, const cp_vector *stored, cp_vector *out,
                                   cpaimon_error *error) {
  size_t rows = chunk->base.batch.length;
  bool is_constant;
  cp_value constant;
  CP_TRY(cp_origin_constant(&self->origin, field, &is_constant, &constant, error));
  if (is_constant) return cp_vector_append_value(out, &constant, rows, error);
  if (field->id == CP_ROW_KIND_ID) return append_kinds(chunk, out, error);

  int32_t ordered = find_ordered(self, field);
  const cp_vector *records = ordered >= 0
                                 ? &chunk->window.ordered.children[ordered]
                                 : &stored->children[cp_type_find_id(stored->type, field->id)];
  int32_t position = cp_type_find_id(self->origin.reading->scan->schema->row, field->id);
  if (chunk->decision != NULL && position >= 0) {
    return cp_engine_merge_column(self->merging->engine, chunk->decision, position, records, out,
                                  error);
  }
  const uint32_t *picks = chunk->decision != NULL ? chunk->decision->newest : chunk->picks;
  return cp_vector_append_gathered(out, records, picks, rows, error);
}

static cpaimon_status run_lane(cp_unit *unit, size_t index, cp_chunk *base, cpaimon_error *error) {
  combining_unit *self = (combining_unit *)unit;
  window_chunk *chunk = (window_chunk *)base;
  lane *running = &self->lanes[index];
  cp_vector stored = {0};
  cpaimon_status status = read_records(self, &running->reader, &chunk->window, &stored, error);
  for (size_t i = running->first; status == CPAIMON_OK && i < running->first + running->count;
       i++) {
    status = merge_column(self, chunk, &self->merging->merged->children[i], &stored,
                          &base->batch.children[i], error);
  }
  cp_vector_destroy(&stored);
  return status;
}

static cpaimon_status finish_chunk(cp_unit *unit, cp_chunk *chunk, cpaimon_error *error) {
  const combining_unit *self = (combining_unit *)unit;
  const cp_reading *reading = self->origin.reading;
  return cp_batch_refine(&chunk->batch, self->merging->value_filter, reading->output,
                         reading->scan->projection, error);
}

static cpaimon_status decide(combining_unit *self, window_chunk *chunk, cpaimon_error *error) {
  size_t count = self->control.row->child_count;
  cp_memory *memory = self->origin.reading->memory;
  cpaimon_status status;
  cp_vector control = {0};
  const cp_vector **pointers = cp_alloc_array(memory, count, sizeof *pointers);
  if (pointers == NULL) return cp_fail_no_memory(error);
  CP_TRY_OR(done, read_records(self, &self->control, &chunk->window, &control, error));
  for (size_t i = 0; i < count; i++) pointers[i] = &control.children[i];
  status = cp_engine_decide(self->merging->engine, &chunk->window.groups, pointers, memory,
                            &chunk->decision, error);

done:
  cp_vector_destroy(&control);
  cp_free(pointers);
  return status;
}

static cpaimon_status plan_rows(combining_unit *self, window_chunk *chunk, cpaimon_error *error) {
  const cp_merging *merging = self->merging;
  const cp_groups *groups = &chunk->window.groups;
  cp_vector *batch = &chunk->base.batch;
  CP_TRY(cp_vector_init(batch, merging->merged, self->origin.reading->memory, error));
  if (merging->engine != NULL) {
    CP_TRY(decide(self, chunk, error));
    batch->length = chunk->decision->rows;
    return CPAIMON_OK;
  }
  CP_TRY(cp_reserve(batch->memory, &chunk->picks, 0, groups->count * sizeof *chunk->picks, error));
  return cp_pick_records(merging->picking, groups, chunk->picks, &batch->length, error);
}

static void release_chunk(cp_chunk *base) {
  window_chunk *chunk = (window_chunk *)base;
  if (chunk->decision != NULL) cp_decision_destroy(chunk->decision);
  cp_free(chunk->picks);
  cp_window_destroy(&chunk->window);
}

static cpaimon_status take_step(cp_unit *unit, cp_step *step, cpaimon_error *error) {
  combining_unit *self = (combining_unit *)unit;
  window_chunk *chunk = calloc(1, sizeof *chunk);
  if (chunk == NULL) return cp_fail_no_memory(error);
  chunk->base.release = release_chunk;
  step->chunk = &chunk->base;
  CP_TRY(cp_merger_next(&self->merger, step->waker, &chunk->window, &step->progress, error));
  if (chunk->window.piece_count == 0) {
    cp_chunk_destroy(step->chunk);
    step->chunk = NULL;
    return CPAIMON_OK;
  }
  unit->is_decoding = true;
  CP_TRY(plan_rows(self, chunk, error));
  for (size_t i = unit->lane_count; i < self->lane_count; i++)
    CP_TRY(run_lane(unit, i, step->chunk, error));
  return CPAIMON_OK;
}

/* A ROW of the lane's fields that must be read from the files. */
static const cp_type *stored_fields(combining_unit *self, const lane *planned) {
  const cp_type *partition = self->origin.reading->scan->schema->partition_type;
  cp_field *fields = CP_ARENA_NEW(&self->arena, cp_field, planned->count);
  if (fields == NULL) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < planned->count; i++) {
    const cp_field *field = &self->merging->merged->children[planned->first + i];
    bool is_made = field->id == CP_ROW_KIND_ID || field->id == CP_SNAPSHOT_ID_ID ||
                   cp_type_find_id(partition, field->id) >= 0;
    if (!is_made && find_ordered(self, field) < 0) fields[count++] = *field;
  }
  return cp_type_row(&self->arena, fields, count, false);
}

static cpaimon_status plan_lanes(combining_unit *self, cpaimon_error *error) {
  size_t columns = self->merging->merged->child_count;
  size_t count =
      self->merger.is_columnar && !self->merger.is_crowded ? columns : CP_MIN(columns, 1U);
  self->lanes = CP_ARENA_NEW(&self->arena, lane, count);
  if (self->lanes == NULL) return cp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    lane *planned = &self->lanes[i];
    *planned = (lane){i, columns / count};
    CP_TRY(init_reader(self, stored_fields(self, planned), &planned->reader, error));
    self->lane_count++;
  }
  /* A file can give up its descriptor only if one thread at a time reads it. */
  self->base.lane_count = self->merger.is_crowded ? 0 : count;
  return init_reader(self, self->merging->control, &self->control, error);
}

static void destroy(cp_unit *unit) {
  combining_unit *self = (combining_unit *)unit;
  for (size_t run = 0; run < self->merger.run_count; run++) {
    if (self->control.runs != NULL) leave_segment(&self->control, run);
    for (size_t i = 0; i < self->lane_count; i++) leave_segment(&self->lanes[i].reader, run);
  }
  cp_merger_destroy(&self->merger);
  cp_arena_destroy(&self->arena);
  free(self);
}

cpaimon_status cp_spawn_combining(cp_step *step, const cp_overlap *overlap, cpaimon_error *error) {
  static const cp_unit_methods methods = {take_step, run_lane, finish_chunk, destroy};
  combining_unit *self = calloc(1, sizeof *self);
  if (self == NULL) return cp_fail_no_memory(error);
  self->base.methods = &methods;
  self->origin = overlap->origin;
  self->merging = overlap->origin.reading->merging;
  cp_step_spawn(step, &self->base);
  CP_TRY(cp_merger_init(&self->merger, overlap, self->merging->values, error));
  return plan_lanes(self, error);
}
