#include "meta/global_index/key.h"

#include "meta/index/keys.h"

enum { MOST_COMPACT_DIGITS = 18, NANOS_PER_MICRO = 1000, NANOS_PER_MILLI = 1000000 };

bool cp_global_index_takes_type(const cp_type *type) { return cp_index_has_stored_keys(type); }

bool cp_global_index_takes_leaf(const cp_filter *leaf) {
  return leaf->op >= CP_FILTER_IS_NULL && leaf->op <= CP_FILTER_NOT_LIKE && leaf->depth == 1 &&
         cp_global_index_takes_type(cp_filter_type(leaf));
}

static bool is_in_nanoseconds(const cp_type *type) {
  return cp_type_is_timestamp(type) && type->precision > 6;
}

static bool read_integer(cp_cursor *cursor, size_t width, int64_t *out) {
  cp_bytes bytes;
  if (!cp_cursor_take(cursor, width, &bytes)) return false;
  *out = bytes.data[width - 1] >= 0x80 ? -1 : 0;
  memcpy(out, bytes.data, width);
  return true;
}

/* Milliseconds, and above precision 3 the nanoseconds within the last one. */
static bool read_timestamp(cp_cursor *cursor, const cp_type *type, int64_t *out) {
  int64_t millis;
  uint64_t nanos = 0;
  if (!read_integer(cursor, sizeof millis, &millis)) return false;
  if (type->precision <= 3) {
    *out = type->precision > 0 ? millis : millis / 1000 - (millis % 1000 < 0);
    return true;
  }
  if (!cp_cursor_varint(cursor, &nanos) || nanos >= NANOS_PER_MILLI) return false;
  cp_int128 ticks = (cp_int128)millis * 1000 + nanos / NANOS_PER_MICRO;
  if (is_in_nanoseconds(type)) ticks *= NANOS_PER_MICRO;
  *out = (int64_t)CP_MAX(CP_MIN(ticks, INT64_MAX), INT64_MIN);
  return true;
}

/* A string or wide decimal follows its size in a composite key, and else fills the key. */
static bool read_value(cp_cursor *cursor, const cp_type *type, bool is_sized, cp_value *out) {
  bool is_decimal = type->kind == CPAIMON_DECIMAL;
  out->is_null = false;
  if (cp_type_is_timestamp(type)) return read_timestamp(cursor, type, &out->integer);
  if (cp_type_is_string(type) || (is_decimal && type->precision > MOST_COMPACT_DIGITS)) {
    uint64_t size = cp_cursor_left(cursor);
    if (is_sized && !cp_cursor_varint(cursor, &size)) return false;
    if (!cp_cursor_take(cursor, size, &out->bytes)) return false;
    return !is_decimal || (size > 0 && cp_load_int128be(out->bytes, &out->decimal));
  }
  int64_t bits;
  size_t width = type->kind == CPAIMON_BOOLEAN ? 1 : CP_MIN(cp_type_width(type), sizeof bits);
  if (!read_integer(cursor, width, &bits)) return false;
  if (is_decimal) {
    out->decimal = bits;
  } else if (type->kind == CPAIMON_FLOAT) {
    float single;
    memcpy(&single, &bits, sizeof single);
    out->real = single;
  } else if (type->kind == CPAIMON_DOUBLE) {
    memcpy(&out->real, &bits, sizeof bits);
  } else {
    out->integer = bits;
  }
  return type->kind != CPAIMON_BOOLEAN || bits == 0 || bits == 1;
}

/* A composite key starts with a row kind's byte and a null bit for each column. */
bool cp_global_key_decode(const cp_key_query *query, cp_bytes bytes, cp_global_key *out) {
  cp_cursor cursor = cp_cursor_over(bytes);
  bool is_composite = query->column_count > 1;
  uint8_t nulls = 0;
  if (is_composite && (!cp_cursor_skip(&cursor, 1) || !cp_cursor_u8(&cursor, &nulls))) return false;
  for (size_t i = 0; i < query->column_count; i++) {
    const uint8_t *start = cursor.at;
    size_t left = cp_cursor_left(&cursor);
    out->values[i] = (cp_value){.is_null = true};
    bool is_null = (nulls >> i) & 1;
    if (!is_null && !read_value(&cursor, query->columns[i].type, is_composite, &out->values[i])) {
      return false;
    }
    out->stored[i] = cp_bytes_of(start, left - cp_cursor_left(&cursor));
  }
  return cp_cursor_left(&cursor) == 0;
}

bool cp_global_keys_ascend(const cp_key_query *query, const cp_global_key *a,
                           const cp_global_key *b) {
  if (a->values->is_null || b->values->is_null) return a->values->is_null;
  return cp_filter_compare_values(query->columns->type, a->values, b->values) <= 0;
}

typedef struct key_span {
  const cp_key_query *query;
  const cp_global_key *low;
  const cp_global_key *high;
  size_t bounded_columns; /* The leading columns whose values lie between the bounds'. */
} key_span;

static bool leaf_may_match(void *context, const cp_filter *leaf) {
  const key_span *span = context;
  const cp_key_query *query = span->query;
  size_t column = 0;
  while (column < span->bounded_columns && query->columns[column].id != leaf->path[0]->id) column++;
  if (column == span->bounded_columns || !cp_global_index_takes_leaf(leaf)) return true;

  cp_column_stats stats = {.rows = 1, .min.is_null = true, .max.is_null = true};
  if (span->low != NULL) stats.min = span->low->values[column];
  if (span->high != NULL) stats.max = span->high->values[column];
  /* Nulls sort first in a composite key. The other indexes keep them apart. */
  if (query->column_count > 1 && stats.min.is_null) stats.null_count = -1;
  if (span->high != NULL && stats.max.is_null) stats.null_count = stats.rows;
  if (!stats.max.is_null && is_in_nanoseconds(cp_filter_type(leaf))) {
    stats.max.integer = CP_MIN(stats.max.integer, INT64_MAX - 999) + 999;
  }
  return cp_filter_leaf_may_match(leaf, &stats);
}

bool cp_global_key_may_match(const cp_key_query *query, const cp_global_key *key) {
  key_span span = {query, key, key, query->column_count};
  return cp_filter_may_match(query->filter, leaf_may_match, &span);
}

/* A column is in order as long as those before it are constant. Writers disagree on where NaN
 * belongs, and only for a lone column can the file's first key tell. */
bool cp_global_keys_may_match(const cp_key_query *query, const cp_global_key *low,
                              const cp_global_key *high) {
  key_span span = {query, low, high, 0};
  for (size_t i = 0; i < query->column_count; i++) {
    if (query->column_count > 1 && cp_type_is_float(query->columns[i].type)) break;
    span.bounded_columns++;
    if (low == NULL || high == NULL || !cp_bytes_equal(low->stored[i], high->stored[i])) break;
  }
  return cp_filter_may_match(query->filter, leaf_may_match, &span);
}

bool cp_global_null_may_match(const cp_key_query *query) {
  cp_global_key key;
  for (size_t i = 0; i < query->column_count; i++) key.values[i] = (cp_value){.is_null = true};
  return cp_global_key_may_match(query, &key);
}
