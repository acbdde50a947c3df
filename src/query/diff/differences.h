/* From the plan of two states to the rows that differ between them, each with its kind. */
#pragma once

#include "query/scan.h"
#include "read/batches/batches.h"

/* Makes a scan of whole rows, which is not yet shared, fit to plan and read the states for
 * `result`. That has the scan's columns, then `_row_kind` and perhaps `_snapshot_id`. */
CP_STATUS cp_differences_prepare(cp_scan *states, const cp_branch_scan *result,
                                 cpaimon_error *error);

typedef struct cp_differences_request {
  cp_scan *states;
  cp_branch_scan *result;
  /* Of CP_PLAN_COMPARISON, or of a state whose rows are all new. */
  cp_plan *plan;
  /* If the states span several branches, `plan` is all of one, and this all of the other. */
  cp_plan *before;
  bool is_reversed; /* The changes lead from the plan's snapshot to the other. */
  int64_t snapshot_id;
} cp_differences_request;

/* The batches have the filter, projection and limit of `result`. They keep alive all that the
 * request points to, and the monitor. */
CP_STATUS cp_differences_open(const cp_differences_request *request, cpaimon_monitor *monitor,
                              cp_batches **out, cpaimon_error *error);
