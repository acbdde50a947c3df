/* Planning all that one commit changed, for streams and incremental reads. Applied in order to the
 * table as it was, the changes give the table as it is. */
#pragma once

#include "scan/plan/planner.h"

/* Narrows the levels of `request` to those whose changelog has been produced. */
CP_STATUS cp_plan_request_keep_produced(cp_plan_request *request, const cp_branch_scan *scan,
                                        cp_producer producer, cpaimon_error *error);

/* `request` is for CP_PLAN_REWRITE of the commit's snapshot, which may be a long-lived changelog.
 * A cheaper mode takes its place where that is exact. Fails with CPAIMON_EXPIRED if the commit
 * removed rows that have expired since. With CP_PLAN_COMPARISON it plans the states before and
 * after the commit, and `skips_removals` holds only if those rows have expired. */
CP_STATUS cp_plan_commit_changes(cp_branch_scan *scan, cp_plan_request request,
                                 cpaimon_monitor *monitor, cp_plan **out, cpaimon_error *error);

/* Whether reading the commit's changes, with before-images, may take files that only the snapshot
 * before it has. `schema` is the commit's own. */
bool cp_commit_may_remove_rows(const cp_snapshot *snapshot, const cp_schema *schema);
