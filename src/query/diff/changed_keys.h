/* Narrowing the comparison of a bucket. Only a key that has a record in a changed file can differ,
 * so after a small upsert the large files need decoding for those keys alone. */
#pragma once

#include "query/diff/comparer.h"

/* Gives the scan's filter, narrowed to the changed keys of the bucket and perhaps some others, or
 * NULL where narrowing would not pay. It lives in `arena`. */
CP_STATUS cp_changed_keys_filter(const cp_comparer_input *input, const cp_changed_bucket *bucket,
                                 cp_arena *arena, const cp_filter **out, cpaimon_error *error);
