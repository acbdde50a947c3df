/* Telling which rows match, and changing them. Threads may share the job here. */
#pragma once

#include "write/modify/job.h"

/* A read of every row, as batches of `row`. */
cp_read_spec cp_read_all_spec(const cp_modification *job, const cp_type *row);
/* A read for cp_visit_matches. Its batches have the columns of `wanted`, and perhaps all of `row`.
 */
cp_read_spec cp_read_matches_spec(const cp_modification *job, const cp_type *row,
                                  const cp_type *wanted);

/* As cp_visit_batches, for the rows that match. */
CP_STATUS cp_visit_matches(const cp_modification *job, cp_batches *batches, cp_batch_visitor visit,
                           void *context, cpaimon_error *error);

/* Deletes or updates the batch's matching rows, and counts them. Updated rows that move are taken
 * out, into the zeroed `moved`, which the caller destroys even on failure. */
CP_STATUS cp_modify_batch(const cp_modification *job, cp_vector *batch, cp_vector *moved,
                          size_t *matched, cpaimon_error *error);
