/* Which leaves a field is read from, and what each one's levels mean for the field's vectors. */
#ifndef CP_FORMAT_PARQUET_BINDING_H
#define CP_FORMAT_PARQUET_BINDING_H

#include "format/parquet/convert.h"

/* One vector on the way from a field to a leaf. */
typedef struct cp_pq_tier {
  uint32_t position; /* Among its parent's children; of the first, among the fields. */
  /* The levels of the nearest list around it. A slot is a row of this vector if it repeats no
   * deeper and is defined as far. */
  uint8_t list_repeats;
  uint8_t list_definition;
  uint8_t definition; /* A row that is defined as far is not null. */
  bool is_list;
} cp_pq_tier;

typedef struct cp_pq_binding {
  struct cp_pq_binding *next;
  const cp_pq_node *leaf;
  /* Without values, the leaf only tells which rows of a ROW with no fields are null. */
  bool has_values;
  cp_pq_conversion conversion;
  /* Those before `first_owned` are filled by an earlier leaf. */
  size_t first_owned;
  size_t tier_count;
  cp_pq_tier tiers[];
} cp_pq_binding;

/* Gives a list with a binding for each leaf of the fields, in `arena`. */
CP_STATUS cp_pq_bind(const cp_pq_node *root, const cp_field *fields, size_t field_count,
                     const cp_options *options, cp_arena *arena, cp_pq_binding **out,
                     cpaimon_error *error);

#endif
