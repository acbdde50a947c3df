/* LIKE and ILIKE patterns. Matching takes time at most in proportion to the text's length times the
 * pattern's. */
#pragma once

#include "base/memory/arena.h"

typedef enum cp_pattern_shape {
  CP_PATTERN_EXACT,  /* Just `prefix`. */
  CP_PATTERN_PREFIX, /* `prefix`, then anything. */
  CP_PATTERN_GENERAL
} cp_pattern_shape;

typedef struct cp_pattern {
  cp_pattern_shape shape;
  cp_bytes prefix;                       /* What every match starts with. */
  const struct cp_pattern_piece *pieces; /* The text before, between and after the runs of `%`. */
  size_t piece_count;
  bool ignores_case; /* Only if the pattern has letters. Its shape is then GENERAL. */
} cp_pattern;

/* `escape` may be NULL. Borrows nothing. */
CP_STATUS cp_pattern_compile(cp_arena *arena, cp_bytes text, const cp_bytes *escape,
                             bool ignores_case, cp_pattern *out, cpaimon_error *error);

bool cp_pattern_matches(const cp_pattern *pattern, cp_bytes text);
/* Equal only for patterns that match the same texts. */
uint64_t cp_pattern_digest(const cp_pattern *pattern);

static inline bool cp_pattern_has_prefix(const cp_pattern *pattern, cp_bytes text) {
  return text.size >= pattern->prefix.size &&
         cp_bytes_equal(cp_bytes_of(text.data, pattern->prefix.size), pattern->prefix);
}
