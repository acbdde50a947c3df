/* The root task. It spawns a task at a time, so that a plan of any size costs no memory here. */
#include <stdlib.h>

#include "read/evolution/group.h"
#include "read/merge/merge_columns.h"
#include "read/tasks/tasks.h"

enum { ANY_ROW = CP_ON_KEYS | CP_ON_VALUES, MOVES_PER_STEP = 256 };

typedef struct splits_task {
  cp_task base;
  const cp_read_context *read_context;
  const cp_split *const *splits;
  size_t split_count;
  size_t next_split;
  cp_bundler bundler;

  /* The present split. An overwrite is walked twice: its removed files, then its added ones. */
  cp_arena arena;
  cp_split_context split_context;
  cp_split_view view;
  size_t next_file; /* Where the files that have no task or section yet begin. */
  size_t first_sectioned;
  const cp_section *sections;
  size_t section_count;
  size_t next_in_run; /* In the first section, if that has one run. */
} splits_task;

/* One side of an append table's diff is read as a split of just those files would be. */
static void narrow_to_side(splits_task *self) {
  if (self->read_context->reads_before) {
    self->view.file_count = self->view.before_count;
  } else {
    self->next_file = self->view.before_count;
  }
  bool is_evolving = self->read_context->spec.config->has_data_evolution.value;
  self->view.kind = is_evolving ? CP_SPLIT_COLUMN_FILES : CP_SPLIT_RAW;
}

static CP_STATUS begin_split(splits_task *self, cpaimon_error *error) {
  const cp_split *split = self->splits[self->next_split++];
  cp_arena_destroy(&self->arena);
  self->view = cp_split_describe(split);
  self->next_file = 0;
  if (self->view.kind == CP_SPLIT_DIFF && self->read_context->spec.engine == CP_ENGINE_NONE) {
    narrow_to_side(self);
  }
  CP_TRY(cp_split_context_init(&self->split_context, self->read_context, split, error));
  if (!cp_conditions_exist(self->read_context->conditions, CP_ON_PARTITION)) return CPAIMON_OK;
  const cp_filter *filter;
  CP_TRY(
      cp_split_context_filter(&self->split_context, CP_ON_PARTITION, &self->arena, &filter, error));
  if (filter != NULL) self->next_file = self->view.file_count;
  return CPAIMON_OK;
}

static CP_STATUS add_file(splits_task *self, size_t position, int scopes, cp_task_step *step,
                          cpaimon_error *error) {
  cp_open_file *file;
  CP_TRY(cp_open_file_create(&self->split_context, position, scopes, &file, error));
  return cp_bundler_add_file(&self->bundler, file, scopes, step, error);
}

static CP_STATUS add_group(splits_task *self, cp_task_step *step, cpaimon_error *error) {
  cp_parts_reader *group;
  CP_TRY(cp_evolution_group_create(&self->split_context, &self->next_file, &group, error));
  if (group == NULL) return add_file(self, self->next_file++, ANY_ROW, step, error);
  cp_bundler_flush(&self->bundler, step);
  return cp_spawn_parts_task(step, group, ANY_ROW, error);
}

/* Divides the next side of the split into sections. */
static CP_STATUS find_sections(splits_task *self, cpaimon_error *error) {
  size_t first = self->next_file;
  bool is_before = first < self->view.before_count;
  self->next_file = is_before ? self->view.before_count : self->view.file_count;
  bool is_diff = self->view.kind == CP_SPLIT_DIFF;
  if (is_diff && is_before != self->read_context->reads_before) return CPAIMON_OK;
  if (self->view.change == CP_CHANGE_NONE) {
    self->split_context.shown_kind =
        is_before && !is_diff ? CP_SHOWN_AS_DELETE : CP_SHOWN_AS_STORED;
  }

  size_t count = self->next_file - first;
  cp_data_file *files = CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, cp_data_file, count), error);
  for (size_t i = 0; i < count; i++) files[i] = cp_split_file(self->split_context.split, first + i);
  self->first_sectioned = first;
  return cp_sections_create(&self->arena, self->read_context->spec.schema->key_type, files, count,
                            &self->sections, &self->section_count, error);
}

static CP_STATUS add_from_section(splits_task *self, cp_task_step *step, cpaimon_error *error) {
  const cp_section *section = self->sections;
  if (section->run_count == 1 && !self->read_context->spec.merges_lone_records) {
    /* Each key has one record, which no engine changes. */
    size_t position = self->first_sectioned + section->runs[0].files[self->next_in_run++];
    CP_TRY(add_file(self, position, ANY_ROW | CP_ON_KINDS, step, error));
    if (self->next_in_run < section->runs[0].file_count) return CPAIMON_OK;
  } else {
    cp_bundler_flush(&self->bundler, step);
    cp_merge_input input = {self->split_context, self->first_sectioned, section};
    const cp_merge_columns *merge_columns = self->read_context->merge_columns;
    bool deduplicates = merge_columns->aggregator == NULL && !merge_columns->keeps_key_order;
    CP_TRY(deduplicates ? cp_spawn_deduplicating_task(step, &input, error)
                        : cp_spawn_aggregating_task(step, &input, error));
  }
  self->next_in_run = 0;
  self->sections++;
  self->section_count--;
  return CPAIMON_OK;
}

static CP_STATUS move_on(splits_task *self, cp_task_step *step, cpaimon_error *error) {
  if (self->section_count > 0) return add_from_section(self, step, error);
  if (self->next_file == self->view.file_count) {
    if (self->next_split < self->split_count) return begin_split(self, error);
    cp_bundler_flush(&self->bundler, step);
    step->progress = CP_FINISHED;
    return CPAIMON_OK;
  }
  switch (self->view.kind) {
    case CP_SPLIT_COLUMN_FILES: return add_group(self, step, error);
    case CP_SPLIT_CHANGES:
      return add_file(self, self->next_file++, ANY_ROW | CP_ON_KINDS, step, error);
    case CP_SPLIT_RAW:
      /* The files of a raw split need not be in key order, and their ranges may overlap. */
      if (self->read_context->merge_columns == NULL || !self->read_context->spec.key_order) {
        return add_file(self, self->next_file++, ANY_ROW, step, error);
      }
      return find_sections(self, error);
    default: return find_sections(self, error);
  }
}

static CP_STATUS take_step(cp_task *task, cp_task_step *step, cpaimon_error *error) {
  for (int i = 0; i < MOVES_PER_STEP && step->spawned == NULL && step->progress != CP_FINISHED;
       i++) {
    CP_TRY(move_on((splits_task *)task, step, error));
  }
  return CPAIMON_OK;
}

static void destroy(cp_task *task) {
  splits_task *self = (splits_task *)task;
  cp_bundler_destroy(&self->bundler);
  cp_arena_destroy(&self->arena);
  free(self);
}

cpaimon_status cp_splits_task_create(const cp_read_context *context, const cp_split *const *splits,
                                     size_t count, cp_task **out, cpaimon_error *error) {
  static const cp_task_methods methods = {.step = take_step, .destroy = destroy};
  splits_task *self = CP_TRY_ALLOC(calloc(1, sizeof *self), error);
  *self = (splits_task){
      .base.methods = &methods, .read_context = context, .splits = splits, .split_count = count};
  *out = &self->base;
  return CPAIMON_OK;
}
