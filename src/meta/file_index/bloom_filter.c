/* `bloom-filter`: the number of probes for a key, then the bits. It can only rule out a file. */
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "format/bloom.h"
#include "meta/file_index/keys.h"

/* Past this, asking would cost more than it could save. */
enum { MAX_CHAR_LENGTH = 256 };

static bool may_hold_bytes(const cp_bloom *filter, cp_bytes value) {
  return cp_bloom_may_hold_hash(filter, XXH64(value.data, value.size, 0));
}

static bool may_hold_padded(const cp_bloom *filter, cp_bytes value, int32_t length) {
  uint8_t padded[5 * MAX_CHAR_LENGTH];
  if (length > MAX_CHAR_LENGTH || value.size > 4 * MAX_CHAR_LENGTH) return true;
  memset(padded, ' ', sizeof padded);
  cp_copy(padded, value.data, value.size);
  for (int32_t spaces = 0; spaces <= length; spaces++) {
    if (may_hold_bytes(filter, cp_bytes_of(padded, value.size + (size_t)spaces))) return true;
  }
  return false;
}

static bool may_hold_real(const cp_bloom *filter, const cp_type *type, double value) {
  if (type->kind == CPAIMON_FLOAT) {
    float single = (float)value;
    return cp_bloom_may_hold_integer(filter,
                                     isnan(value) ? 0x7fc00000 : (int32_t)cp_load_u32le(&single));
  }
  return cp_bloom_may_hold_integer(
      filter, isnan(value) ? 0x7ff8000000000000 : (int64_t)cp_load_u64le(&value));
}

static bool may_hold(const cp_bloom *filter, const cp_type *type, const cp_value *value) {
  if (type->kind == CPAIMON_CHAR) return may_hold_padded(filter, value->bytes, type->length);
  if (cp_type_layout(type) == CP_LAYOUT_BYTES) return may_hold_bytes(filter, value->bytes);
  if (cp_type_is_float(type)) {
    return may_hold_real(filter, type, value->real) ||
           (value->real == 0 && may_hold_real(filter, type, -value->real));
  }
  cp_int128 last = cp_index_greatest_key(type, value->integer);
  for (cp_int128 key = cp_index_least_key(type, value->integer); key <= last; key++) {
    if (cp_bloom_may_hold_integer(filter, (int64_t)key)) return true;
  }
  return false;
}

static bool is_hashed(const cp_type *type) {
  return cp_type_is_string(type) || cp_type_is_binary(type) || cp_type_is_float(type) ||
         (cp_index_has_integer_keys(type) && type->kind != CPAIMON_DECIMAL);
}

cpaimon_status cp_bloom_filter_ask(cp_cursor index, const cp_index_query *query,
                                   cp_index_answer *answer, cpaimon_error *error) {
  if (query->leaf->op != CP_FILTER_IN || !is_hashed(query->type)) return CPAIMON_OK;
  cp_bloom filter;
  if (!cp_cursor_u32be(&index, &filter.probes) || cp_cursor_left(&index) == 0) {
    return cp_fail_damaged_index(error);
  }
  if (filter.probes > CP_BLOOM_MAX_PROBES) return CPAIMON_OK;
  filter.bits = cp_index_rest(&index);
  for (size_t i = 0; i < query->leaf->value_count; i++) {
    if (may_hold(&filter, query->type, &query->leaf->values[i])) return CPAIMON_OK;
  }
  answer->is_empty = true;
  return CPAIMON_OK;
}
