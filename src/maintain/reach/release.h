/* Finds the files that departing roots may leave unused. To miss one only leaves an orphan. */
#pragma once

#include "maintain/reach/candidates.h"
#include "maintain/reach/roots.h"

/* A root's `releases` says which data files to take from it. Its metadata, indexes and changelog
 * are always taken. */
enum {
  CP_RELEASES_ADDED = 1,   /* Those that its delta adds, */
  CP_RELEASES_DELETED = 2, /* or deletes. */
  CP_RELEASES_LIVE = 4,
  CP_RELEASES_ONLY_DATA = 8 /* Leaves out all but data and index files. */
};

/* Metadata that is absent is passed over, since Java's expiry deletes a snapshot's file last and
 * may have been killed. The first such failure goes to `missing`, which starts zeroed. */
CP_STATUS cp_roots_release(cp_upkeep *upkeep, cp_root *roots, size_t count, cp_candidates *out,
                           cpaimon_error *missing, cpaimon_error *error);
