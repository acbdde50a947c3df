/* The input is a byte that gives the metadata's size, the metadata, and the value. */
#include <jansson.h>

#include "column/variant/variant_identity.h"
#include "column/variant/variant_json.h"
#include "fuzz/fuzz.h"

/* Jansson's limits are narrower than JSON's. */
static bool is_json(const cp_buffer *text) {
  json_error_t error;
  json_t *json = json_loadb(text->data, text->size,
                            JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
  bool is_parsed = json != NULL;
  json_decref(json);
  return is_parsed || json_error_code(&error) == json_error_null_byte_in_key;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cp_cursor input = cp_cursor_over(cp_bytes_of(data, size));
  uint8_t metadata_size;
  cp_bytes metadata;
  if (!cp_cursor_u8(&input, &metadata_size) || !cp_cursor_take(&input, metadata_size, &metadata))
    return 0;
  cp_buffer text = {0};
  cp_bytes value = cp_bytes_of(input.at, cp_cursor_left(&input));
  bool is_printable = cp_variant_to_json(metadata, value, &text, NULL) == CPAIMON_OK;
  FUZZ_REQUIRE(!is_printable || is_json(&text));
  FUZZ_REQUIRE(cp_variant_encode_identity(metadata, value, &text) || !is_printable);
  cp_buffer_destroy(&text);
  return 0;
}
