/* The hash indexes of a table with dynamic buckets, as of its latest snapshot. */
#pragma once

#include "check/branch.h"

/* A zeroed one is empty. */
typedef struct cp_hash_set {
  uint32_t *slots; /* 0 is an empty slot. */
  size_t mask;
  bool has_zero;
} cp_hash_set;

/* Replaces what the set holds. `index` may be NULL. */
CP_STATUS cp_hash_set_load(cp_hash_set *set, const cp_branch_check *branch,
                           const cp_index_entry *index, cpaimon_error *error);
bool cp_hash_set_has(const cp_hash_set *set, uint32_t hash);
void cp_hash_set_destroy(cp_hash_set *set);

typedef struct cp_bucket_index {
  uint32_t partition;
  int32_t bucket;
  uint32_t file;
  const cp_index_entry *entry;
} cp_bucket_index;

typedef struct cp_bucket_indexes {
  bool is_expected;       /* Each key must be in its bucket's. */
  cp_bucket_index *items; /* By partition and bucket, in the branch's arena. */
  size_t count;
} cp_bucket_indexes;

/* Lists them, and checks that no hash is in two buckets of a partition. */
CP_STATUS cp_check_hash_indexes(cp_branch_check *branch, cp_bucket_indexes *out,
                                cpaimon_error *error);
/* NULL if the level's bucket has none. */
const cp_bucket_index *cp_bucket_indexes_find(const cp_bucket_indexes *indexes,
                                              const cp_checked_level *level);
