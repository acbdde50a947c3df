/* Rows packed so that any one can be unpacked by itself, in a fraction of a microsecond. They take
 * about as much room as in a compressed file. The form is stored in the disk cache.
 *
 * The head has a coding for each node of the type, parents first; then where each page of rows
 * begins; then the codings' tables. A page is its rows, each after its size in bytes. A row is a
 * stream of bits, which has for each value: whether it is null, unless none is; a number, less the
 * least of its column; and for a list its elements, or for a string its symbols. The number is the
 * value itself, a length, or a position in the column's dictionary. */
#pragma once

#include "column/vector/vector.h"

enum { CP_ROWS_PER_PAGE = 8 };

typedef struct cp_row_coding {
  uint64_t least;
  uint32_t table; /* Its offset in the head: a dictionary's offsets and text, or an alphabet. */
  uint32_t dictionary_count; /* 0 without one. */
  uint8_t has_nulls;
  uint8_t bits;
  uint8_t symbol_bits; /* With 8 there is no alphabet, and strings start at a whole byte. */
  uint8_t is_wide;     /* A decimal whose upper half follows, in 64 bits. */
  uint32_t unused;
} cp_row_coding;

typedef struct cp_rows_header {
  uint32_t rows;
  uint32_t coding_count;
} cp_rows_header;

/* The number of nodes under a type, with its own. */
size_t cp_type_node_count(const cp_type *type);

/* Appends the head and then the pages of a batch. `*head_end` is the size of `out` between them. */
CP_STATUS cp_rows_pack(const cp_vector *batch, cp_buffer *out, size_t *head_end,
                       cpaimon_error *error);

/* These two check all that they read, and return CPAIMON_CORRUPT for what cp_rows_pack cannot make.
 */

/* Where the row's page lies, counted from the head's end. */
CP_STATUS cp_rows_locate(cp_bytes head, size_t row, size_t *offset, size_t *size,
                         cpaimon_error *error);
/* Appends the row to a batch of the type that was packed. */
CP_STATUS cp_rows_unpack(cp_bytes head, cp_bytes page, size_t row, cp_vector *batch,
                         cpaimon_error *error);
