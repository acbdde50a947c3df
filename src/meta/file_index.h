/* Paimon's file indexes: bloom filter, bitmap, BSI and range bitmap. They only ever save work:
 * whatever one cannot answer exactly, it lets through. */
#ifndef CP_META_FILE_INDEX_H
#define CP_META_FILE_INDEX_H

#include "expr/filter.h"

/* `index` is the whole container, embedded or from its own file. `filter` is in the terms of the
 * file's schema. Sets `*may_match`. Unless `candidates` is NULL, also clears there the bits of rows
 * that cannot match; it has `rows` bits. */
CP_STATUS cp_file_index_evaluate(cp_bytes index, const cp_filter *filter, int64_t rows,
                                 uint64_t *candidates, bool *may_match, cpaimon_error *error);

#endif
