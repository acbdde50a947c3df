/* The keys of `cpaimon get`. The input is two bytes that choose the key's types, and then records.
 */
#include "fuzz/fuzz.h"
#include "key_text.h"
#include "lookup/given_key.h"

enum { MOST_COLUMNS = 2 };

static void take_key(char *text, const cp_type *type, cp_key_list *keys) {
  cpaimon_literal values[MOST_COLUMNS];
  cpaimon_error error;
  if (is_key_header(text, type) || parse_key(text, type, false, values, &error) != CPAIMON_OK)
    return;
  cpaimon_status status = cp_key_list_from_literals(keys, type, values, type->child_count, &error);
  FUZZ_REQUIRE(status == CPAIMON_OK ? keys->count == 1 : status == CPAIMON_INVALID);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < MOST_COLUMNS) return 0;
  const cp_field fields[] = {{0, "a", cp_type_of((cpaimon_kind)(data[0] % CPAIMON_ARRAY), true)},
                             {1, "b", cp_type_of((cpaimon_kind)(data[1] % CPAIMON_ARRAY), true)}};
  const cp_type type = {CPAIMON_ROW, .children = fields,
                        .child_count = data[1] < CPAIMON_ARRAY ? 2 : 1};
  char *text = strndup((const char *)data + MOST_COLUMNS, size - MOST_COLUMNS);
  FUZZ_REQUIRE(text != NULL);
  cp_key_list keys = {0};
  for (char *at = text, *end; (end = find_record_end(at, type.child_count)) != NULL; at = end + 1) {
    FUZZ_REQUIRE(*end == '\n');
    *end = '\0';
    take_key(at, &type, &keys);
  }
  cp_key_list_destroy(&keys);
  free(text);
  free_kept();
  return 0;
}
