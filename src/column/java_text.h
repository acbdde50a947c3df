/* Values as Java prints them, which casts, partition directories and system tables must match. */
#ifndef CP_COLUMN_JAVA_TEXT_H
#define CP_COLUMN_JAVA_TEXT_H

#include "column/vector.h"

/* Paimon's cast of a value that is not null to STRING, in UTC. */
void cp_value_cast_text(const cp_type *type, const cp_value *value, cp_text *out);
/* The same for any row of a vector, nested ones too. */
void cp_vector_cast_text(const cp_vector *vector, size_t row, cp_text *out);

/* `toString` of Paimon's internal object: a DATE is a day number, and a timestamp has a `T`. */
void cp_value_internal_text(const cp_type *type, const cp_value *value, cp_text *out);

#endif
