/* Marks the candidates that any snapshot, changelog or tag of any branch needs, while other
 * processes may be adding and removing those. */
#pragma once

#include "maintain/reach/usage.h"

/* Set the first three members, and zero the rest. */
typedef struct cp_survey {
  cp_upkeep *upkeep;
  cp_candidates *candidates;
  /* Of the upkeep's own snapshots and changelogs, only the first and last are read. That is enough
   * when the candidates come from older ones. */
  bool reads_only_ends;

  cp_usage *usage;
  cp_interner marked; /* The roots so far, each with its file's size and time. */
} cp_survey;

/* Counts roots that no folder lists yet. */
CP_STATUS cp_survey_add(cp_survey *survey, cp_root *roots, size_t count, cpaimon_error *error);
/* Counts every root but those whose locations are in `departing`, which may be NULL. A later call
 * reads only the new ones. Fails if any is unreadable. */
CP_STATUS cp_survey_run(cp_survey *survey, const cp_interner *departing, cpaimon_error *error);
void cp_survey_destroy(cp_survey *survey);
