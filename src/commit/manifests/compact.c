#include "commit/manifests/compact.h"

#include "commit/manifests/merge.h"

cpaimon_status cp_compact_manifests(cp_committer *committer, bool is_dry_run,
                                    cpaimon_monitor *monitor, cp_manifest_counts *out,
                                    cpaimon_error *error) {
  *out = (cp_manifest_counts){0};
  CP_TRY(cp_committer_refresh(committer, monitor, error));
  cpaimon_status status;
  do {
    status = cp_manifest_merge_is_useful(committer, &out->is_merged, error);
  } while (status == CPAIMON_NOT_FOUND && cp_committer_catch_up(committer));
  CP_TRY(status);
  out->before = out->after = (int64_t)committer->state.manifests.count;
  if (is_dry_run || !out->is_merged) return CPAIMON_OK;

  const cp_commit_options options = {.identifier = CP_NO_IDENTIFIER};
  cp_changes changes = {.compacted.merges_manifests = true};
  cp_commit_result result;
  status = cp_commit(committer, &options, &changes, monitor, &result, error);
  cp_changes_destroy(&changes);
  out->snapshot_id = result.snapshot_id;
  CP_TRY(status);
  do {
    status = cp_state_load_manifests(&committer->state, error);
  } while (status == CPAIMON_NOT_FOUND && cp_committer_catch_up(committer));
  CP_TRY(status);
  out->after = (int64_t)committer->state.manifests.count;
  return CPAIMON_OK;
}
