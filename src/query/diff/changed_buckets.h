/* The splits of a diff, by side and bucket. Private to query/diff/. */
#pragma once

#include "query/diff/comparer.h"
#include "query/diff/differences.h"

/* Safe to destroy when zeroed. It borrows the splits from their plans. */
typedef struct cp_changed_buckets {
  const cp_split **splits[CP_END_COUNT];
  cp_changed_bucket *items; /* In order of partition. None is empty on both sides. */
  size_t count;
} cp_changed_buckets;

/* The caller zeroes `out`, and destroys it even on failure. */
CP_STATUS cp_changed_buckets_list(const cp_differences_request *request, cp_changed_buckets *out,
                                  cpaimon_error *error);
void cp_changed_buckets_destroy(cp_changed_buckets *buckets);

static inline cp_bytes cp_changed_bucket_partition(const cp_changed_bucket *bucket) {
  int side = bucket->sides[CP_FROM].count > 0 ? CP_FROM : CP_TO;
  return cp_split_describe(bucket->sides[side].items[0]).partition;
}

/* Whether each key of the input can only be in the same bucket on both sides. */
CP_STATUS cp_keys_stay_in_buckets(const cp_comparer_input *input, bool *out, cpaimon_error *error);
