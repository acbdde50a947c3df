#include "column/string_forms.h"

#include <stdlib.h>

#include "base/interner.h"

/* A short string lies in its view. A longer one leaves its first four bytes there. */
enum { VIEW_BYTES = 16, MOST_INLINE_BYTES = 12 };

cp_string_form cp_string_form_of(const cp_type *type, cp_string_form form) {
  bool is_bytes = cp_type_is_string(type) || cp_type_is_binary(type);
  bool is_container = cp_type_is_nested(type) && type->kind != CPAIMON_VARIANT;
  return is_bytes || is_container ? form : CP_STRINGS_PLAIN;
}

/* Without a branch, since short and long strings often alternate. It reads into a block's slack. */
static void write_views(const cp_vector *strings, uint64_t *views) {
  const uint8_t *bytes = strings->values;
  for (size_t row = 0; row < strings->length; row++) {
    uint64_t start = (uint64_t)strings->offsets[row];
    uint64_t size = (uint64_t)strings->offsets[row + 1] - start;
    uint64_t prefix = cp_load_u32le(bytes + start) & cp_low_bits(8 * CP_MIN(size, 4U));
    uint64_t rest = cp_load_u64le(bytes + start + 4) & cp_low_bits(8 * (size - CP_MIN(size, 4U)));
    views[2 * row] = size | prefix << 32;
    views[2 * row + 1] = size <= MOST_INLINE_BYTES ? rest : start << 32;
  }
}

static CP_STATUS write_indices(const cp_vector *strings, cp_interner *distinct, int32_t *indices,
                               cpaimon_error *error) {
  for (size_t row = 0; row < strings->length; row++) {
    size_t number = 0;
    if (!cp_vector_is_null(strings, row)) {
      CP_TRY(cp_interner_add(distinct, cp_vector_bytes(strings, row), &number, error));
    }
    indices[row] = (int32_t)number;
  }
  return CPAIMON_OK;
}

static CP_STATUS build_dictionary(cp_vector *strings, cpaimon_error *error) {
  if (strings->dictionary == NULL) strings->dictionary = calloc(1, sizeof *strings->dictionary);
  if (strings->dictionary == NULL) return cp_fail_no_memory(error);
  cp_vector_destroy(strings->dictionary);
  cpaimon_status status;
  cp_interner distinct = {0};
  CP_TRY_OR(done, cp_vector_init(strings->dictionary, strings->type, strings->memory, error));
  CP_TRY_OR(done, write_indices(strings, &distinct, strings->codes, error));
  for (size_t i = 0; i < distinct.count; i++) {
    cp_value entry = {.bytes = distinct.items[i]};
    CP_TRY_OR(done, cp_vector_append_value(strings->dictionary, &entry, 1, error));
  }

done:
  cp_interner_destroy(&distinct);
  return status;
}

cpaimon_status cp_vector_encode(cp_vector *column, cp_string_form form, cpaimon_error *error) {
  if (cp_string_form_of(column->type, form) == CP_STRINGS_PLAIN) return CPAIMON_OK;
  for (size_t i = 0; i < column->type->child_count; i++) {
    CP_TRY(cp_vector_encode(&column->children[i], form, error));
  }
  bool is_encoded = column->codes != NULL && column->coded_rows == column->length;
  if (is_encoded || cp_type_is_nested(column->type)) return CPAIMON_OK;
  size_t width = form == CP_STRINGS_VIEWS ? VIEW_BYTES : sizeof(int32_t);
  CP_TRY(cp_reserve(column->memory, &column->codes, 0, column->length * width, error));
  if (form == CP_STRINGS_VIEWS) {
    write_views(column, column->codes);
  } else {
    CP_TRY(build_dictionary(column, error));
  }
  column->coded_rows = column->length;
  return CPAIMON_OK;
}
