/* What a public cpaimon_literal holds. */
#pragma once

#include "column/convert/scalar.h"
#include "cpaimon/predicate.h"

/* A caller's value, before it has a column's type. */
typedef struct cp_given_value {
  enum { CP_GIVEN_NULL, CP_GIVEN_SCALAR, CP_GIVEN_TEXT, CP_GIVEN_BYTES } kind;
  cp_scalar scalar;
  cp_bytes bytes; /* Borrowed. */
} cp_given_value;

/* Returns NULL, or what is wrong with the literal, as the end of a sentence. */
const char *cp_literal_unpack(const cpaimon_literal *literal, cp_given_value *out);
