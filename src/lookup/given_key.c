#include "lookup/given_key.h"

#include <math.h>
#include <stdlib.h>

#include "base/containers/array.h"
#include "column/text/characters.h"
#include "column/text/decimal.h"
#include "column/text/real.h"
#include "expr/parse/literal.h"

typedef enum outcome { FITS, NO_SUCH_VALUE, WRONG_KIND } outcome;

static outcome take_placement(cp_placement placement, cp_value *out) {
  *out = placement.value;
  return placement.position == CP_AT_VALUE ? FITS : NO_SUCH_VALUE;
}

static outcome fit_number(const cp_scalar *number, const cp_type *type, cp_value *out) {
  /* A file may hold more digits than its column declares. */
  cp_type widest = *type;
  widest.precision = CP_MAX_DECIMAL_PRECISION;
  if (cp_scalar_fit(number, &widest, out) != NULL) return NO_SUCH_VALUE;
  if (type->kind == CPAIMON_FLOAT) out->real = (float)out->real;
  return FITS;
}

static outcome fit_scalar(const cp_scalar *scalar, const cp_type *type, cp_value *out) {
  bool is_boolean = type->kind == CPAIMON_BOOLEAN;
  switch (scalar->kind) {
    case CP_SCALAR_BOOLEAN: return is_boolean ? fit_number(scalar, type, out) : WRONG_KIND;
    case CP_SCALAR_EXACT:
      if (scalar->scale == 0 && cp_type_is_integer(type))
        return take_placement(cp_place_number(scalar->unscaled, true, type), out);
      if (is_boolean) return fit_number(scalar, type, out) == FITS ? FITS : WRONG_KIND;
      break;
    case CP_SCALAR_FLOAT:
    case CP_SCALAR_DOUBLE: break;
    default:
      if (scalar->kind == CP_SCALAR_TIME
              ? type->kind != CPAIMON_TIME
              : type->kind != CPAIMON_DATE && !cp_type_is_timestamp(type))
        return WRONG_KIND;
      return take_placement(cp_place_instant(scalar->instant, type), out);
  }
  bool is_number =
      cp_type_is_integer(type) || cp_type_is_float(type) || type->kind == CPAIMON_DECIMAL;
  return is_number ? fit_number(scalar, type, out) : WRONG_KIND;
}

/* A fraction stands for its nearest double, as it does in a program's source. */
static outcome fit_text_to_real(cp_bytes text, const cp_type *type, cp_value *out) {
  cp_scalar number = {CP_SCALAR_DOUBLE};
  cp_numeral numeral;
  if (!cp_parse_real(text, false, &number.real)) return WRONG_KIND;
  if (!cp_parse_numeral(text, &numeral)) return fit_number(&number, type, out);
  bool is_zero = true;
  for (size_t i = 0; i < cp_numeral_length(&numeral); i++)
    is_zero &= cp_numeral_digit(&numeral, i) == 0;
  if (isinf(number.real) || is_zero != (number.real == 0)) return NO_SUCH_VALUE;
  cp_int128 whole;
  cp_remainder remainder;
  if (!is_zero && numeral.fraction.size == 0 && numeral.exponent == 0 &&
      cp_numeral_truncate(&numeral, 0, &whole, &remainder)) {
    number = (cp_scalar){CP_SCALAR_EXACT, 0, {whole}};
  }
  return fit_number(&number, type, out);
}

static outcome fit(const cp_given_value *given, const cp_type *type, cp_value *out) {
  if (given->kind == CP_GIVEN_SCALAR) return fit_scalar(&given->scalar, type, out);
  *out = (cp_value){.is_null = given->kind == CP_GIVEN_NULL, .bytes = given->bytes};
  if (out->is_null) return FITS;
  if (given->kind == CP_GIVEN_BYTES)
    return cp_type_layout(type) == CP_LAYOUT_BYTES && !cp_type_is_string(type) ? FITS : WRONG_KIND;
  if (cp_type_layout(type) == CP_LAYOUT_BYTES) return FITS;
  cp_bytes text = cp_trim(given->bytes);
  if (cp_type_is_float(type)) return fit_text_to_real(text, type, out);
  cp_placement placement;
  if (type->kind == CPAIMON_BOOLEAN && text.size == 1 && (text.data[0] | 1) == '1')
    text = cp_bytes_of_text(text.data[0] == '1' ? "true" : "false");
  return cp_literal_place((cp_literal){CP_LITERAL_TEXT, text}, type, &placement)
             ? take_placement(placement, out)
             : WRONG_KIND;
}

