#include "scan/plan/planner.h"

#include "scan/cache/manifest_cache.h"
#include "scan/global_index/prune.h"
#include "scan/manifests/load.h"
#include "scan/splits/splitter.h"

typedef struct planning {
  cp_branch_scan *scan;
  const cp_plan_request *request;
  cpaimon_monitor *monitor;
  cp_plan *plan;
  cp_pruner pruner;
  cp_deletion_index *deletions[CP_SIDE_COUNT];
} planning;

cp_plan_request cp_plan_request_for(const cp_branch_scan *scan, cp_plan_mode mode,
                                    const cp_snapshot *snapshot) {
  bool reads_states = mode == CP_PLAN_STATE || mode == CP_PLAN_DIFF || cp_plan_mode_is_exact(mode);
  return (cp_plan_request){
      .mode = mode,
      .snapshot = snapshot,
      .max_level = INT32_MAX,
      .min_creation_millis = INT64_MIN,
      .applies_deletion_vectors = reads_states && scan->config->has_deletion_vectors.value,
      .ignores_limit = true};
}

cp_plan_request cp_plan_request_for_batch(const cp_branch_scan *scan) {
  cp_plan_request request = cp_plan_request_for(scan, CP_PLAN_STATE, scan->snapshot);
  bool hides_level_0 = scan->config->has_deletion_vectors.value
                           ? !scan->config->merges_with_deletion_vectors.value
                           : scan->engine == CP_ENGINE_FIRST_ROW;
  request.min_level = scan->engine != CP_ENGINE_NONE && hides_level_0 &&
                      scan->config->batch_scan_mode.value != CP_BATCH_SCAN_COMPACT;
  request.ignores_limit = false;
  return request;
}

static CP_STATUS load_files(planning *p, const cp_manifest_list *manifests, cp_load_choice choice,
                            int side, cpaimon_error *error) {
  cp_load_request request = {.table = p->scan->table,
                             .pool = p->scan->runtime->pool,
                             .manifests = manifests,
                             .choice = choice,
                             .keeps_stats = p->pruner.needs_stats || p->request->keeps_statistics,
                             .pruner = &p->pruner,
                             .counts = &p->plan->counts,
                             .monitor = p->monitor};
  return cp_file_set_load(&request, &p->plan->sets[side], error);
}

static CP_STATUS load_live(planning *p, const cp_snapshot *snapshot, bool with_delta, int side,
                           cpaimon_error *error) {
  const cp_manifest_name lists[] = {snapshot->base_list, snapshot->delta_list};
  cp_manifest_list manifests = {0};
  cpaimon_status status = cp_manifest_list_read(p->scan->table, lists, with_delta ? 2 : 1,
                                                p->monitor, &manifests, error);
  if (status == CPAIMON_OK) status = load_files(p, &manifests, CP_LOAD_LIVE, side, error);
  cp_manifest_list_destroy(&manifests);
  return status;
}

static CP_STATUS load_state(planning *p, const cp_snapshot *snapshot, int side,
                            cpaimon_error *error) {
  if (snapshot == NULL) return CPAIMON_OK;
  bool applies_deletions = p->request->applies_deletion_vectors;
  cp_cached_state cached;
  CP_TRY(cp_manifest_cache_get(p->scan, snapshot, applies_deletions, p->monitor, &cached, error));
  p->plan->sets[side] = cached.files;
  p->deletions[side] = cached.deletions;
  if (cached.files == NULL) CP_TRY(load_live(p, snapshot, true, side, error));
  if (!applies_deletions || cached.deletions != NULL || p->plan->sets[side]->file_count == 0) {
    return CPAIMON_OK;
  }
  return cp_deletion_index_load(p->scan->table, snapshot, p->monitor, &p->deletions[side], error);
}

static CP_STATUS load_changes(planning *p, cpaimon_error *error) {
  const cp_plan_request *request = p->request;
  const cp_snapshot *snapshot = request->snapshot;
  const cp_manifest_name *list =
      request->mode == CP_PLAN_CHANGELOG ? &snapshot->changelog_list : &snapshot->delta_list;
  cp_stored_table *table = p->scan->table;
  cp_manifest_list manifests = {0};
  cpaimon_status status;
  const cp_manifest_list *changes = request->deltas != NULL ? request->deltas : &manifests;
  if (request->deltas == NULL) {
    CP_TRY_OR(done, cp_manifest_list_read(table, list, 1, p->monitor, &manifests, error));
  }
  CP_TRY_OR(done, load_files(p, changes, CP_LOAD_ADDED, CP_AFTER, error));
  if (request->mode == CP_PLAN_OVERWRITE && p->scan->engine != CP_ENGINE_NONE) {
    CP_TRY_OR(done, load_files(p, changes, CP_LOAD_REMOVED, CP_BEFORE, error));
  }
  if (request->applies_deletion_vectors) {
    status = cp_deletion_index_load(table, snapshot, p->monitor, &p->deletions[CP_AFTER], error);
  }
done:
  cp_manifest_list_destroy(&manifests);
  return status;
}

