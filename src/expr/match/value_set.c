#include "expr/match/value_set.h"

static const uint64_t MULTIPLIER = UINT64_C(0x9e3779b97f4a7c15);

static bool is_wide(const cp_type *type) {
  return type->kind == CPAIMON_DECIMAL || cp_type_layout(type) == CP_LAYOUT_BYTES;
}

bool cp_value_set_is_faster(const cp_type *type, size_t count) {
  return count > (is_wide(type) ? 1 : 8);
}

static uint64_t mix(uint64_t word) {
  cp_uint128 product = (cp_uint128)word * MULTIPLIER;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t real_key(double value) { return value == 0 ? 0 : (uint64_t)cp_double_order(value); }

static uint64_t bytes_key(cp_bytes bytes) {
  const uint8_t *data = bytes.data;
  size_t size = bytes.size;
  uint64_t hash = size * MULTIPLIER;
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) hash = mix(hash ^ cp_load_u64le(data + at));
    hash ^= cp_load_u64le(data + size - 8);
  } else if (size >= 4) {
    hash ^= (uint64_t)cp_load_u32le(data) << 32 | cp_load_u32le(data + size - 4);
  } else if (size > 0) {
    hash ^= (uint64_t)data[0] << 16 | (uint64_t)data[size / 2] << 8 | data[size - 1];
  }
  return mix(hash) | 1;
}

static cp_bytes bytes_of(const cp_value *value, bool is_decimal) {
  return is_decimal ? cp_bytes_of(&value->decimal, sizeof value->decimal) : value->bytes;
}

static uint64_t value_key(const cp_type *type, const cp_value *value) {
  if (is_wide(type)) return bytes_key(bytes_of(value, type->kind == CPAIMON_DECIMAL));
  return cp_type_is_float(type) ? real_key(value->real) : (uint64_t)value->integer;
}

static size_t first_slot(const cp_value_set *set, uint64_t key) {
  return (size_t)(mix(key) * MULTIPLIER >> (64 - set->slot_bits));
}

static size_t next_slot(const cp_value_set *set, size_t slot) {
  return (slot + 1) & cp_low_bits((size_t)set->slot_bits);
}

cpaimon_status cp_value_set_build(cp_arena *arena, const cp_type *type, const cp_value *values,
                                  size_t count, cp_value_set *out, cpaimon_error *error) {
  /* A sparse table ends most searches at once, which pays while it still fits a cache. */
  size_t slots = count * (count <= 4096 ? 8 : 3);
  *out = (cp_value_set){.slot_bits = 64 - __builtin_clzll(slots)};
  slots = (size_t)1 << out->slot_bits;
  uint64_t *keys = CP_TRY_ALLOC(CP_ARENA_NEW(arena, uint64_t, slots), error);
  const cp_value **members =
      CP_TRY_ALLOC(CP_ARENA_NEW(arena, const cp_value *, is_wide(type) ? slots : 0), error);

  for (const cp_value *value = values; value < values + count; value++) {
    uint64_t key = value_key(type, value);
    out->has_zero |= key == 0;
    size_t slot = first_slot(out, key);
    while (keys[slot] != 0) slot = next_slot(out, slot);
    keys[slot] = key;
    if (is_wide(type)) members[slot] = value;
  }
  out->keys = keys;
  out->members = members;
  return CPAIMON_OK;
}

cpaimon_status cp_value_set_build_numbered(cp_arena *arena, const cp_type *type,
                                           const cp_value *values, size_t count, cp_value_set *out,
                                           cpaimon_error *error) {
  CP_TRY(cp_value_set_build(arena, type, values, count, out, error));
  uint32_t *numbers =
      CP_TRY_ALLOC(CP_ARENA_NEW(arena, uint32_t, (size_t)1 << out->slot_bits), error);
  for (size_t i = 0; i < count; i++) {
    uint64_t key = value_key(type, &values[i]);
    size_t slot = first_slot(out, key);
    /* Values with the same key lie in their order, so each takes the first slot left. */
    while (key != 0 && (out->keys[slot] != key || numbers[slot] != CP_UNLISTED)) {
      slot = next_slot(out, slot);
    }
    *(key != 0 ? &numbers[slot] : &out->number_of_zero) = (uint32_t)i + CP_FIRST_LISTED;
  }
  out->numbers = numbers;
  return CPAIMON_OK;
}

