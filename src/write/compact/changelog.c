#include "write/compact/changelog.h"

#include "merge/groups.h"

enum { BEFORE, AFTER, SIDES };

/* Walks both sides in key order. */
typedef struct walk {
  const cp_bucket_reader *reader;
  cp_run_writer *output;
  bool has_all_keys;          /* And not only those with new records. */
  cp_batches *sources[SIDES]; /* NULL once a side has ended. Its batch is then empty. */
  cp_vector batches[SIDES];
  size_t next[SIDES];
  cp_batch_row *changes; /* Rows of the present batches. */
  size_t change_count;
} walk;

static bool has_row(const walk *self, int side) {
  return self->next[side] < self->batches[side].length;
}

static void close_source(walk *self, int side) {
  if (self->sources[side] != NULL) self->sources[side]->close(self->sources[side]);
  self->sources[side] = NULL;
}

static CP_STATUS refill(walk *self, int side, cpaimon_error *error) {
  if (has_row(self, side)) return CPAIMON_OK;
  cp_vector *batch = &self->batches[side];
  cp_batches *source = self->sources[side];
  cp_vector_destroy(batch);
  self->next[side] = 0;
  if (source != NULL) CP_TRY(source->next(source, batch, error));
  if (batch->length > 0) return CPAIMON_OK;
  close_source(self, side);
  return cp_vector_init(batch, self->reader->spec->record, NULL, error);
}

static void emit(walk *self, int side, cp_row_kind kind) {
  uint8_t *kinds = self->batches[side].children[cp_kind_column(self->reader->spec)].values;
  kinds[self->next[side]] = (uint8_t)kind;
  self->changes[self->change_count++] = (cp_batch_row){(uint32_t)side, (uint32_t)self->next[side]};
}

static bool is_update(const walk *self) {
  const cp_write_spec *spec = self->reader->spec;
  if (!self->has_all_keys && !spec->compaction.skips_equal_rows) return true;
  for (int32_t i = 0; i < (int32_t)spec->schema->row->child_count; i++) {
    if ((self->has_all_keys || !cp_positions_hold(spec->compaction.ignored_fields, i)) &&
        cp_vector_compare(&self->batches[BEFORE].children[i], self->next[BEFORE],
                          &self->batches[AFTER].children[i], self->next[AFTER]) != 0) {
      return true;
    }
  }
  return false;
}

static void compare_next(walk *self) {
  int order = !has_row(self, BEFORE) ? 1
              : !has_row(self, AFTER)
                  ? -1
                  : cp_rows_compare(self->reader->spec->schema->sort_keys, &self->batches[BEFORE],
                                    self->next[BEFORE], &self->batches[AFTER], self->next[AFTER]);
  if (order < 0) {
    emit(self, BEFORE, CP_DELETE);
  } else if (order > 0) {
    emit(self, AFTER, CP_INSERT);
  } else if (is_update(self)) {
    emit(self, BEFORE, CP_UPDATE_BEFORE);
    emit(self, AFTER, CP_UPDATE_AFTER);
  }
  self->next[BEFORE] += order <= 0;
  self->next[AFTER] += order >= 0;
}

/* Whether no side needs its next batch, and some side has a row. */
static bool can_compare(const walk *self) {
  for (int side = 0; side < SIDES; side++) {
    if (!has_row(self, side) && self->sources[side] != NULL) return false;
  }
  return has_row(self, BEFORE) || has_row(self, AFTER);
}

static CP_STATUS write_changes(walk *self, cpaimon_error *error) {
  for (;;) {
    for (int side = 0; side < SIDES; side++) CP_TRY(refill(self, side, error));
    size_t rows = self->batches[BEFORE].length + self->batches[AFTER].length;
    if (rows == 0) return CPAIMON_OK;
    CP_TRY(cp_reserve(self->output->sink->memory, &self->changes, 0, rows * sizeof *self->changes,
                      error));
    for (self->change_count = 0; can_compare(self);) compare_next(self);
    size_t bytes = cp_vector_size(&self->batches[BEFORE]) + cp_vector_size(&self->batches[AFTER]);
    CP_TRY(cp_run_writer_write(
        self->output, (cp_row_list){self->batches, SIDES, self->changes, self->change_count},
        bytes / rows, self->reader->monitor, error));
  }
}

/* Takes `after`. */
static CP_STATUS compare_with(walk *self, const cp_key_inputs *before, cp_batches *after,
                              cpaimon_error *error) {
  cpaimon_status status = CPAIMON_OK;
  self->sources[AFTER] = after;
  if (before->count > 0) {
    status =
        cp_bucket_merge(self->reader, before, (cp_key_merge){0}, &self->sources[BEFORE], error);
  }
  if (status == CPAIMON_OK) status = write_changes(self, error);
  for (int side = 0; side < SIDES; side++) {
    cp_vector_destroy(&self->batches[side]);
    close_source(self, side);
  }
  cp_free(self->changes);
  return status;
}

cpaimon_status cp_write_changelog(const cp_bucket_reader *reader, const cp_key_inputs *before,
                                  const cp_key_inputs *after, bool merges_lone_records,
                                  cp_run_writer *output, cpaimon_error *error) {
  cp_batches *rows;
  CP_TRY(cp_bucket_merge(reader, after, (cp_key_merge){.merges_lone_records = merges_lone_records},
                         &rows, error));
  return compare_with(&(walk){reader, output}, before, rows, error);
}

cpaimon_status cp_write_differences(const cp_bucket_reader *reader, const cp_key_inputs *before,
                                    cp_batches *after, cp_run_writer *output,
                                    cpaimon_error *error) {
  return compare_with(&(walk){reader, output, .has_all_keys = true}, before, after, error);
}
