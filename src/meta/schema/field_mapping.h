/* Schema evolution: from the fields that a read wants to those that an older file has, by id. */
#pragma once

#include "column/vector/vector.h"
#include "expr/filter.h"

/* How one field is read from an older file. Immutable, in an arena; borrows both types. */
typedef struct cp_field_mapping {
  /* What to ask the file for: its own names and types, pruned to what is wanted. NULL if the file
   * has nothing of it, so that the column is null. */
  const cp_field *stored;
  /* NULL if `stored` already has the wanted layout and values, whatever its names. */
  const struct cp_conversion *conversion;
} cp_field_mapping;

/* `wanted` is a top-level field of the read schema, perhaps with fields of its ROWs left out, or
 * with a TIMESTAMP(0) as precision 3, to keep any milliseconds that it holds.
 * `declared` is that field whole. `stored_row` is the row type of the file's schema. Fails, naming
 * the column, if Java has no such cast. */
CP_STATUS cp_field_mapping_create(cp_arena *arena, const cp_field *wanted, const cp_field *declared,
                                  const cp_type *stored_row, cp_field_mapping *out,
                                  cpaimon_error *error);

/* False if a file has none of a ROW's fields, at any depth. Java then reads the ROW as null, and
 * with it any ARRAY or MAP directly around it. */
bool cp_type_is_stored_in(const cp_type *declared, const cp_type *written);

/* Appends to `to` the rows of `from`, which was read as `stored`. A failure names the column. */
CP_STATUS cp_field_mapping_convert(const cp_field_mapping *mapping, const cp_vector *from,
                                   cp_vector *to, cpaimon_error *error);

/* A filter for pruning by the statistics and indexes of a file of `stored_row`: its leaves have the
 * file's fields, and it lets through every row that `filter` would after conversion. */
CP_STATUS cp_filter_for_stored(cp_arena *arena, const cp_filter *filter, const cp_type *stored_row,
                               const cp_filter **out, cpaimon_error *error);

/* A TIMESTAMP(0) is stored with whatever milliseconds it was given, which Java shows and a cast
 * sees. This gives the type with TIMESTAMP(3) in its place, or NULL when out of memory. */
const cp_type *cp_type_with_milliseconds(cp_arena *arena, const cp_type *type);
