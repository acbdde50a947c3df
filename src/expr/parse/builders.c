/* The public functions that build a predicate. Catalogs build their row filters with them too. */
#include "expr/parse/builders.h"

#include <math.h>

#include "base/platform/clock.h"
#include "column/text/calendar.h"
#include "column/text/decimal.h"
#include "column/text/real.h"
#include "expr/parse/predicate.h"

typedef enum literal_kind {
  LITERAL_NULL,
  LITERAL_BOOLEAN,
  LITERAL_DECIMAL,
  LITERAL_DOUBLE,
  LITERAL_STRING,
  LITERAL_BINARY,
  LITERAL_DATE,
  LITERAL_TIME,
  LITERAL_TIMESTAMP
} literal_kind;

static cpaimon_literal of_words(literal_kind kind, uint64_t first, uint64_t second) {
  return (cpaimon_literal){.private_kind = (int32_t)kind, .private_words = {first, second}};
}

static cpaimon_literal of_bytes(literal_kind kind, const void *data, size_t size) {
  return (cpaimon_literal){(int32_t)kind, .private_words = {size}, .private_data = data};
}

cpaimon_literal cpaimon_literal_null(void) { return of_words(LITERAL_NULL, 0, 0); }

cpaimon_literal cpaimon_literal_boolean(bool value) { return of_words(LITERAL_BOOLEAN, value, 0); }

cpaimon_literal cpaimon_literal_integer(int64_t value) {
  return cpaimon_literal_decimal(value < 0 ? -1 : 0, (uint64_t)value, 0);
}

cpaimon_literal cpaimon_literal_double(double value) {
  return of_words(LITERAL_DOUBLE, cp_load_u64le(&value), 0);
}

cpaimon_literal cpaimon_literal_decimal(int64_t high, uint64_t low, int32_t scale) {
  return (cpaimon_literal){LITERAL_DECIMAL, scale, {low, (uint64_t)high}, NULL};
}

cpaimon_literal cpaimon_literal_string(const char *text, size_t size) {
  return of_bytes(LITERAL_STRING, text, size);
}

cpaimon_literal cpaimon_literal_binary(const void *bytes, size_t size) {
  return of_bytes(LITERAL_BINARY, bytes, size);
}

cpaimon_literal cpaimon_literal_date(int32_t days) {
  return of_words(LITERAL_DATE, (uint64_t)days, 0);
}

cpaimon_literal cpaimon_literal_time(int64_t nanos) {
  return of_words(LITERAL_TIME, (uint64_t)nanos, 0);
}

cpaimon_literal cpaimon_literal_timestamp(int64_t seconds, int64_t nanos) {
  /* Far beyond any timestamp that Paimon holds, but within the years that can be written. */
  const int64_t most = INT64_C(30000000000000000);
  cp_instant rest = cp_instant_from_ticks(nanos, CP_NANOS_PER_SECOND);
  seconds = CP_MAX(-most, CP_MIN(seconds, most));
  return of_words(LITERAL_TIMESTAMP, (uint64_t)(seconds + rest.seconds), (uint64_t)rest.nanos);
}

/* Each literal is spelled as a filter's text would have it, which loses nothing. */

typedef struct spelling {
  char text[CP_DECIMAL_TEXT_MAX + CP_CALENDAR_TEXT_MAX];
} spelling;

static size_t spell_decimal(cpaimon_literal value, char *out) {
  cp_int128 unscaled;
  memcpy(&unscaled, value.private_words, sizeof unscaled);
  if (value.private_scale >= 0) return cp_format_decimal(unscaled, value.private_scale, out);
  size_t size = cp_format_decimal(unscaled, 0, out);
  out[size++] = 'e';
  return size + cp_format_int64(-value.private_scale, out + size);
}

static size_t spell_double(double real, char *out) {
  if (fabs(real) < 1e38 && real == trunc(real)) return cp_format_decimal((cp_int128)real, 0, out);
  return cp_format_double(real, out);
}

