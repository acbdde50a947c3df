/* Which buckets can hold the rows that a filter matches. */
#pragma once

#include "expr/filter.h"
#include "table/bucket_hash.h"

enum { CP_MAX_BUCKET_KEYS = 1000, CP_MAX_BUCKET_KEY_FIELDS = 64 };

/* Describes how the table hashes rows to buckets. `out` borrows from `schema`. */
CP_STATUS cp_bucketing_create(cp_arena *arena, const cp_schema *schema, cp_bucketing *out,
                              cpaimon_error *error);

/* Whether the rows that equal a value all have one hash, or for a zero two. They do not where the
 * writer hashed more than a read shows: the bits of a NaN, the milliseconds of a TIMESTAMP(0), or
 * bytes that are not UTF-8. The value is not null. */
bool cp_has_known_hash(const cp_type *type, const cp_value *value, bool is_orc);

/* The hashes of every bucket key that can match. Lives in an arena. */
typedef struct cp_bucket_keys {
  cp_bucket_function function;
  size_t count;
  int64_t hashes[];
} cp_bucket_keys;

/* `*out` is NULL unless `filter` limits the key to CP_MAX_BUCKET_KEYS values or fewer. */
CP_STATUS cp_bucket_keys_create(cp_arena *arena, const cp_bucketing *bucketing,
                                const cp_filter *filter, const cp_bucket_keys **out,
                                cpaimon_error *error);

/* Bucket numbers, ascending and distinct. */
typedef struct cp_bucket_choice {
  const int32_t *items;
  size_t count;
} cp_bucket_choice;

/* Recent results of cp_bucket_keys_choose. Starts zeroed. One thread at a time. */
typedef struct cp_bucket_memo {
  struct cp_bucket_answer *answers;
} cp_bucket_memo;
void cp_bucket_memo_destroy(cp_bucket_memo *memo);

/* Lists the keys' buckets among `total_buckets`, which is positive. The list is valid until the
 * memo is next used. False when out of memory. */
bool cp_bucket_keys_choose(const cp_bucket_keys *keys, int32_t total_buckets, cp_bucket_memo *memo,
                           cp_bucket_choice *out);
bool cp_bucket_choice_overlaps(cp_bucket_choice choice, int64_t least, int64_t greatest);
