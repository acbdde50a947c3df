/* Deletion vectors, 32 and 64 bit. */
#pragma once

#include "io/source.h"
#include "meta/data_file.h"

/* The range of the index file that decoding needs. It may reach past the file's end, since the
 * 32-bit and 64-bit forms count their length differently, so the caller clips it. */
cp_byte_range cp_deletion_vector_range(const cp_deletion_file *deletions);

/* Clears the bit of each deleted row in `live`, which has `rows` bits. Checks the size, the
 * checksum, the cardinality, and that every position is a row. */
CP_STATUS cp_deletion_vector_apply(const cp_deletion_file *deletions, cp_bytes bytes,
                                   uint64_t *live, int64_t rows, cpaimon_error *error);

/* Cuts `bytes`, as read for decoding, to the vector alone. Checks its size and checksum. */
CP_STATUS cp_deletion_vector_trim(const cp_deletion_file *deletions, cp_bytes *bytes,
                                  cpaimon_error *error);

/* An index file starts with this byte. */
enum { CP_DELETION_INDEX_VERSION = 1 };

/* Appends the vector of the set bits among `rows`, and gives the length that an index manifest
 * states for it. The later bits of the last word must be clear. */
CP_STATUS cp_deletion_vector_write(const uint64_t *deleted, int64_t rows, bool is_wide,
                                   cp_buffer *out, int64_t *length, cpaimon_error *error);
