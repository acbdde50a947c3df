/* Finds which candidates some roots need.
 *
 * Each manifest is read once, however many roots share it, and only its entries about candidates
 * are kept. A root's live files follow from counting those entries, so nothing is assumed about how
 * one snapshot descends from another. */
#pragma once

#include "maintain/reach/candidates.h"
#include "maintain/reach/roots.h"

typedef struct cp_usage cp_usage;

/* Borrows both. No candidate may be added from here on. */
CP_STATUS cp_usage_create(cp_upkeep *upkeep, cp_candidates *candidates, cp_usage **out,
                          cpaimon_error *error);
/* Marks what the loaded roots need. It is quickest with snapshots in order. CPAIMON_NOT_FOUND if
 * metadata is absent; the call may then be made again. */
CP_STATUS cp_usage_mark(cp_usage *usage, cp_root *roots, size_t count, cpaimon_error *error);
/* Accepts NULL. */
void cp_usage_destroy(cp_usage *usage);
