#include "read/file/record_fields.h"

#include "meta/schema/schema.h"

static const char kind_names[][3] = {"+I", "-U", "+U", "-D"};

const cp_field *cp_sequence_number_field(void) {
  static const cp_type type = {.kind = CPAIMON_BIGINT};
  static const cp_field field = {CP_SEQUENCE_NUMBER_ID, CP_SEQUENCE_NUMBER, &type};
  return &field;
}

const cp_field *cp_value_kind_field(void) {
  static const cp_type type = {.kind = CPAIMON_TINYINT};
  static const cp_field field = {CP_VALUE_KIND_ID, CP_VALUE_KIND, &type};
  return &field;
}

cp_bytes cp_row_kind_name(cp_row_kind kind) { return cp_bytes_of_text(kind_names[kind]); }

cpaimon_status cp_append_kinds(cp_vector *out, const uint8_t *kinds, size_t count,
                               cpaimon_error *error) {
  CP_TRY(cp_vector_append_value(out, &(cp_value){.integer = CP_INSERT}, count, error));
  if (kinds != NULL) cp_copy((uint8_t *)out->values + out->length - count, kinds, count);
  return CPAIMON_OK;
}

cpaimon_status cp_append_kind_names(cp_vector *names, const uint8_t *kinds, size_t count,
                                    cpaimon_error *error) {
  size_t first = names->length;
  cp_value insert = {.bytes = cp_row_kind_name(CP_INSERT)};
  CP_TRY(cp_vector_append_value(names, &insert, count, error));
  uint8_t *text = (uint8_t *)names->values + names->offsets[first];
  for (size_t i = 0; kinds != NULL && i < count; i++) memcpy(text + 2 * i, kind_names[kinds[i]], 2);
  return CPAIMON_OK;
}
