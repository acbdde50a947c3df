#include "scan/splits/builder.h"

#include <stdlib.h>

enum { FEW_FILES = 12 };

static cp_plan_step reason_by_entry(cp_split_builder *builder, const cp_file_record *file) {
  const cp_split_rules *rules = builder->rules;
  const cp_bucket_input *input = builder->input;
  if (!cp_pruner_accepts_level(rules->pruner, file->level)) return CP_STEP_LEVEL;
  int64_t min_creation_millis = rules->request->min_creation_millis;
  if (!input->has_mixed_totals && min_creation_millis == INT64_MIN) return CP_STEP_NONE;

  cp_manifest_entry entry;
  cp_file_record_unpack(file, &entry);
  if (!cp_pruner_accepts_bucket(rules->pruner, input->verdict, &builder->buckets, input->bucket,
                                (int32_t)entry.total_buckets)) {
    return CP_STEP_BUCKET;
  }
  bool is_older = entry.creation_millis != CP_ABSENT && entry.creation_millis < min_creation_millis;
  return is_older ? CP_STEP_CREATION_TIME : CP_STEP_NONE;
}

static CP_STATUS gather(cp_split_builder *builder, int side, cpaimon_error *error) {
  const cp_bucket_input *input = builder->input;
  cp_record_list *files = &builder->files[side];
  files->count = 0;
  CP_TRY(cp_record_list_reserve(files, input->counts[side], error));
  for (size_t i = 0; i < input->counts[side]; i++) {
    cp_plan_step reason = reason_by_entry(builder, input->files[side][i]);
    if (reason == CP_STEP_NONE) {
      files->items[files->count++] = input->files[side][i];
    } else {
      builder->tally.pruned[reason]++;
    }
  }
  return CPAIMON_OK;
}

static int compare_files(const void *left, const void *right) {
  return cp_file_record_compare(*(const cp_file_record *const *)left,
                                *(const cp_file_record *const *)right);
}

static void sort_files(cp_record_list *files) {
  if (files->count > FEW_FILES) {
    qsort(files->items, files->count, sizeof *files->items, compare_files);
    return;
  }
  for (size_t i = 1; i < files->count; i++) {
    const cp_file_record *moved = files->items[i];
    size_t at = i;
    for (; at > 0 && cp_file_record_compare(files->items[at - 1], moved) > 0; at--) {
      files->items[at] = files->items[at - 1];
    }
    files->items[at] = moved;
  }
}

/* Leaves out the files that cannot match, or only those whose keys cannot. */
static CP_STATUS prune_each(cp_split_builder *builder, int side, bool is_by_key_alone,
                            cpaimon_error *error) {
  if (!cp_split_builder_needs_trials(builder)) return CPAIMON_OK;
  cp_trial trial = cp_split_builder_trial(builder, side);
  cp_record_list *files = &builder->files[side];
  size_t kept = 0;
  for (size_t i = 0; i < files->count; i++) {
    cp_plan_step reason;
    CP_TRY(cp_trial_of_file(&trial, files->items[i], &reason, error));
    if (reason == CP_STEP_NONE || (is_by_key_alone && reason != CP_STEP_KEY_RANGE)) {
      files->items[kept++] = files->items[i];
    } else {
      builder->tally.pruned[reason]++;
    }
  }
  files->count = kept;
  return CPAIMON_OK;
}

static void drop_nulls(cp_record_list *files) {
  size_t kept = 0;
  for (size_t i = 0; i < files->count; i++) {
    if (files->items[i] != NULL) files->items[kept++] = files->items[i];
  }
  files->count = kept;
}

static CP_STATUS drop_shared_files(cp_split_builder *builder, cpaimon_error *error) {
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    cp_record_list *files = &builder->files[side];
    CP_TRY(cp_files_subtract(&builder->subtraction, files->items, files->count,
                             builder->input->files[1 - side], builder->input->counts[1 - side],
                             error));
    drop_nulls(files);
  }
  return CPAIMON_OK;
}

