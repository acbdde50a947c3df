#include "commit/conflicts/stale.h"

#include "commit/conflicts/hash_merge.h"
#include "meta/history.h"

static bool changes_rows(const cp_snapshot *snapshot) {
  return snapshot->commit_kind == CP_COMMIT_OVERWRITE ||
         (snapshot->commit_kind == CP_COMMIT_APPEND && snapshot->delta_record_count != 0);
}

/* An expired or undone snapshot counts as a change. */
static CP_STATUS rows_changed_since(const cp_branch_state *state, cp_snapshot_mark base, bool *out,
                                    cpaimon_error *error) {
  cp_snapshot *snapshot = CP_RETAIN(state->snapshot);
  int64_t id = snapshot != NULL ? snapshot->id : 0;
  while (snapshot != NULL && id > base.id && !changes_rows(snapshot)) {
    cp_snapshot_release(snapshot);
    CP_TRY(cp_snapshot_find(state->table, --id, state->monitor, &snapshot, error));
  }
  *out = id != base.id || !cp_snapshot_has_mark(snapshot, base);
  cp_snapshot_release(snapshot);
  return CPAIMON_OK;
}

/* Only another's file with keys in the same range can hold a rival of one of these records. Files
 * above level 0 replace others and keep their numbers; conflicts.c checks them. */
static bool is_outnumbered(const cp_branch_state *state, const cp_changed_bucket *bucket) {
  for (size_t i = 0; i < bucket->added_count; i++) {
    const cp_changed_file *file = &bucket->added[i];
    if (file->entry->level > 0) continue;
    int64_t taken = cp_state_max_sequence(state, bucket->id, &file->keys);
    if (taken >= 0 && taken >= file->entry->min_sequence) return true;
  }
  return false;
}

/* An append table's sequence numbers are only in its manifests, where they order a bucket's files.
 */
static bool renumber(const cp_branch_state *state, const cp_changed_bucket *bucket) {
  int64_t least = INT64_MAX, greatest = 0, shift;
  for (size_t i = 0; i < bucket->added_count; i++) {
    least = CP_MIN(least, bucket->added[i].entry->min_sequence);
    greatest = CP_MAX(greatest, bucket->added[i].entry->max_sequence);
  }
  int64_t taken = cp_state_max_sequence(state, bucket->id, NULL);
  if (taken < least || least < 0 || __builtin_add_overflow(taken - least, 1, &shift) ||
      shift > INT64_MAX - CP_MAX(greatest, least)) {
    return false;
  }
  for (size_t i = 0; i < bucket->added_count; i++) {
    bucket->added[i].entry->min_sequence += shift;
    bucket->added[i].entry->max_sequence += shift;
  }
  return true;
}

static CP_STATUS list_stale(cp_attempt *attempt, const cp_changed_bucket *bucket, bool must_reroute,
                            cp_stale_bucket *out, cpaimon_error *error) {
  /* A copy, since the writer may free the changes while it looks at this. */
  char *partition = CP_TRY_ALLOC(cp_arena_copy(&attempt->arena, bucket->partition), error);
  *out = (cp_stale_bucket){cp_bytes_of(partition, bucket->partition.size), bucket->id.bucket,
                           must_reroute};
  return CPAIMON_OK;
}

cpaimon_status cp_attempt_find_stale(cp_attempt *attempt, cp_redo *out, bool *has_mended,
                                     cpaimon_error *error) {
  cp_committer *committer = attempt->committer;
  cp_branch_state *state = &committer->state;
  const cp_changed_buckets *buckets = &attempt->buckets;
  cp_stale_bucket *stale =
      CP_TRY_ALLOC(CP_ARENA_NEW(&attempt->arena, cp_stale_bucket, buckets->count), error);
  *out = (cp_redo){stale};
  bool has_keys = cp_committer_has_keys(committer), have_rows_changed = false;
  if (attempt->changes->depends_on_rows) {
    CP_TRY(rows_changed_since(state, attempt->changes->base, &have_rows_changed, error));
  }
  if (have_rows_changed && buckets->count == 0 && attempt->increment->indexes.count > 0) {
    return cp_fail_conflict(committer, (cp_bytes){0}, error,
                            "another commit has changed its rows meanwhile");
  }
  bool is_ordered = attempt->overwritten == NULL && !committer->orders_by_snapshot &&
                    (has_keys || (committer->bucket_count > 0 && !buckets->has_deletes));
  if (is_ordered) CP_TRY(cp_state_summarize(state, &buckets->partitions, error));

  bool *must_reroute = CP_TRY_ALLOC(CP_ARENA_NEW(&attempt->arena, bool, buckets->count), error);
  if (has_keys && committer->bucket_count == -1 && !attempt->changes->depends_on_rows &&
      attempt->overwritten == NULL) {
    CP_TRY(cp_attempt_merge_hash_indexes(attempt, must_reroute, error));
  }
  for (size_t i = 0; i < buckets->count; i++) {
    const cp_changed_bucket *bucket = &buckets->items[i];
    must_reroute[i] |= have_rows_changed;
    if (is_ordered && !has_keys) *has_mended |= renumber(state, bucket);
    if (must_reroute[i] || (is_ordered && has_keys && is_outnumbered(state, bucket))) {
      CP_TRY(list_stale(attempt, bucket, must_reroute[i], &stale[out->count++], error));
    }
  }
  return CPAIMON_OK;
}
