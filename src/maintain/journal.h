/* A journal lists the files that are about to lose their last root, so that a later run can delete
 * them if this one is killed. It is only a lead: every root is consulted again before they go.
 *
 * It lies in the main branch's snapshot folder. Its first line is "cpaimon-freeing 1". Paths
 * follow, each with a NUL after it, and relative to the table if they lie within it. */
#pragma once

#include "maintain/reach/candidates.h"

/* Writes the free candidates to a new journal, and adds its location to `journals`. */
CP_STATUS cp_journal_write(cp_upkeep *upkeep, const cp_candidates *files, cp_names *journals,
                           cpaimon_error *error);
/* Adds what the table's journals list to `out`, and their locations to `journals`. */
CP_STATUS cp_journals_read(cp_upkeep *upkeep, cp_candidates *out, cp_names *journals,
                           cpaimon_error *error);
/* Adds those of a journal's files that can be the table's own. `settings` is as in own_files.h. */
CP_STATUS cp_journal_parse(cp_bytes text, const char *table_location, const cp_names *settings,
                           cp_candidates *out, cpaimon_error *error);
