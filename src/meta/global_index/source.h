/* What a global index was built from, as `_SOURCE_META` in the index manifest gives it. Both
 * functions return false for bytes that they do not understand. */
#pragma once

#include "base/bytes.h"

/* Under data evolution: the snapshot, or 0 for an index of a release before Paimon 2.1. */
bool cp_index_source_snapshot(cp_bytes source, int64_t *out);

/* In a key table: the index's number for the first row of that data file, or -1 if it is not one of
 * the index's files. Those must have `index_rows` rows in all. */
bool cp_index_source_find_file(cp_bytes source, int64_t index_rows, cp_bytes name, int64_t rows,
                               int64_t *out);