static CP_STATUS split_append_bucket(cp_split_builder *builder, cpaimon_error *error) {
  cp_record_list *files = &builder->files[CP_AFTER];
  if (builder->rules->is_evolving) return cp_split_evolving_bucket(builder, files, error);
  CP_TRY(prune_each(builder, CP_AFTER, false, error));
  sort_files(files);
  cp_packing packing = {0};
  for (size_t i = 0, first; i < files->count; i++) {
    if (cp_packing_add(&packing, builder->rules, i, files->items[i]->size, &first)) {
      CP_TRY(
          cp_split_builder_emit(builder, CP_SPLIT_RAW, files->items + first, i - first, 0, error));
    }
  }
  return cp_split_builder_emit(builder, CP_SPLIT_RAW, files->items + packing.first,
                               files->count - packing.first, 0, error);
}

static CP_STATUS split_changes(cp_split_builder *builder, cpaimon_error *error) {
  cp_record_list *files = &builder->files[CP_AFTER];
  CP_TRY(prune_each(builder, CP_AFTER, false, error));
  return cp_split_builder_emit(builder, CP_SPLIT_CHANGES, files->items, files->count, 0, error);
}

static CP_STATUS split_two_states(cp_split_builder *builder, cp_split_kind kind,
                                  cpaimon_error *error) {
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    CP_TRY(prune_each(builder, side, true, error));
    sort_files(&builder->files[side]);
  }
  cp_record_list *both = &builder->files[CP_BEFORE];
  const cp_record_list *after = &builder->files[CP_AFTER];
  size_t before_count = both->count;
  if (builder->rules->is_clustered && before_count + after->count > 0) {
    return cp_fail(error, CPAIMON_UNSUPPORTED,
                   "two states of a table with 'pk-clustering-override' cannot be compared");
  }
  CP_TRY(cp_record_list_reserve(both, before_count + after->count, error));
  cp_copy(both->items + before_count, after->items, after->count * sizeof *after->items);
  return cp_split_builder_emit(builder, kind, both->items, before_count + after->count,
                               before_count, error);
}

static CP_STATUS split_bucket(cp_split_builder *builder, cpaimon_error *error) {
  cp_plan_mode mode = builder->rules->request->mode;
  CP_TRY(gather(builder, CP_AFTER, error));
  if (mode == CP_PLAN_DIFF || mode == CP_PLAN_OVERWRITE) CP_TRY(gather(builder, CP_BEFORE, error));
  if (mode == CP_PLAN_DIFF) CP_TRY(drop_shared_files(builder, error));

  if (builder->rules->scan->engine == CP_ENGINE_NONE) return split_append_bucket(builder, error);
  if (mode == CP_PLAN_DELTA || mode == CP_PLAN_CHANGELOG) return split_changes(builder, error);
  if (mode == CP_PLAN_DIFF) return split_two_states(builder, CP_SPLIT_DIFF, error);
  bool is_postponed = builder->input->bucket < 0; /* Its files are not sorted. */
  if (mode == CP_PLAN_OVERWRITE && !is_postponed) {
    return split_two_states(builder, CP_SPLIT_OVERWRITE, error);
  }
  sort_files(&builder->files[CP_AFTER]);
  if (is_postponed) return split_changes(builder, error);
  return cp_split_key_bucket(builder, &builder->files[CP_AFTER], error);
}

cpaimon_status cp_split_builder_add_bucket(cp_split_builder *builder, const cp_bucket_input *input,
                                           cpaimon_error *error) {
  builder->input = input;
  cpaimon_status status = split_bucket(builder, error);
  if (builder->scratch.total > 0) cp_arena_destroy(&builder->scratch);
  return status;
}

void cp_split_builder_destroy(cp_split_builder *builder) {
  cp_slab_release(builder->slab);
  cp_arena_destroy(&builder->arena);
  free(builder->splits.items);
  for (int side = 0; side < CP_SIDE_COUNT; side++) free(builder->files[side].items);
  free(builder->reordered.items);
  free(builder->subtraction.items);
  cp_bucket_memo_destroy(&builder->buckets);
  cp_text_destroy(&builder->text);
}