/* In these, `kind` is a constant at each call, so that each gets a loop of its own. */

CP_INLINE cp_bytes wide_row(const cp_vector *column, size_t row, cpaimon_kind kind) {
  if (kind != CPAIMON_DECIMAL) return cp_vector_bytes(column, row);
  return cp_bytes_of((const uint8_t *)column->values + row * sizeof(cp_int128), sizeof(cp_int128));
}

CP_INLINE uint64_t row_key(const cp_vector *column, size_t row, cpaimon_kind kind) {
  const void *values = column->values;
  switch (kind) {
    case CPAIMON_BOOLEAN: return cp_bit(values, row);
    case CPAIMON_TINYINT: return (uint64_t)((const int8_t *)values)[row];
    case CPAIMON_SMALLINT: return (uint64_t)((const int16_t *)values)[row];
    case CPAIMON_INT: return (uint64_t)((const int32_t *)values)[row];
    case CPAIMON_BIGINT: return ((const uint64_t *)values)[row];
    case CPAIMON_FLOAT: return real_key(((const float *)values)[row]);
    case CPAIMON_DOUBLE: return real_key(((const double *)values)[row]);
    default: return bytes_key(wide_row(column, row, kind));
  }
}

/* For a key other than 0. SIZE_MAX if the row's value is not in the set. */
CP_INLINE size_t find_slot(const cp_value_set *set, uint64_t key, const cp_vector *column,
                           size_t row, cpaimon_kind kind) {
  bool is_decimal = kind == CPAIMON_DECIMAL;
  for (size_t slot = first_slot(set, key); set->keys[slot] != 0; slot = next_slot(set, slot)) {
    if (set->keys[slot] != key) continue;
    if (!is_decimal && kind != CPAIMON_VARBINARY) return slot;
    if (cp_bytes_equal(bytes_of(set->members[slot], is_decimal), wide_row(column, row, kind))) {
      return slot;
    }
  }
  return SIZE_MAX;
}

/* Gives the rows' keys, and returns the bits of those that may be in the set. It has no branches,
 * so its cache misses overlap, and it settles most rows. */
CP_INLINE uint64_t screen(const cp_value_set *set, const cp_vector *column, size_t first,
                          uint64_t rows, uint64_t keys[64], cpaimon_kind kind) {
  uint64_t unsettled = 0;
  for (; rows != 0; rows &= rows - 1) {
    size_t bit = (size_t)__builtin_ctzll(rows);
    uint64_t key = keys[bit] = row_key(column, first + bit, kind);
    unsettled |= (uint64_t)((key == 0) | (set->keys[first_slot(set, key)] != 0)) << bit;
  }
  return unsettled;
}

CP_INLINE uint64_t find(const cp_value_set *set, const cp_vector *column, size_t first,
                        uint64_t rows, cpaimon_kind kind) {
  uint64_t keys[64], found = 0;
  for (rows = screen(set, column, first, rows, keys, kind); rows != 0; rows &= rows - 1) {
    size_t bit = (size_t)__builtin_ctzll(rows);
    bool is_found = keys[bit] == 0
                        ? set->has_zero
                        : find_slot(set, keys[bit], column, first + bit, kind) != SIZE_MAX;
    found |= (uint64_t)is_found << bit;
  }
  return found;
}

