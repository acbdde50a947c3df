/* A lookup's packed rows. The input is a seed for rows of many types, and then changes to their
 * packed form: two bytes of position and one to put there. With no change they must come back. */
#include "column/arrow/export.h"
#include "fuzz/fuzz.h"
#include "lookup/row_coding.h"
#include "meta/schema/type_text.h"
#include "support/random_vector.h"

static const cp_type *leaf(cp_arena *arena, const char *text) {
  const cp_type *type;
  FUZZ_REQUIRE(cp_type_parse(arena, text, 0, &type, NULL) == CPAIMON_OK);
  return type;
}

static const cp_type *row_type(cp_arena *arena, uint64_t choice) {
  static const char *const texts[] = {
      "BOOLEAN", "TINYINT NOT NULL", "SMALLINT", "BIGINT",         "FLOAT",
      "DOUBLE",  "DECIMAL(38, 2)",   "STRING",   "BYTES NOT NULL", "TIMESTAMP(9)"};
  const cp_type *first = leaf(arena, texts[choice % CP_COUNT_OF(texts)]),
                *second = leaf(arena, texts[choice / 16 % CP_COUNT_OF(texts)]);
  const cp_field inner[] = {{4, "x", second}, {5, "y", cp_type_array(arena, first, true)}};
  const cp_field fields[] = {
      {0, "a", first},
      {1, "b", cp_type_map(arena, leaf(arena, "STRING NOT NULL"), second, true)},
      {2, "c", cp_type_row(arena, inner, 2, true)},
      {3, "d", second}};
  return cp_type_row(arena, fields, 4, false);
}

/* A copy of its own size, so that a sanitizer sees a read past its end. */
static cp_bytes copy_of(const char *data, size_t size) {
  void *copy = malloc(size + (size == 0));
  FUZZ_REQUIRE(copy != NULL);
  return cp_bytes_of(memcpy(copy, data, size), size);
}

static void unpack_all(const cp_vector *rows, cp_buffer *packed, size_t head_size, bool is_intact) {
  cp_bytes head = copy_of(packed->data, head_size);
  cp_vector out;
  FUZZ_REQUIRE(cp_vector_init(&out, rows->type, NULL, NULL) == CPAIMON_OK);
  cp_vector_limit_bytes(&out, 1 << 16);
  for (size_t row = 0; row < rows->length; row++) {
    size_t offset, size;
    bool is_read = cp_rows_locate(head, row, &offset, &size, NULL) == CPAIMON_OK &&
                   head_size + offset + size <= packed->size;
    cp_bytes page = copy_of(packed->data + (is_read ? head_size + offset : 0), is_read ? size : 0);
    cp_vector_clear(&out);
    is_read = is_read && cp_rows_unpack(head, page, row, &out, NULL) == CPAIMON_OK;
    bool is_same = is_read && out.length == 1 && cp_vector_compare(rows, row, &out, 0) == 0;
    FUZZ_REQUIRE(is_same || !is_intact);
    if (is_read) cp_ignore(cp_export_prepare(&out, NULL));
    free((void *)page.data);
  }
  cp_vector_destroy(&out);
  free((void *)head.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 3) return 0;
  uint64_t seed = data[2];
  cp_arena arena = {0};
  cp_vector rows;
  cp_buffer packed = {0};
  size_t head_size;
  test_random_vector(&seed, row_type(&arena, data[0]), data[1] % 40 + 1U, &rows);
  FUZZ_REQUIRE(cp_rows_pack(&rows, &packed, &head_size, NULL) == CPAIMON_OK);
  unpack_all(&rows, &packed, head_size, true);
  for (size_t at = 3; at + 3 <= size; at += 3)
    packed.data[cp_load_u16le(data + at) % packed.size] = (char)data[at + 2];
  unpack_all(&rows, &packed, head_size, false);
  cp_buffer_destroy(&packed);
  cp_vector_destroy(&rows);
  cp_arena_destroy(&arena);
  return 0;
}
