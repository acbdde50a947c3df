/* Writing Roaring bitmaps and their unions, in the bytes that Java's library gives once it has
 * optimized for runs. A failed append is remembered by `out`, for the caller to check. */
#pragma once

#include "base/containers/roaring.h"
#include "base/text/text.h"

/* Appends the body of the union in its smallest form, and returns that form and the cardinality. A
 * zeroed container is empty. */
cp_roaring_container cp_roaring_container_unite(const cp_roaring_container *a,
                                                const cp_roaring_container *b, cp_buffer *out);

void cp_roaring_unite(cp_roaring a, cp_roaring b, cp_buffer *out);

/* Appends the bitmap of values that increase. */
void cp_roaring_write(const uint32_t *values, size_t count, cp_buffer *out);
/* Appends the bitmap of the set bits in `word_count` words, which hold at most 2^32 bits. */
void cp_roaring_write_bits(const uint64_t *words, size_t word_count, cp_buffer *out);
