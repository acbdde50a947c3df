/* The engines that pick one of a key's records whole: deduplicate and first-row. */
#ifndef CP_MERGE_PICKING_H
#define CP_MERGE_PICKING_H

#include "base/status.h"
#include "merge/groups.h"

typedef struct cp_picking {
  bool takes_first;
  bool ignores_retractions; /* Unless one is its key's only record. */
  bool keeps_retractions;   /* A key whose pick is a retraction still yields a row. */
} cp_picking;

/* Whether a key's older records have no say. */
static inline bool cp_picks_only_newest(cp_picking rule) {
  return !rule.takes_first && !rule.ignores_retractions;
}

/* Writes the picked records in key order. `picks` has room for one a group. */
CP_STATUS cp_pick_records(cp_picking rule, const cp_groups *groups, uint32_t *picks, size_t *count,
                          cpaimon_error *error);

#endif