static cp_literal spell(cpaimon_literal value, spelling *room) {
  int64_t first = (int64_t)value.private_words[0];
  int32_t nanos = (int32_t)value.private_words[1];
  cp_bytes bytes = cp_bytes_of(value.private_data, (size_t)first);
  char *text = room->text;
  size_t size;
  switch (value.private_kind) {
    case LITERAL_NULL: return (cp_literal){CP_LITERAL_NULL};
    case LITERAL_BOOLEAN: return cp_literal_boolean(first != 0);
    case LITERAL_STRING: return (cp_literal){CP_LITERAL_TEXT, bytes};
    case LITERAL_BINARY: return (cp_literal){CP_LITERAL_BINARY, bytes};
    case LITERAL_DECIMAL:
      return (cp_literal){CP_LITERAL_NUMBER, cp_bytes_of(text, spell_decimal(value, text))};
    case LITERAL_DOUBLE: {
      double real;
      memcpy(&real, &first, sizeof real);
      return (cp_literal){isfinite(real) ? CP_LITERAL_NUMBER : CP_LITERAL_TEXT,
                          cp_bytes_of(text, spell_double(real, text))};
    }
    case LITERAL_TIME:
      size = cp_format_time(cp_instant_from_ticks(first, CP_NANOS_PER_SECOND), 9, text);
      return (cp_literal){CP_LITERAL_TIME, cp_bytes_of(text, size)};
    case LITERAL_DATE:
      return (cp_literal){CP_LITERAL_TIMESTAMP, cp_bytes_of(text, cp_format_date(first, text))};
    default:
      size = cp_format_timestamp((cp_instant){first, nanos}, ' ', nanos == 0 ? 0 : 9, text);
      return (cp_literal){CP_LITERAL_TIMESTAMP, cp_bytes_of(text, size)};
  }
}

/* NULL if it is sound. */
static const char *fault_of(cpaimon_literal value) {
  uint64_t first = value.private_words[0];
  if (value.private_kind < LITERAL_NULL || value.private_kind > LITERAL_TIMESTAMP) {
    return "was not made by a cpaimon_literal function";
  }
  if (value.private_scale < -CP_MAX_DECIMAL_PRECISION ||
      value.private_scale > CP_MAX_DECIMAL_PRECISION) {
    return "has a scale outside -38 to 38";
  }
  if (value.private_kind == LITERAL_TIME && first / CP_NANOS_PER_SECOND >= CP_SECONDS_PER_DAY) {
    return "is a time outside the day";
  }
  bool has_data = value.private_kind == LITERAL_STRING || value.private_kind == LITERAL_BINARY;
  return has_data && value.private_data == NULL && first > 0 ? "has a size but no data" : NULL;
}

const char *cp_literal_unpack(const cpaimon_literal *literal, cp_given_value *out) {
  const uint64_t *words = literal->private_words;
  int64_t first = (int64_t)words[0];
  *out = (cp_given_value){CP_GIVEN_SCALAR};
  cp_scalar *scalar = &out->scalar;
  switch (literal->private_kind) {
    case LITERAL_BOOLEAN: *scalar = (cp_scalar){CP_SCALAR_BOOLEAN, 0, {first != 0}}; break;
    case LITERAL_DECIMAL:
      *scalar = (cp_scalar){CP_SCALAR_EXACT, literal->private_scale};
      memcpy(&scalar->unscaled, words, sizeof scalar->unscaled);
      break;
    case LITERAL_DOUBLE:
      scalar->kind = CP_SCALAR_DOUBLE;
      memcpy(&scalar->real, words, sizeof scalar->real);
      break;
    case LITERAL_STRING:
    case LITERAL_BINARY:
      out->kind = literal->private_kind == LITERAL_STRING ? CP_GIVEN_TEXT : CP_GIVEN_BYTES;
      out->bytes = cp_bytes_of(first != 0 ? literal->private_data : "", (size_t)first);
      break;
    case LITERAL_DATE:
      *scalar =
          (cp_scalar){CP_SCALAR_DATE, .instant = {(int64_t)(int32_t)first * CP_SECONDS_PER_DAY}};
      break;
    case LITERAL_TIME:
      *scalar =
          (cp_scalar){CP_SCALAR_TIME, .instant = cp_instant_from_ticks(first, CP_NANOS_PER_SECOND)};
      break;
    case LITERAL_TIMESTAMP:
      *scalar = (cp_scalar){CP_SCALAR_TIMESTAMP, .instant = {first, (int32_t)words[1]}};
      break;
    default: out->kind = CP_GIVEN_NULL;
  }
  return fault_of(*literal);
}