/* Leaves the numbers of unlisted rows as they are, and returns `out`. */
CP_INLINE uint32_t *number(const cp_value_set *set, const cp_vector *column, size_t first,
                           uint64_t rows, uint32_t *out, cpaimon_kind kind) {
  uint64_t keys[64];
  for (rows = screen(set, column, first, rows, keys, kind); rows != 0; rows &= rows - 1) {
    size_t bit = (size_t)__builtin_ctzll(rows);
    if (keys[bit] == 0) {
      out[bit] = set->number_of_zero;
      continue;
    }
    size_t slot = find_slot(set, keys[bit], column, first + bit, kind);
    if (slot != SIZE_MAX) out[bit] = set->numbers[slot];
  }
  return out;
}

/* Returns `function` of the arguments and then of the kind whose loop serves the column. */
#define FOR_KIND_OF(column, function, ...)                                                      \
  do {                                                                                          \
    if ((column)->type->kind == CPAIMON_BOOLEAN) return function(__VA_ARGS__, CPAIMON_BOOLEAN); \
    if ((column)->type->kind == CPAIMON_FLOAT) return function(__VA_ARGS__, CPAIMON_FLOAT);     \
    if ((column)->type->kind == CPAIMON_DOUBLE) return function(__VA_ARGS__, CPAIMON_DOUBLE);   \
    switch (cp_type_width((column)->type)) {                                                    \
      case 1: return function(__VA_ARGS__, CPAIMON_TINYINT);                                    \
      case 2: return function(__VA_ARGS__, CPAIMON_SMALLINT);                                   \
      case 4: return function(__VA_ARGS__, CPAIMON_INT);                                        \
      case 8: return function(__VA_ARGS__, CPAIMON_BIGINT);                                     \
      case 16: return function(__VA_ARGS__, CPAIMON_DECIMAL);                                   \
      default: return function(__VA_ARGS__, CPAIMON_VARBINARY);                                 \
    }                                                                                           \
  } while (0)

uint64_t cp_value_set_find(const cp_value_set *set, const cp_vector *column, size_t first,
                           uint64_t rows) {
  FOR_KIND_OF(column, find, set, column, first, rows);
}

static uint32_t *number_word(const cp_value_set *set, const cp_vector *column, size_t first,
                             uint64_t rows, uint32_t *out) {
  FOR_KIND_OF(column, number, set, column, first, rows, out);
}

void cp_value_set_number(const cp_value_set *set, const cp_vector *column, uint32_t *out) {
  const uint64_t *validity = cp_vector_validity(column);
  for (size_t i = 0; i < column->length; i++) out[i] = CP_UNLISTED;
  for (size_t first = 0; first < column->length; first += 64) {
    uint64_t rows = cp_low_bits(column->length - first);
    uint64_t nulls = validity != NULL ? rows & ~validity[first / 64] : 0;
    number_word(set, column, first, rows & ~nulls, out + first);
    for (; nulls != 0; nulls &= nulls - 1)
      out[first + (size_t)__builtin_ctzll(nulls)] = CP_NULL_NUMBER;
  }
}

static uint64_t add_key(uint64_t hash, uint64_t key) { return mix(hash ^ key) * MULTIPLIER; }

uint64_t cp_hash_add_value(uint64_t hash, const cp_type *type, const cp_value *value) {
  return add_key(hash, value_key(type, value));
}

void cp_hash_add_to_all(uint64_t hashes[64], const cp_type *type, const cp_value *value) {
  uint64_t key = value_key(type, value);
  for (size_t i = 0; i < 64; i++) hashes[i] = add_key(hashes[i], key);
}

CP_INLINE uint64_t *add_rows(uint64_t *hashes, const cp_vector *column, size_t first, uint64_t rows,
                             cpaimon_kind kind) {
  for (; rows != 0; rows &= rows - 1) {
    size_t bit = (size_t)__builtin_ctzll(rows);
    hashes[bit] = add_key(hashes[bit], row_key(column, first + bit, kind));
  }
  return hashes;
}

uint64_t *cp_hash_add_rows(uint64_t hashes[64], const cp_vector *column, size_t first,
                           uint64_t rows) {
  FOR_KIND_OF(column, add_rows, hashes, column, first, rows);
}
