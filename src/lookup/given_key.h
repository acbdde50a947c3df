/* From the keys that callers give to values of the key's type. Nothing is rounded. */
#pragma once

#include "cpaimon/arrow_abi.h"
#include "expr/parse/builders.h"

/* Keys that borrow their bytes from the caller. A zeroed list is empty, and it can be refilled. */
typedef struct cp_key_list {
  cp_value *values; /* One key after another. */
  bool *fits;       /* For each key: false if no row can have it. */
  size_t count;
  size_t values_capacity;
  size_t fits_capacity;
} cp_key_list;

void cp_key_list_destroy(cp_key_list *keys);

/* `type` is the ROW of the key's columns. */
CP_STATUS cp_key_list_from_literals(cp_key_list *keys, const cp_type *type,
                                    const cpaimon_literal *values, size_t value_count,
                                    cpaimon_error *error);
CP_STATUS cp_key_list_from_arrow(cp_key_list *keys, const cp_type *type,
                                 const struct ArrowSchema *schema, const struct ArrowArray *array,
                                 cpaimon_error *error);

/* The steps of those two. The first leaves every key fitting, and its values unset. */
CP_STATUS cp_key_list_resize(cp_key_list *keys, const cp_type *type, size_t count,
                             cpaimon_error *error);
CP_STATUS cp_key_list_set(cp_key_list *keys, const cp_type *type, size_t key, size_t column,
                          const cp_given_value *given, cpaimon_error *error);
/* `noun` is what there are `count` of. */
CP_STATUS cp_fail_key_width(const cp_type *type, size_t count, const char *noun,
                            cpaimon_error *error);
