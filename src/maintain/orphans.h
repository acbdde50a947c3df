/* Orphans: files that Paimon wrote to a table's folders, and that nothing refers to. */
#pragma once

#include "maintain/upkeep.h"

/* Younger files may belong to a write in progress. */
enum { CP_ORPHAN_AGE_MILLIS = 24 * 3600 * 1000 };

/* Fills the zeroed `out` with the orphans that were last changed at or before that time. Each name
 * is a whole location. The caller destroys `out`, even on failure. Changes nothing, and fails if
 * any branch has unreadable metadata. */
CP_STATUS cp_orphans_list(cp_upkeep *upkeep, int64_t before_millis, cp_listing *out,
                          cpaimon_error *error);
/* Deletes and reports them. */
CP_STATUS cp_orphans_remove(cp_upkeep *upkeep, int64_t before_millis, cpaimon_error *error);