static CP_STATUS load_sides(planning *p, cpaimon_error *error) {
  const cp_plan_request *request = p->request;
  switch (request->mode) {
    case CP_PLAN_DELTA:
    case CP_PLAN_CHANGELOG:
    case CP_PLAN_OVERWRITE: return load_changes(p, error);
    case CP_PLAN_REWRITE:
    case CP_PLAN_COMPARISON:
      if (request->before != NULL) break;
      CP_TRY(load_state(p, request->snapshot, CP_AFTER, error));
      p->deletions[CP_BEFORE] = cp_deletion_index_retain(p->deletions[CP_AFTER]);
      return load_live(p, request->snapshot, false, CP_BEFORE, error);
    default: break;
  }
  CP_TRY(load_state(p, request->before, CP_BEFORE, error));
  return load_state(p, request->snapshot, CP_AFTER, error);
}

static bool has_misplaced_rows(const planning *p) {
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    if (p->plan->sets[side] != NULL && p->plan->sets[side]->has_misplaced_rows) return true;
  }
  return false;
}

/* Loads again without pruning by hash: misplaced rows show only after buckets have been pruned. */
static CP_STATUS load_every_bucket(planning *p, cpaimon_error *error) {
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    cp_file_set_release(p->plan->sets[side]);
    cp_deletion_index_release(p->deletions[side]);
    p->plan->sets[side] = NULL;
    p->deletions[side] = NULL;
  }
  p->plan->counts = (cp_plan_counts){0};
  p->plan->has_misplaced_rows = true;
  cp_pruner_distrust_buckets(&p->pruner);
  return load_sides(p, error);
}

static CP_STATUS make_rules(planning *p, cp_split_rules *rules, cpaimon_error *error) {
  const cp_branch_scan *scan = p->scan;
  *rules = (cp_split_rules){.scan = scan,
                            .request = p->request,
                            .pruner = &p->pruner,
                            .has_unique_keys = scan->config->has_deletion_vectors.value ||
                                               scan->engine == CP_ENGINE_FIRST_ROW,
                            .is_clustered = scan->config->is_clustered.value,
                            .has_data_evolution = scan->config->has_data_evolution.value,
                            .counts_blob_size = !scan->config->format.blobs_as_descriptors.value,
                            .keeps_indexes_with_data = scan->config->keeps_indexes_with_data.value};
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    if (p->plan->sets[side] != NULL) rules->models[side] = p->plan->sets[side]->models;
    rules->deletions[side] = p->deletions[side];
  }
  const cp_config *config = scan->config;
  int64_t buckets = -1;
  if (p->request->mode == CP_PLAN_EXACT_DIFF) buckets = CP_TRY_OPTION(config->bucket_count, error);
  rules->keeps_keys_in_place = scan->engine != CP_ENGINE_NONE && buckets > 0;
  rules->target_size = CP_TRY_OPTION(config->split_target_size, error);
  rules->open_file_cost = CP_TRY_OPTION(config->split_open_file_cost, error);
  if (CP_OPTION_IS_SET(config->splits_by_blob_size)) {
    rules->counts_blob_size = CP_TRY_OPTION(config->splits_by_blob_size, error);
  }
  return cp_allows_external_paths(scan->table, scan->config, &rules->allows_external_paths, error);
}

/* Where files may be passed over, their counts promise no rows. */
static bool trusts_limit(const planning *p) {
  return p->scan->limit >= 0 && !p->request->ignores_limit &&
         !p->scan->config->ignores_lost_files.value &&
         !p->scan->config->ignores_corrupt_files.value;
}

static CP_STATUS fill_plan(planning *p, cpaimon_error *error) {
  const cp_plan_request *request = p->request;
  CP_TRY(cp_pruner_init(&p->pruner, p->scan, request, p->monitor, error));
  if (request->snapshot == NULL) return CPAIMON_OK;
  CP_TRY(load_sides(p, error));
  if (p->pruner.bucketing.key != NULL && has_misplaced_rows(p)) CP_TRY(load_every_bucket(p, error));
  cp_split_rules rules;
  CP_TRY(make_rules(p, &rules, error));
  CP_TRY(cp_plan_cut_splits(p->plan, &rules, p->monitor, error));
  if (request->mode == CP_PLAN_STATE) {
    CP_TRY(cp_plan_apply_global_indexes(p->plan, p->scan, &p->pruner, p->deletions[CP_AFTER],
                                        p->monitor, error));
  }
  if (trusts_limit(p)) cp_plan_apply_limit(p->plan, p->scan);
  if (!cp_plan_mode_is_exact(request->mode)) return CPAIMON_OK;
  /* The splits have copies. A range of many commits could not keep two states for each. */
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    cp_file_set_release(p->plan->sets[side]);
    p->plan->sets[side] = NULL;
  }
  if (request->mode == CP_PLAN_COMPARISON) return CPAIMON_OK;
  return cp_plan_put_removals_first(p->plan, error);
}

cpaimon_status cp_plan_create(cp_branch_scan *scan, const cp_plan_request *request,
                              cpaimon_monitor *monitor, cp_plan **out, cpaimon_error *error) {
  planning p = {scan, request, monitor};
  int64_t snapshot_id = request->snapshot == NULL ? 0 : request->snapshot->id;
  CP_TRY(cp_plan_create_empty(scan->table->location, scan->table->branch, snapshot_id, &p.plan,
                              error));
  cpaimon_status status = fill_plan(&p, error);
  for (int side = 0; side < CP_SIDE_COUNT; side++) cp_deletion_index_release(p.deletions[side]);
  cp_pruner_destroy(&p.pruner);
  return cp_plan_hand_over(p.plan, status, out);
}
