/* Keys from a caller's Arrow array. A write's conversions would fail on a key that does not fit. */
#include "column/convert/arrow_type.h"
#include "column/convert/names.h"
#include "lookup/given_key.h"

static CP_STATUS fail_mismatch(cpaimon_error *error) {
  return cp_fail(error, CPAIMON_INVALID, "the keys' array does not match their schema");
}

static bool is_null_at(const struct ArrowArray *array, size_t at) {
  return array->null_count != 0 && array->buffers[0] != NULL &&
         !cp_arrow_bit(array->buffers[0], at);
}

static CP_STATUS check_column(const cp_arrow_type *type, const struct ArrowArray *array,
                              int64_t least_length, cpaimon_error *error) {
  bool is_encoded = type->kind == CP_ARROW_DICTIONARY;
  if (!is_encoded && (type->kind == CP_ARROW_UNSUPPORTED || type->kind > CP_ARROW_BINARY))
    return cp_fail(error, CPAIMON_INVALID, "a key cannot be of the Arrow type '%s'", type->format);
  if (array == NULL || array->offset < 0 || array->length < least_length ||
      array->n_buffers < cp_arrow_buffer_count(type) || is_encoded != (array->dictionary != NULL))
    return fail_mismatch(error);
  return is_encoded ? check_column(type->children, array->dictionary, 0, error) : CPAIMON_OK;
}

static CP_STATUS read_value(const cp_arrow_type *type, const struct ArrowArray *array, size_t row,
                            cp_given_value *out, cpaimon_error *error) {
  size_t at = (size_t)array->offset + row;
  if (type->kind == CP_ARROW_NULL || is_null_at(array, at)) return CPAIMON_OK;
  if (type->kind == CP_ARROW_DICTIONARY) {
    int64_t index = cp_arrow_integer(array->buffers[1], type->width, type->is_unsigned, at);
    if (index < 0 || index >= array->dictionary->length) return fail_mismatch(error);
    return read_value(type->children, array->dictionary, (size_t)index, out, error);
  }
  if (type->kind >= CP_ARROW_STRING) {
    out->kind = type->kind == CP_ARROW_STRING ? CP_GIVEN_TEXT : CP_GIVEN_BYTES;
    out->bytes = cp_arrow_bytes(type, array, at);
    return CPAIMON_OK;
  }
  out->kind = CP_GIVEN_SCALAR;
  /* A decimal of over 38 digits is like this one, in that it is a number that no column holds. */
  if (!cp_arrow_scalar(type, array->buffers[1], at, &out->scalar))
    out->scalar = (cp_scalar){CP_SCALAR_EXACT, -1000, {1}};
  return CPAIMON_OK;
}

/* Sets, for each of the key's columns, its position in the struct. */
static CP_STATUS match_columns(const cp_type *key, const cp_arrow_type *given, int64_t *positions,
                               cpaimon_error *error) {
  bool has_names = false;
  for (size_t i = 0; i < key->child_count; i++) positions[i] = -1;
  for (size_t i = 0; i < given->child_count; i++) {
    int32_t column = cp_match_field(key, cp_bytes_of_text(given->children[i].name));
    if (column < 0) continue;
    if (positions[column] >= 0)
      return cp_fail_repeated_field(&key->children[column], "column", error);
    positions[column] = (int64_t)i;
    has_names = true;
  }
  if (!has_names && given->child_count != key->child_count)
    return cp_fail_key_width(key, given->child_count, "other column", error);
  for (size_t i = 0; i < key->child_count; i++) {
    if (!has_names) positions[i] = (int64_t)i;
    if (positions[i] < 0)
      return cp_fail(error, CPAIMON_INVALID, "the keys lack the column '%s'",
                     key->children[i].name);
  }
  return CPAIMON_OK;
}

static CP_STATUS read_struct(cp_key_list *keys, const cp_type *key,
                             const struct ArrowSchema *schema, const struct ArrowArray *array,
                             cp_arena *arena, cpaimon_error *error) {
  cp_arrow_type given;
  CP_TRY(cp_arrow_type_parse(schema, arena, &given, error));
  int64_t *positions = CP_TRY_ALLOC(CP_ARENA_NEW(arena, int64_t, key->child_count), error);
  CP_TRY(match_columns(key, &given, positions, error));
  if (array->length < 0 || array->offset < 0 || array->n_buffers != 1 ||
      array->n_children != (int64_t)given.child_count)
    return fail_mismatch(error);
  CP_TRY(cp_key_list_resize(keys, key, (size_t)array->length, error));
  for (size_t column = 0; column < key->child_count; column++) {
    const cp_arrow_type *type = &given.children[positions[column]];
    const struct ArrowArray *values = array->children[positions[column]];
    CP_TRY(check_column(type, values, array->offset + array->length, error));
    for (size_t i = 0, row = (size_t)array->offset; i < keys->count; i++, row++) {
      cp_given_value value = {CP_GIVEN_NULL};
      if (!is_null_at(array, row)) CP_TRY(read_value(type, values, row, &value, error));
      CP_TRY(cp_key_list_set(keys, key, i, column, &value, error));
    }
  }
  return CPAIMON_OK;
}

cpaimon_status cp_key_list_from_arrow(cp_key_list *keys, const cp_type *type,
                                      const struct ArrowSchema *schema,
                                      const struct ArrowArray *array, cpaimon_error *error) {
  if (schema->release == NULL || array->release == NULL)
    return cp_fail(error, CPAIMON_INVALID, "the keys have been released");
  bool is_struct = strcmp(schema->format, "+s") == 0;
  if (!is_struct && type->child_count > 1) return cp_fail_key_width(type, 1, "column", error);
  struct ArrowSchema *fields[] = {(struct ArrowSchema *)schema};
  struct ArrowArray *columns[] = {(struct ArrowArray *)array};
  const struct ArrowSchema row = {"+s", "", .n_children = 1, .children = fields,
                                  .release = schema->release};
  const struct ArrowArray batch = {array->length, .n_buffers = 1, .n_children = 1,
                                   .children = columns};
  cp_arena arena = {0};
  cpaimon_status status =
      read_struct(keys, type, is_struct ? schema : &row, is_struct ? array : &batch, &arena, error);
  cp_arena_destroy(&arena);
  return status;
}
