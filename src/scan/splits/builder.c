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
  if (!cp_pruner_accepts_bucket(rules->pruner, input->result, &builder->buckets, input->bucket,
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
      builder->counts.pruned[reason]++;
    }
  }
  return CPAIMON_OK;
}

static int compare_files(const void *left, const void *right) {
  return cp_file_record_compare(*(const cp_file_record *const *)left,
                                *(const cp_file_record *const *)right);
}

void cp_files_sort(cp_record_list *files) {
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
  if (!cp_split_builder_checks_files(builder)) return CPAIMON_OK;
  cp_file_check check = cp_split_builder_file_check(builder, side);
  cp_record_list *files = &builder->files[side];
  size_t kept = 0;
  for (size_t i = 0; i < files->count; i++) {
    cp_plan_step reason;
    CP_TRY(cp_file_check_one(&check, files->items[i], &reason, error));
    if (reason == CP_STEP_NONE || (is_by_key_alone && reason != CP_STEP_KEY_RANGE)) {
      files->items[kept++] = files->items[i];
    } else {
      builder->counts.pruned[reason]++;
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
  cp_record_list *files = &builder->files[builder->side];
  if (builder->rules->has_data_evolution)
    return cp_split_data_evolution_bucket(builder, files, error);
  CP_TRY(prune_each(builder, builder->side, false, error));
  cp_files_sort(files);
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
  cp_record_list *files = &builder->files[builder->side];
  CP_TRY(prune_each(builder, builder->side, false, error));
  return cp_split_builder_emit(builder, CP_SPLIT_CHANGES, files->items, files->count, 0, error);
}

/* The postponed bucket, whose files are not sorted. */
static bool is_postponed(const cp_split_builder *builder) { return builder->input->bucket < 0; }

static CP_STATUS split_state(cp_split_builder *builder, cpaimon_error *error) {
  if (builder->rules->scan->engine == CP_ENGINE_NONE) return split_append_bucket(builder, error);
  cp_files_sort(&builder->files[builder->side]);
  if (is_postponed(builder)) return split_changes(builder, error);
  return cp_split_key_bucket(builder, &builder->files[builder->side], error);
}

/* One split of the other side's files, then this side's. */
static CP_STATUS emit_both_sides(cp_split_builder *builder, cp_split_kind kind,
                                 cpaimon_error *error) {
  const cp_record_list *own = &builder->files[builder->side];
  const cp_record_list *other = &builder->files[1 - builder->side];
  cp_record_list *both = &builder->reordered;
  CP_TRY(cp_record_list_reserve(both, other->count + own->count, error));
  cp_copy(both->items, other->items, other->count * sizeof *other->items);
  cp_copy(both->items + other->count, own->items, own->count * sizeof *own->items);
  return cp_split_builder_emit(builder, kind, both->items, other->count + own->count, other->count,
                               error);
}

/* Leaves out what cannot bear on the rows that match, whatever the other side holds. */
static CP_STATUS prepare_comparison(cp_split_builder *builder, cpaimon_error *error) {
  const cp_split_rules *rules = builder->rules;
  for (int side = 0; side < CP_SIDE_COUNT && !rules->has_data_evolution; side++) {
    CP_TRY(prune_each(builder, side, rules->scan->engine != CP_ENGINE_NONE, error));
    cp_files_sort(&builder->files[side]);
    if (rules->is_clustered && builder->files[side].count > 0) {
      return cp_fail(error, CPAIMON_UNSUPPORTED,
                     "two states of a table with 'pk-clustering-override' cannot be compared");
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS split_two_states(cp_split_builder *builder, cp_split_kind kind,
                                  cpaimon_error *error) {
  CP_TRY(prepare_comparison(builder, error));
  return emit_both_sides(builder, kind, error);
}

/* With `subtracts`, the rows that the other side has too are left out. */
static CP_STATUS split_side(cp_split_builder *builder, int side, bool subtracts,
                            cpaimon_error *error) {
  if (builder->files[side].count == 0) return CPAIMON_OK;
  builder->side = side;
  builder->change = side == CP_BEFORE ? CP_CHANGE_REMOVED : CP_CHANGE_ADDED;
  /* New postponed records are changes themselves, and keep their kinds. */
  if (side == CP_AFTER && is_postponed(builder)) builder->change = CP_CHANGE_NONE;
  return subtracts ? emit_both_sides(builder, CP_SPLIT_DIFF, error) : split_state(builder, error);
}

static CP_STATUS split_exactly(cp_split_builder *builder, cpaimon_error *error) {
  const cp_split_rules *rules = builder->rules;
  const cp_plan_request *request = rules->request;
  if (request->takes_new_buckets && builder->files[CP_BEFORE].count > 0) return CPAIMON_OK;
  bool has_whole_files;
  CP_TRY(cp_split_builder_keep_changed(builder, &has_whole_files, error));
  bool is_diff = request->mode == CP_PLAN_EXACT_DIFF;
  /* Other keys can move between buckets, so all their removals must come first. */
  if (is_diff && rules->keeps_keys_in_place) return split_two_states(builder, CP_SPLIT_DIFF, error);
  if (is_diff) CP_TRY(prepare_comparison(builder, error));
  /* A row can be on both sides only if it was written again. */
  bool subtracts = is_diff && builder->files[CP_BEFORE].count > 0 &&
                   builder->files[CP_AFTER].count > 0 && has_whole_files;
  bool wants_removals = rules->scan->keeps_retractions || request->mode == CP_PLAN_COMPARISON;
  if (wants_removals && !request->skips_removals) {
    CP_TRY(split_side(builder, CP_BEFORE, subtracts, error));
  }
  return split_side(builder, CP_AFTER, subtracts, error);
}

static CP_STATUS split_bucket(cp_split_builder *builder, cpaimon_error *error) {
  cp_plan_mode mode = builder->rules->request->mode;
  CP_TRY(gather(builder, CP_AFTER, error));
  if (mode == CP_PLAN_STATE) return split_state(builder, error);
  CP_TRY(gather(builder, CP_BEFORE, error));
  if (cp_plan_mode_is_exact(mode)) return split_exactly(builder, error);
  if (mode == CP_PLAN_DIFF) CP_TRY(drop_shared_files(builder, error));

  if (builder->rules->scan->engine == CP_ENGINE_NONE) return split_append_bucket(builder, error);
  if (mode == CP_PLAN_DELTA || mode == CP_PLAN_CHANGELOG) return split_changes(builder, error);
  if (mode == CP_PLAN_DIFF) return split_two_states(builder, CP_SPLIT_DIFF, error);
  return is_postponed(builder) ? split_state(builder, error)
                               : split_two_states(builder, CP_SPLIT_OVERWRITE, error);
}

cpaimon_status cp_split_builder_add_bucket(cp_split_builder *builder, const cp_bucket_input *input,
                                           cpaimon_error *error) {
  builder->input = input;
  builder->side = CP_AFTER;
  builder->change = CP_CHANGE_NONE;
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
  cp_buffer_destroy(&builder->text);
}
