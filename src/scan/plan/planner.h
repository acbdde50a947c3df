/* From a scan and a snapshot to splits. */
#pragma once

#include "scan/plan/plan.h"

typedef enum cp_plan_mode {
  /* The snapshot's live files. */
  CP_PLAN_STATE,
  /* The files that its delta or changelog manifests add, unmerged and in the order written. */
  CP_PLAN_DELTA,
  CP_PLAN_CHANGELOG,
  /* Java's reading of an overwrite. For a key table, the files that its delta removes and adds;
   * else only those it adds. */
  CP_PLAN_OVERWRITE,
  /* Java's diff. For a key table, the files that only `before` or only the snapshot has; else only
   * the latter. Fails if the number of buckets changed. */
  CP_PLAN_DIFF,
  /* Exactly the rows that differ between `before` and the snapshot. Fails as CP_PLAN_DIFF does. */
  CP_PLAN_EXACT_DIFF,
  /* The rows of the files that the snapshot's commit removed, then of those that it added. Rows
   * that a deletion vector hides or shows again count too. */
  CP_PLAN_REWRITE,
  /* Like a rewrite, for a caller who compares the removed rows with the added ones. The splits stay
   * in order of partition and bucket, and a file that only changed its level is left out. */
  CP_PLAN_COMPARISON
} cp_plan_mode;

/* What to plan. All pointers are borrowed. */
typedef struct cp_plan_request {
  cp_plan_mode mode;
  const cp_snapshot *snapshot; /* NULL gives no splits. */
  /* The older snapshot of a diff, where NULL is an empty table. For a rewrite or comparison, the
   * other snapshot; with NULL the base manifests stand in, and deletion vectors count as unchanged.
   */
  const cp_snapshot *before;
  const struct cp_manifest_list *deltas; /* The delta manifests, if the caller has read them. */
  int32_t min_level;
  int32_t max_level;
  int64_t min_creation_millis; /* Older files are left out. */
  bool sees_postponed;         /* Files of the postponed bucket are planned too. */
  bool applies_deletion_vectors;
  /* Splits of a key table are never raw, so that each row keeps its kind, as `$audit_log` needs. */
  bool always_merges;
  bool skips_removals;    /* A rewrite gives only the rows that it added, */
  bool takes_new_buckets; /* and only of buckets that had no files on these levels. */
  bool ignores_filter;    /* Nothing is pruned by the scan's filter. */
  bool ignores_limit;     /* Splits past the scan's limit are kept. */
  bool keeps_statistics;  /* Even if the filter has no use for them. */
  /* Unless NULL, only partitions that it accepts are planned. It gets a serialized BinaryRow, on
   * any thread, but never on two at once. */
  bool (*accepts_partition)(void *context, cp_bytes partition);
  void *context;
} cp_plan_request;

/* Whether the mode compares two states row for row. */
static inline bool cp_plan_mode_is_exact(cp_plan_mode mode) {
  return mode == CP_PLAN_EXACT_DIFF || mode == CP_PLAN_REWRITE || mode == CP_PLAN_COMPARISON;
}

/* The request for a batch read of the scan's snapshot: level 0 is hidden and deletion vectors apply
 * where the table's options say so. */
cp_plan_request cp_plan_request_for_batch(const cp_branch_scan *scan);
/* A request for all levels, with no limit. A state or diff applies any deletion vectors. */
cp_plan_request cp_plan_request_for(const cp_branch_scan *scan, cp_plan_mode mode,
                                    const cp_snapshot *snapshot);

/* Splits come in order of partition value, then bucket. Besides the request it heeds the scan's
 * filter and limit, and the options `scan.bucket`, `source.split.target-size`,
 * `source.split.open-file-cost`, `file-index.read.enabled`, `global-index.enabled`,
 * `scan.external-paths.enabled`, `scan.manifest-entry-cache.max-snapshots` and
 * `scan.manifest-entry-cache.max-memory`; the last three may be the catalog's. It counts manifests
 * on the monitor, but not its time. */
CP_STATUS cp_plan_create(cp_branch_scan *scan, const cp_plan_request *request,
                         cpaimon_monitor *monitor, cp_plan **out, cpaimon_error *error);

/* Joins the plans' splits in order, and adds up their counts. The caller still releases `plans`. A
 * `count` of 0 gives an empty plan. */
CP_STATUS cp_plan_concatenate(cp_plan *const *plans, size_t count, cp_plan **out,
                              cpaimon_error *error);

/* Plans `count` splits of kind CP_SPLIT_SYSTEM. A split's bucket is its position. */
CP_STATUS cp_plan_create_system(const cp_stored_table *table, int64_t snapshot_id, size_t count,
                                cp_plan **out, cpaimon_error *error);
