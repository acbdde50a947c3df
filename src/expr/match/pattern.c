/* The first piece must match at the start and the last at the end. Each of the others takes its
 * earliest place, which leaves the most for the rest, so no choice is ever taken back. */
#include "expr/match/pattern.h"

#include "base/containers/interner.h"
#include "base/text/letter_case.h"
#include "column/text/characters.h"

/* Stands for `_` in a piece. It occurs in no UTF-8 text. */
enum { ANY_CHARACTER = 0xff };
#define NO_MATCH SIZE_MAX

typedef struct cp_pattern_piece {
  cp_bytes text;
  size_t plain; /* The bytes before its first ANY_CHARACTER. */
  size_t characters;
} piece;

static bool starts_at(cp_bytes text, size_t at, cp_bytes part) {
  return part.size <= text.size - at &&
         (part.size == 0 || memcmp(text.data + at, part.data, part.size) == 0);
}

static void add_byte(piece *to, uint8_t *slot, uint8_t byte) {
  *slot = byte;
  to->plain += to->plain == to->text.size && byte != ANY_CHARACTER;
  to->characters += !cp_continues_character(byte);
  to->text.size++;
}

static cp_pattern_shape shape_of(const piece *pieces, size_t count) {
  if (pieces[0].plain < pieces[0].text.size) return CP_PATTERN_GENERAL;
  if (count == 1) return CP_PATTERN_EXACT;
  return count == 2 && pieces[1].text.size == 0 ? CP_PATTERN_PREFIX : CP_PATTERN_GENERAL;
}

/* The size of the start of `text` that has no letters. */
static size_t letterless_size(cp_bytes text) {
  size_t size = 0;
  for (; size < text.size; size++) {
    char lower = cp_ascii_lower((char)text.data[size]);
    if (text.data[size] >= 0x80 || (lower >= 'a' && lower <= 'z')) break;
  }
  return size;
}

/* The size of the escape character at `at`, or 0. */
static size_t escape_size(cp_bytes text, size_t at, const cp_bytes *escape, bool ignores_case) {
  if (escape == NULL) return 0;
  if (!ignores_case) return starts_at(text, at, *escape) ? escape->size : 0;
  size_t size = cp_caseless_prefix(cp_bytes_of(text.data + at, text.size - at), *escape);
  return size == SIZE_MAX ? 0 : size;
}

cpaimon_status cp_pattern_compile(cp_arena *arena, cp_bytes text, const cp_bytes *escape,
                                  bool ignores_case, cp_pattern *out, cpaimon_error *error) {
  if (escape != NULL && (escape->size == 0 || cp_next_character(*escape, 0) != escape->size)) {
    return cp_fail(error, CPAIMON_INVALID, "ESCAPE takes one character");
  }
  size_t most = 1;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == ANY_CHARACTER) {
      return cp_fail(error, CPAIMON_INVALID, "the LIKE pattern is not UTF-8");
    }
    most += text.data[i] == '%';
  }
  piece *pieces = CP_TRY_ALLOC(CP_ARENA_NEW(arena, piece, most), error);
  uint8_t *slot = CP_TRY_ALLOC(CP_ARENA_NEW(arena, uint8_t, text.size), error);

  piece *last = pieces;
  last->text.data = slot;
  for (size_t at = 0; at < text.size; at++) {
    size_t escaped = escape_size(text, at, escape, ignores_case);
    if (escaped > 0) {
      at += escaped;
      if (at == text.size) {
        return cp_fail(error, CPAIMON_INVALID, "the LIKE pattern ends in its escape character");
      }
      add_byte(last, slot++, text.data[at]);
    } else if (text.data[at] != '%') {
      add_byte(last, slot++, text.data[at] == '_' ? ANY_CHARACTER : text.data[at]);
    } else if (last == pieces || last->text.size > 0) {
      (++last)->text.data = slot;
    }
  }
  size_t count = (size_t)(last - pieces) + 1;
  *out = (cp_pattern){shape_of(pieces, count), cp_bytes_of(pieces[0].text.data, pieces[0].plain),
                      pieces, count};
  if (ignores_case && letterless_size(text) < text.size) {
    out->ignores_case = true;
    out->shape = CP_PATTERN_GENERAL;
    out->prefix.size = letterless_size(out->prefix);
  }
  return CPAIMON_OK;
}

/* Each of these returns where the match ends, or NO_MATCH. */

