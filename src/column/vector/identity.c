#include "column/vector/identity.h"

#include "column/variant/variant_identity.h"

void cp_vector_encode_identity(const cp_vector *column, size_t row, cp_buffer *out) {
  bool is_null = cp_vector_is_null(column, row);
  cp_buffer_add_char(out, is_null ? 'n' : 'v');
  if (is_null) return;
  const cp_type *type = column->type;
  if (type->kind == CPAIMON_VARIANT &&
      cp_variant_encode_identity(cp_vector_value(&column->children[0], row).bytes,
                                 cp_vector_value(&column->children[1], row).bytes, out)) {
    return;
  }
  cp_layout layout = cp_type_layout(type);
  size_t first = row, count = 1;
  if (layout == CP_LAYOUT_LIST || layout == CP_LAYOUT_BYTES) {
    first = (size_t)column->offsets[row];
    count = (size_t)column->offsets[row + 1] - first;
    cp_buffer_append(out, &count, sizeof count);
  }
  if (layout == CP_LAYOUT_BITS) {
    cp_buffer_add_char(out, cp_bit(column->values, row) ? 't' : 'f');
  } else if (layout == CP_LAYOUT_LIST || layout == CP_LAYOUT_STRUCT) {
    for (size_t at = first; at < first + count; at++) {
      for (size_t i = 0; i < type->child_count; i++)
        cp_vector_encode_identity(&column->children[i], at, out);
    }
  } else if (cp_type_is_float(type)) { /* All NaNs are one value. */
    int64_t order = cp_double_order(cp_vector_value(column, row).real);
    cp_buffer_append(out, &order, sizeof order);
  } else if (count > 0) {
    size_t width = layout == CP_LAYOUT_BYTES ? 1 : cp_type_width(type);
    cp_buffer_append(out, (const uint8_t *)column->values + first * width, count * width);
  }
}
