/* Paimon's BinaryRow, in which manifests hold partitions, keys and statistics. */
#ifndef CP_META_BINARY_ROW_H
#define CP_META_BINARY_ROW_H

#include "column/value.h"

/* Borrows its bytes. */
typedef struct cp_binary_row {
  cp_bytes bytes; /* From the header on. */
  size_t field_count;
} cp_binary_row;

/* Takes the serialized form, which begins with the field count. False if it is damaged. */
bool cp_binary_row_open(cp_bytes serialized, cp_binary_row *out);

/* Reads a field of a type without children. A timestamp is floored to its type's unit.
 * CPAIMON_CORRUPT if it is damaged; CPAIMON_BAD_VALUE if a timestamp does not fit that unit. */
CP_STATUS cp_binary_row_get(const cp_binary_row *row, size_t position, const cp_type *type,
                            cp_value *out, cpaimon_error *error);

/* Appends the row that Java would build of one value for each field of `row`, with no count. */
void cp_binary_row_write(const cp_type *row, const cp_value *values, cp_text *out);

#endif