static size_t match_at(const piece *wanted, cp_bytes text, size_t at) {
  if (!starts_at(text, at, cp_bytes_of(wanted->text.data, wanted->plain))) return NO_MATCH;
  at += wanted->plain;
  for (size_t i = wanted->plain; i < wanted->text.size; i++) {
    if (at == text.size) return NO_MATCH;
    if (wanted->text.data[i] == ANY_CHARACTER) {
      at = cp_next_character(text, at);
    } else if (wanted->text.data[i] != text.data[at++]) {
      return NO_MATCH;
    }
  }
  return at;
}

/* memmem sets up tables, which costs more than a short text's whole search. */
static const uint8_t *search(const uint8_t *text, size_t size, const piece *wanted) {
  enum { SHORT_TEXT = 256 };
  if (size > SHORT_TEXT) return memmem(text, size, wanted->text.data, wanted->plain);
  return memchr(text, wanted->text.data[0], size);
}

static size_t match_from(const piece *wanted, cp_bytes text, size_t at) {
  for (; text.size - at >= wanted->text.size; at = cp_next_character(text, at)) {
    if (wanted->plain > 0) {
      const uint8_t *found = search(text.data + at, text.size - at, wanted);
      if (found == NULL) break;
      at = (size_t)(found - text.data);
    }
    size_t end = match_at(wanted, text, at);
    if (end != NO_MATCH) return end;
  }
  return NO_MATCH;
}

/* Where the piece must start to end with the text. */
static size_t last_start(const piece *wanted, cp_bytes text, size_t earliest) {
  size_t at = text.size;
  for (size_t left = wanted->characters; left > 0 && at > earliest;) {
    left -= !cp_continues_character(text.data[--at]);
  }
  return at;
}

static size_t match_last(const piece *wanted, cp_bytes text, size_t earliest) {
  if (text.size - earliest < wanted->text.size) return NO_MATCH;
  if (wanted->plain == wanted->text.size) return match_at(wanted, text, text.size - wanted->plain);
  return match_at(wanted, text, last_start(wanted, text, earliest));
}

/* A letter's two cases may differ in size, so these go a character at a time. */

static size_t match_caseless_at(const piece *wanted, cp_bytes text, size_t at) {
  for (size_t i = 0; i < wanted->text.size;) {
    if (at == text.size) return NO_MATCH;
    if (wanted->text.data[i] == ANY_CHARACTER) {
      at = cp_next_character(text, at);
      i++;
    } else if (cp_take_lowered(wanted->text, &i) != cp_take_lowered(text, &at)) {
      return NO_MATCH;
    }
  }
  return at;
}

static size_t match_caseless_from(const piece *wanted, cp_bytes text, size_t at) {
  uint32_t first = cp_take_lowered(wanted->text, &(size_t){0});
  while (at < text.size) {
    size_t start = at;
    if (cp_take_lowered(text, &at) != first && wanted->plain > 0) continue;
    size_t end = match_caseless_at(wanted, text, start);
    if (end != NO_MATCH) return end;
  }
  return NO_MATCH;
}

static bool matches_caseless(const cp_pattern *pattern, cp_bytes text) {
  const piece *last = &pattern->pieces[pattern->piece_count - 1];
  size_t at = match_caseless_at(pattern->pieces, text, 0);
  for (const piece *next = pattern->pieces + 1; next <= last && at != NO_MATCH; next++) {
    at = next < last ? match_caseless_from(next, text, at)
                     : match_caseless_at(next, text, last_start(next, text, at));
  }
  return at == text.size;
}

bool cp_pattern_matches(const cp_pattern *pattern, cp_bytes text) {
  if (pattern->ignores_case) return matches_caseless(pattern, text);
  size_t last = pattern->piece_count - 1;
  size_t at = match_at(&pattern->pieces[0], text, 0);
  for (size_t i = 1; i <= last && at != NO_MATCH; i++) {
    at = (i < last ? match_from : match_last)(&pattern->pieces[i], text, at);
  }
  return at == text.size;
}

uint64_t cp_pattern_digest(const cp_pattern *pattern) {
  uint64_t digest = pattern->ignores_case;
  for (size_t i = 0; i < pattern->piece_count; i++) {
    const uint64_t pair[] = {digest, cp_hash_bytes(pattern->pieces[i].text)};
    digest = cp_hash_bytes(cp_bytes_of(pair, sizeof pair));
  }
  return digest;
}
