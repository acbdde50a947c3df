/* A value as bytes, for hashing whole rows. */
#pragma once

#include "base/containers/buffer.h"
#include "column/vector/vector.h"

/* Appends bytes that are equal for two values of one type just if cp_vector_compare finds the
 * values equal, except that a VARIANT counts by its value and not by its encoding. */
void cp_vector_encode_identity(const cp_vector *column, size_t row, cp_buffer *out);