static CP_STATUS fail_wrong_kind(const cp_field *field, const cp_given_value *given,
                                 cpaimon_error *error) {
  static const char *const kinds[] = {
      [CP_SCALAR_BOOLEAN] = "a boolean",    [CP_SCALAR_EXACT] = "a number",
      [CP_SCALAR_FLOAT] = "a number",       [CP_SCALAR_DOUBLE] = "a number",
      [CP_SCALAR_DATE] = "a date",          [CP_SCALAR_TIME] = "a time",
      [CP_SCALAR_TIMESTAMP] = "a timestamp"};
  char excerpt[CP_EXCERPT_MAX];
  const char *what = given->kind == CP_GIVEN_TEXT    ? cp_excerpt(given->bytes, '\'', excerpt)
                     : given->kind == CP_GIVEN_BYTES ? "bytes"
                                                     : kinds[given->scalar.kind];
  const char *form = cp_type_is_string(field->type) ? "text"
                     : cp_type_layout(field->type) == CP_LAYOUT_BYTES
                         ? "bytes"
                         : cp_literal_form(field->type->kind);
  return cp_fail(error, CPAIMON_INVALID, "the key column '%s' takes %s, not %s", field->name, form,
                 what);
}

cpaimon_status cp_fail_key_width(const cp_type *type, size_t count, const char *noun,
                                 cpaimon_error *error) {
  cp_buffer names = {0};
  for (size_t i = 0; i < type->child_count; i++)
    cp_buffer_format(&names, "%s%s", i > 0 ? ", " : "", type->children[i].name);
  cp_error_set(error, CPAIMON_INVALID,
               "the primary key has %zu column%s (%.400s), but %zu %s%s given", type->child_count,
               type->child_count == 1 ? "" : "s", cp_buffer_string(&names), count, noun,
               count == 1 ? " was" : "s were");
  cp_buffer_destroy(&names);
  return CPAIMON_INVALID;
}

void cp_key_list_destroy(cp_key_list *keys) {
  free(keys->values);
  free(keys->fits);
  *keys = (cp_key_list){0};
}

cpaimon_status cp_key_list_resize(cp_key_list *keys, const cp_type *type, size_t count,
                                  cpaimon_error *error) {
  size_t value_count;
  if (__builtin_mul_overflow(count, type->child_count, &value_count))
    return cp_fail_no_memory(error);
  CP_TRY(cp_array_reserve(&keys->values, &keys->values_capacity, value_count, sizeof *keys->values,
                          error));
  CP_TRY(cp_array_reserve(&keys->fits, &keys->fits_capacity, count, sizeof *keys->fits, error));
  for (size_t i = 0; i < count; i++) keys->fits[i] = true;
  keys->count = count;
  return CPAIMON_OK;
}

cpaimon_status cp_key_list_set(cp_key_list *keys, const cp_type *type, size_t key, size_t column,
                               const cp_given_value *given, cpaimon_error *error) {
  const cp_field *field = &type->children[column];
  outcome result = fit(given, field->type, &keys->values[key * type->child_count + column]);
  keys->fits[key] &= result == FITS;
  return result == WRONG_KIND ? fail_wrong_kind(field, given, error) : CPAIMON_OK;
}

cpaimon_status cp_key_list_from_literals(cp_key_list *keys, const cp_type *type,
                                         const cpaimon_literal *values, size_t value_count,
                                         cpaimon_error *error) {
  size_t width = type->child_count;
  if (value_count % width != 0) return cp_fail_key_width(type, value_count, "value", error);
  CP_TRY(cp_key_list_resize(keys, type, value_count / width, error));
  for (size_t key = 0; key < keys->count; key++) {
    for (size_t column = 0; column < width; column++) {
      cp_given_value given;
      const char *fault = cp_literal_unpack(values++, &given);
      if (fault != NULL) {
        return cp_fail(error, CPAIMON_INVALID, "a literal for column '%s' %s",
                       type->children[column].name, fault);
      }
      CP_TRY(cp_key_list_set(keys, type, key, column, &given, error));
    }
  }
  return CPAIMON_OK;
}
