/* Narrowing a plan by the table's BTree and bitmap global indexes. */
#pragma once

#include "scan/manifests/deletion_index.h"
#include "scan/plan/plan_layout.h"
#include "scan/prune/pruner.h"

/* For a plan of one state. Drops the files in which the indexes find no row, and gives others their
 * candidates. `deletions` is the snapshot's index manifest, or NULL if it has not been loaded. */
CP_STATUS cp_plan_apply_global_indexes(cp_plan *plan, const cp_branch_scan *scan,
                                       const cp_pruner *pruner, cp_deletion_index *deletions,
                                       cpaimon_monitor *monitor, cpaimon_error *error);
