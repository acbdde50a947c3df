#include "support/random_vector.h"

#include <math.h>

#include "support/check.h"

static int64_t random_integer(uint64_t *seed) {
  int64_t near_zero = (int64_t)test_random_below(seed, 20) - 10;
  return test_random_below(seed, 8) == 0 ? (int64_t)test_random(seed) : near_zero;
}

/* Long shared prefixes, zero bytes, and strings that are prefixes of others. */
static cp_bytes random_string(uint64_t *seed, const cp_type *type, uint8_t buffer[400]) {
  size_t shared = (const size_t[]){0, 0, 0, 7, 8, 40, 300}[test_random_below(seed, 7)];
  size_t size = shared + test_random_below(seed, 12);
  if (type->kind == CPAIMON_BINARY) {
    size = (size_t)type->length;
    shared = size - 3;
  }
  memset(buffer, 'p', shared);
  for (size_t i = shared; i < size; i++) buffer[i] = (uint8_t)"\0a~"[test_random_below(seed, 3)];
  return cp_bytes_of(buffer, size);
}

static void append_row(uint64_t *seed, cp_vector *out) {
  const cp_type *type = out->type;
  uint8_t buffer[400];
  cp_value value = {.is_null = type->nullable && test_random_below(seed, 6) == 0};
  if (!value.is_null && cp_type_is_nested(type)) {
    size_t count = cp_type_layout(type) == CP_LAYOUT_LIST ? test_random_below(seed, 4) : 1;
    for (size_t i = 0; i < count * type->child_count; i++)
      append_row(seed, &out->children[i / count]);
    assert_ok(cp_vector_close_row(out, &test_error));
    return;
  }
  if (cp_type_layout(type) == CP_LAYOUT_BYTES) {
    value.bytes = random_string(seed, type, buffer);
  } else if (cp_type_is_float(type)) {
    const double awkward[] = {-0.0, 0.0, NAN, -NAN, INFINITY, -INFINITY, 1.5, -1.5, 1e-40};
    value.real = awkward[test_random_below(seed, CP_COUNT_OF(awkward))];
  } else if (type->kind == CPAIMON_DECIMAL) {
    value.decimal = (cp_int128)random_integer(seed) * random_integer(seed);
  } else {
    value.integer =
        type->kind == CPAIMON_BOOLEAN ? (int64_t)test_random_below(seed, 2) : random_integer(seed);
  }
  assert_ok(cp_vector_append_value(out, &value, 1, &test_error));
}

void test_random_vector(uint64_t *seed, const cp_type *type, size_t rows, cp_vector *out) {
  assert_ok(cp_vector_init(out, type, NULL, &test_error));
  for (size_t i = 0; i < rows; i++) append_row(seed, out);
}
