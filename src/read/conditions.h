/* A read's filter, divided into conditions that are tested one after another. Each reads only its
 * own columns, and only for the rows that met the earlier conditions. */
#pragma once

#include "read/read_spec.h"

/* Flags for a condition's scope: the columns that it uses, which say when it may be tested. */
enum {
  CP_ON_PARTITION = 1, /* Once for a split. */
  CP_ON_KEYS = 2,      /* Before merging too: all versions of a row agree. */
  CP_ON_VALUES = 4,    /* Only on merged rows. */
  CP_ON_KINDS = 8,     /* Added by the read, to leave out retractions. */
  /* A repeat of a condition that some values leave undecided. It comes last, and runs
   * cp_filter_check on the rows that met all the others. */
  CP_ON_RESULT = 16
};

typedef struct cp_condition {
  int scope;
  const cp_filter *filter;
  const cp_type *columns;              /* A ROW of the top-level fields that it needs, pruned. */
  const struct cp_tuple_table *tuples; /* NULL, or the same filter in a form that is faster. */
} cp_condition;

typedef struct cp_conditions {
  const cp_condition *items;
  size_t count;
} cp_conditions;

CP_STATUS cp_conditions_create(cp_arena *arena, const cp_read_spec *spec, cp_conditions *out,
                               cpaimon_error *error);

bool cp_conditions_exist(cp_conditions conditions, int scopes);
/* The AND of the conditions in `scopes`. */
CP_STATUS cp_conditions_join(cp_conditions conditions, int scopes, cp_arena *arena,
                             const cp_filter **out, cpaimon_error *error);
