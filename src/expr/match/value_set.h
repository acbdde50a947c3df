/* A hash set of the values of an IN list. */
#pragma once

#include "column/vector/vector.h"

typedef struct cp_value_set {
  /* Open addressing, with 0 for a free slot. A value of up to 64 bits is its own key. A longer
   * value's key is its hash, and `members` then has the value to compare with. */
  const uint64_t *keys;
  const cp_value *const *members;
  int slot_bits;
  bool has_zero;
  /* Only in a numbered set: the number of each slot's value, and of the value whose key is 0. */
  const uint32_t *numbers;
  uint32_t number_of_zero;
} cp_value_set;

/* Whether a set is faster than comparing with each of so many values. */
bool cp_value_set_is_faster(const cp_type *type, size_t count);

/* Borrows the values, which are distinct. */
CP_STATUS cp_value_set_build(cp_arena *arena, const cp_type *type, const cp_value *values,
                             size_t count, cp_value_set *out, cpaimon_error *error);

/* Tests the rows `first + i` for each bit i of `rows`. Returns the bits of those in the set. */
uint64_t cp_value_set_find(const cp_value_set *set, const cp_vector *column, size_t first,
                           uint64_t rows);

/* The numbers of a numbered set. Its values have those from CP_FIRST_LISTED on, in their order. */
enum { CP_UNLISTED, CP_NULL_NUMBER, CP_FIRST_LISTED };

CP_STATUS cp_value_set_build_numbered(cp_arena *arena, const cp_type *type, const cp_value *values,
                                      size_t count, cp_value_set *out, cpaimon_error *error);
/* Gives the number of each row. */
void cp_value_set_number(const cp_value_set *set, const cp_vector *column, uint32_t *out);

/* The hash of a tuple starts at 0, and takes a column at a time: from a value; from one value for
 * 64 tuples; or from the rows `first + i` for each bit i of `rows`, which returns `hashes`. */
uint64_t cp_hash_add_value(uint64_t hash, const cp_type *type, const cp_value *value);
void cp_hash_add_to_all(uint64_t hashes[64], const cp_type *type, const cp_value *value);
uint64_t *cp_hash_add_rows(uint64_t hashes[64], const cp_vector *column, size_t first,
                           uint64_t rows);
