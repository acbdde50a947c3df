/* A stable sort of any number of rows in bounded memory. What does not fit goes to a scratch file
 * in sorted runs, which are merged in the end. One thread at a time. */
#pragma once

#include "write/buffer/spill.h"

typedef struct cp_sorter cp_sorter;

/* All of it is borrowed. */
typedef struct cp_sorter_options {
  cp_runtime *runtime;
  int64_t most_spill_bytes;
  const cp_type *record;
  cp_field_positions keys; /* In `record`. With none, rows are sorted by the codes given. */
  size_t bytes;
  cpaimon_monitor *monitor;
} cp_sorter_options;

CP_STATUS cp_sorter_open(const cp_sorter_options *options, cp_sorter **out, cpaimon_error *error);
/* Accepts NULL. */
void cp_sorter_close(cp_sorter *sorter);

/* Copies the rows, of which there is at least one. `codes` has a number for each, or is NULL if
 * there are keys. */
CP_STATUS cp_sorter_add(cp_sorter *sorter, const cp_vector *batch, const int64_t *codes,
                        cpaimon_error *error);
/* Gives all the rows in order, a window at a time. Their batches have more columns after those of
 * `record`. Only closing may follow. */
CP_STATUS cp_sorter_finish(cp_sorter *sorter, cp_window_visitor visit, void *context,
                           cpaimon_error *error);
