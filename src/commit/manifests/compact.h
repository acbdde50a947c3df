/* Merging a table's manifests on request, as Java's `compact_manifest` does. */
#pragma once

#include "commit/committer.h"

typedef struct cp_manifest_counts {
  int64_t before;
  int64_t after;       /* In a dry run, the same as `before`. */
  bool is_merged;      /* In a dry run, whether they would be. */
  int64_t snapshot_id; /* 0 if none was made. */
} cp_manifest_counts;

/* Refreshes, merges the manifests that are small or hold DELETEs whatever the table's thresholds,
 * and commits that as a COMPACT snapshot of no files. It makes none if nothing would change. */
CP_STATUS cp_compact_manifests(cp_committer *committer, bool is_dry_run, cpaimon_monitor *monitor,
                               cp_manifest_counts *out, cpaimon_error *error);
