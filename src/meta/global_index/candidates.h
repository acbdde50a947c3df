/* The rows of a data file that global indexes left for a plan's filter.
 *
 * A split may be read with another filter than it was planned with, or with none. So candidates
 * name their filter: they are its 8-byte digest, and then a Roaring bitmap of positions in the
 * file. */
#pragma once

#include "base/containers/roaring.h"
#include "expr/filter.h"

/* Equal for filters to which indexes give the same answer. Every release must compute it alike. */
uint64_t cp_candidates_digest(const cp_filter *filter);

/* Bits past `rows` must be clear. */
void cp_candidates_write(uint64_t digest, const uint64_t *bits, size_t rows, cp_buffer *out);
/* False if there are none, they are for another filter, or they do not fit the file. */
bool cp_candidates_open(cp_bytes candidates, uint64_t digest, int64_t rows, cp_roaring *out);

/* In a serialized split they pose as an embedded file index, of a kind that earlier releases pass
 * over. Unwrapping gives false for any other index. */
void cp_candidates_wrap(cp_bytes candidates, cp_buffer *out);
bool cp_candidates_unwrap(cp_bytes index, cp_bytes *out);
