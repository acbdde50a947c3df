/* The new values of an update. */
#pragma once

#include "column/vector/vector.h"
#include "cpaimon/modify.h"
#include "meta/schema/schema.h"

/* Immutable once parsed; threads may share it. A zeroed one sets nothing. */
typedef struct cp_assignments {
  cp_vector values; /* A batch whose columns have one value each if they are set, and else none. */
  size_t count;
} cp_assignments;

/* The values must fit the table's `row`, and are held as `record`: the same columns as they are
 * stored, and perhaps more after them. The caller destroys `out`, even on failure. */
CP_STATUS cp_assignments_parse(const cpaimon_assignment *given, size_t count, const cp_type *row,
                               const cp_type *record, cp_assignments *out, cpaimon_error *error);
void cp_assignments_destroy(cp_assignments *assignments);

static inline bool cp_assignments_set(const cp_assignments *assignments, size_t column) {
  return assignments->count > 0 && assignments->values.children[column].length > 0;
}
/* The first of these columns that is set, or NULL. */
const cp_field *cp_assignments_find(const cp_assignments *assignments, cp_field_positions columns);

/* Changes the rows whose bit is set, or all if `rows` is NULL. */
CP_STATUS cp_assignments_apply(const cp_assignments *assignments, cp_vector *batch,
                               const uint64_t *rows, cpaimon_error *error);
