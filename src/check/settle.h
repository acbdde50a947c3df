/* Tells faults from the traces of a table that changes during a pass. A finding stands only if an
 * earlier pass had it too, since a root that is read after a file was missed must not need it. */
#pragma once

#include "check/checker.h"

/* Starts zeroed. */
typedef struct cp_settling {
  cp_interner seen; /* The findings of earlier passes. */
  int passes;
  uint64_t last_losses; /* A digest of those that an expiry may explain. */
  int64_t start_millis;
  int64_t quiet_since_millis;
} cp_settling;

/* Takes a finished pass. If `*is_final`, the findings that do not stand have been dropped. Else it
 * has waited a little, and another pass is due. */
CP_STATUS cp_settle(cp_settling *settling, cp_checker *checker, bool *is_final,
                    cpaimon_error *error);
void cp_settling_destroy(cp_settling *settling);