static cpaimon_predicate *missing(const char *what) {
  return cp_predicate_failure(CPAIMON_INVALID, "a predicate's %s is NULL", what);
}

/* A failure if the arguments of a condition are not sound, or else NULL. */
static cpaimon_predicate *refuse(const char *column, const cpaimon_literal *values, size_t count) {
  if (column == NULL) return missing("column");
  if (values == NULL && count > 0) return missing("list of values");
  for (size_t i = 0; i < count; i++) {
    const char *fault = fault_of(values[i]);
    if (fault == NULL) continue;
    return cp_predicate_failure(CPAIMON_INVALID, "a literal for column '%.200s' %s", column, fault);
  }
  return NULL;
}

static cp_column_name name_of(const char *column) {
  return (cp_column_name){cp_bytes_of(column, strlen(column) + 1), true};
}

static cpaimon_predicate *condition(cp_predicate_kind kind, const char *column,
                                    const cpaimon_literal *values, size_t count) {
  cpaimon_predicate *result = refuse(column, values, count);
  if (result != NULL) return result;
  result = cp_predicate_on(kind, name_of(column));
  for (size_t i = 0; i < count; i++) {
    spelling room;
    result = cp_predicate_with(result, spell(values[i], &room));
  }
  return result;
}

cpaimon_predicate *cpaimon_predicate_compare(const char *column, cpaimon_comparison comparison,
                                             cpaimon_literal value) {
  cpaimon_predicate *failure = refuse(column, &value, 1);
  if (failure != NULL) return failure;
  spelling room;
  return cp_predicate_compare(name_of(column), comparison, spell(value, &room));
}

cpaimon_predicate *cpaimon_predicate_is_null(const char *column) {
  return condition(CP_PREDICATE_IS_NULL, column, NULL, 0);
}

cpaimon_predicate *cpaimon_predicate_is_not_null(const char *column) {
  return cp_predicate_not(cpaimon_predicate_is_null(column));
}

cpaimon_predicate *cpaimon_predicate_in(const char *column, const cpaimon_literal *values,
                                        size_t count) {
  return condition(CP_PREDICATE_IN, column, values, count);
}

cpaimon_predicate *cpaimon_predicate_between(const char *column, cpaimon_literal low,
                                             cpaimon_literal high) {
  return cpaimon_predicate_and(cpaimon_predicate_compare(column, CPAIMON_GREATER_EQUAL, low),
                               cpaimon_predicate_compare(column, CPAIMON_LESS_EQUAL, high));
}

cpaimon_predicate *cpaimon_predicate_like(const char *column, const char *pattern,
                                          const char *escape) {
  if (pattern == NULL) return missing("pattern");
  cpaimon_literal texts[] = {cpaimon_literal_string(pattern, strlen(pattern)),
                             cpaimon_literal_string(escape, escape == NULL ? 0 : strlen(escape))};
  return condition(CP_PREDICATE_LIKE, column, texts, escape == NULL ? 1 : 2);
}

cpaimon_predicate *cpaimon_predicate_constant(bool value) { return cp_predicate_constant(value); }

cpaimon_predicate *cpaimon_predicate_parse(const char *text) {
  return text == NULL ? missing("text") : cp_predicate_parse(text, &(cp_clock){cp_now_millis()});
}

static cpaimon_predicate *given(cpaimon_predicate *operand) {
  return operand == NULL ? missing("operand") : operand;
}

cpaimon_predicate *cpaimon_predicate_and(cpaimon_predicate *left, cpaimon_predicate *right) {
  return cp_predicate_join(CP_PREDICATE_AND, given(left), given(right));
}

cpaimon_predicate *cpaimon_predicate_or(cpaimon_predicate *left, cpaimon_predicate *right) {
  return cp_predicate_join(CP_PREDICATE_OR, given(left), given(right));
}

cpaimon_predicate *cpaimon_predicate_not(cpaimon_predicate *operand) {
  return cp_predicate_not(given(operand));
}

cpaimon_status cpaimon_predicate_check(const cpaimon_predicate *predicate, cpaimon_error *error) {
  if (predicate == NULL) return cp_fail(error, CPAIMON_INVALID, "the predicate is NULL");
  return cp_predicate_check(predicate, error);
}

void cpaimon_predicate_release(cpaimon_predicate *predicate) { cp_predicate_destroy(predicate); }
