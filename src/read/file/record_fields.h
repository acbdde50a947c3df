/* The sequence number and row kind that a primary-key table stores with each record. */
#pragma once

#include "column/vector/vector.h"
#include "merge/groups.h"

const cp_field *cp_sequence_number_field(void);
const cp_field *cp_value_kind_field(void);

/* "+I", "-U", "+U" or "-D". */
cp_bytes cp_row_kind_name(cp_row_kind kind);
/* These two append each kind, as it is stored or by its name. If `kinds` is NULL, all are
 * CP_INSERT. */
CP_STATUS cp_append_kinds(cp_vector *out, const uint8_t *kinds, size_t count, cpaimon_error *error);
CP_STATUS cp_append_kind_names(cp_vector *names, const uint8_t *kinds, size_t count,
                               cpaimon_error *error);
