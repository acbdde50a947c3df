/* The value of an update, in each syntax and for a column of each type. */
#include "fuzz.h"
#include "support/columns.h"
#include "write/modify/assignments.h"

static const char ROW_TYPE[] =
    "ROW<0 ok BOOLEAN, 1 n INT, 2 d DOUBLE, 3 v DECIMAL(5, 2), 4 day DATE, 5 ts TIMESTAMP(0), "
    "6 s STRING, 7 k CHAR(5), 8 b BINARY(3), 9 r ROW<10 x INT>, 11 m MAP<STRING, STRING>>";

static void try_assignment(const cp_type *row, cpaimon_assignment given) {
  cp_assignments parsed = {0};
  cp_vector batch;
  FUZZ_REQUIRE(cp_vector_init(&batch, row, NULL, NULL) == CPAIMON_OK);
  FUZZ_REQUIRE(cp_vector_append_nulls(&batch, 2, NULL) == CPAIMON_OK);
  if (cp_assignments_parse(&given, 1, row, row, &parsed, &(cpaimon_error){0}) == CPAIMON_OK) {
    size_t at = (size_t)cp_type_find_name(row, given.column);
    FUZZ_REQUIRE(cp_assignments_apply(&parsed, &batch, &(uint64_t){2}, NULL) == CPAIMON_OK);
    FUZZ_REQUIRE(cp_vector_is_null(&batch.children[at], 0));
    FUZZ_REQUIRE(cp_vector_compare(&batch.children[at], 1, &parsed.values.children[at], 0) == 0);
  }
  cp_assignments_destroy(&parsed);
  cp_vector_destroy(&batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cp_arena arena = {0};
  const char *text = cp_arena_copy(&arena, cp_bytes_of(data, size));
  const cp_type *row = test_type(&arena, ROW_TYPE);
  for (size_t i = 0; i < row->child_count; i++) {
    for (cpaimon_value_syntax syntax = CPAIMON_VALUE_TEXT; syntax <= CPAIMON_VALUE_JSON; syntax++)
      try_assignment(row, (cpaimon_assignment){row->children[i].name, text, syntax});
  }
  cp_arena_destroy(&arena);
  return 0;
}
