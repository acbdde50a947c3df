#include "column/variant/variant_json.h"

#include <math.h>

#include "base/limits.h"
#include "base/text/encoding.h"
#include "column/text/calendar.h"
#include "column/text/decimal.h"
#include "column/text/real.h"
#include "column/text/utf8.h"
#include "column/variant/variant.h"

typedef struct printer {
  cp_variant_keys keys;
  cp_buffer *out;
  size_t start;
  /* Members that share their bytes could make the text grow without bound, so each byte of the
   * value may be visited once. */
  size_t unvisited;
} printer;

static void print_real(cp_bytes bytes, cp_buffer *out) {
  char text[CP_REAL_TEXT_MAX];
  float narrow;
  double wide;
  size_t size;
  if (bytes.size == sizeof narrow) {
    memcpy(&narrow, bytes.data, sizeof narrow);
    wide = narrow;
    size = cp_format_float(narrow, text);
  } else {
    memcpy(&wide, bytes.data, sizeof wide);
    size = cp_format_double(wide, text);
  }
  if (isfinite(wide)) {
    cp_buffer_append(out, text, size);
  } else {
    cp_json_quote(cp_bytes_of(text, size), out);
  }
}

/* Without trailing zeros, as in Java: shredding pads a decimal to its column's scale. */
static bool print_decimal(cp_bytes bytes, cp_buffer *out) {
  int scale = bytes.data[0];
  cp_int128 unscaled = cp_variant_load_signed(cp_bytes_of(bytes.data + 1, bytes.size - 1));
  if (scale > CP_MAX_DECIMAL_PRECISION || !cp_decimal_fits(unscaled, CP_MAX_DECIMAL_PRECISION)) {
    return false;
  }
  for (; scale > 0 && unscaled % 10 == 0; scale--) unscaled /= 10;
  char text[CP_DECIMAL_TEXT_MAX];
  cp_buffer_append(out, text, cp_format_decimal(unscaled, scale, text));
  return true;
}

static void print_time(const cp_variant *value, cp_buffer *out) {
  cp_variant_type type = value->type;
  int64_t number = (int64_t)cp_variant_load_signed(value->payload);
  bool has_nanos = type == CP_VARIANT_INSTANT_NANOS || type == CP_VARIANT_TIMESTAMP_NANOS;
  cp_instant instant =
      cp_instant_from_ticks(number, has_nanos ? CP_NANOS_PER_SECOND : CP_MICROS_PER_SECOND);
  int digits = has_nanos ? 9 : 6;
  char text[CP_CALENDAR_TEXT_MAX + 1];
  size_t size;
  switch (type) {
    case CP_VARIANT_DATE: size = cp_format_date(number, text); break;
    case CP_VARIANT_TIME_MICROS: size = cp_format_time(instant, digits, text); break;
    default: size = cp_format_timestamp(instant, 'T', digits, text);
  }
  if (type == CP_VARIANT_INSTANT_MICROS || type == CP_VARIANT_INSTANT_NANOS) text[size++] = 'Z';
  cp_json_quote(cp_bytes_of(text, size), out);
}

static void print_uuid(cp_bytes bytes, cp_buffer *out) {
  cp_buffer_add_char(out, '"');
  for (size_t i = 0; i < bytes.size; i++) {
    cp_buffer_format(out, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes.data[i]);
  }
  cp_buffer_add_char(out, '"');
}

static bool print_scalar(const cp_variant *value, cp_buffer *out) {
  char text[CP_DECIMAL_TEXT_MAX];
  switch (value->type) {
    case CP_VARIANT_NULL: cp_buffer_add(out, "null"); break;
    case CP_VARIANT_TRUE: cp_buffer_add(out, "true"); break;
    case CP_VARIANT_FALSE: cp_buffer_add(out, "false"); break;
    case CP_VARIANT_INT8:
    case CP_VARIANT_INT16:
    case CP_VARIANT_INT32:
    case CP_VARIANT_INT64:
      cp_buffer_append(out, text,
                       cp_format_int64((int64_t)cp_variant_load_signed(value->payload), text));
      break;
    case CP_VARIANT_FLOAT:
    case CP_VARIANT_DOUBLE: print_real(value->payload, out); break;
    case CP_VARIANT_DECIMAL4:
    case CP_VARIANT_DECIMAL8:
    case CP_VARIANT_DECIMAL16: return print_decimal(value->payload, out);
    case CP_VARIANT_BINARY:
      cp_buffer_add_char(out, '"');
      cp_add_base64(out, value->payload);
      cp_buffer_add_char(out, '"');
      break;
    case CP_VARIANT_UUID: print_uuid(value->payload, out); break;
    default: print_time(value, out);
  }
  return true;
}

static CP_STATUS print_string(cp_bytes text, cp_buffer *out, cpaimon_error *error) {
  if (!cp_is_utf8(text)) {
    return cp_fail(error, CPAIMON_CORRUPT, "a variant holds a string that is not UTF-8");
  }
  cp_json_quote_printable(text, out);
  return CPAIMON_OK;
}

static CP_STATUS print_value(printer *state, const cp_variant *value, int depth,
                             cpaimon_error *error) {
  bool is_object = value->type == CP_VARIANT_OBJECT;
  bool is_container = is_object || value->type == CP_VARIANT_ARRAY;
  size_t own_size = value->whole.size - (is_container ? value->payload.size : 0);
  if (own_size > state->unvisited) return cp_variant_fail_malformed(error);
  state->unvisited -= own_size;
  if (state->out->size - state->start > CP_MAX_PAGE_BYTES) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "a variant's text is over the page size limit");
  }
  if (!is_container) {
    if (value->type == CP_VARIANT_STRING) return print_string(value->payload, state->out, error);
    return print_scalar(value, state->out) ? CPAIMON_OK : cp_variant_fail_malformed(error);
  }
  if (depth == CP_MAX_VARIANT_DEPTH) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "a variant is over the nesting depth limit of %d",
                   CP_MAX_VARIANT_DEPTH);
  }
  cp_buffer_add_char(state->out, is_object ? '{' : '[');
  for (size_t i = 0; i < value->count; i++) {
    cp_variant member;
    cp_bytes key = {0};
    if (!cp_variant_open_member(value, i, &member) ||
        (is_object && !cp_variant_key(&state->keys, cp_variant_key_id(value, i), &key))) {
      return cp_variant_fail_malformed(error);
    }
    if (i > 0) cp_buffer_add_char(state->out, ',');
    if (is_object) {
      CP_TRY(print_string(key, state->out, error));
      cp_buffer_add_char(state->out, ':');
    }
    CP_TRY(print_value(state, &member, depth + 1, error));
  }
  cp_buffer_add_char(state->out, is_object ? '}' : ']');
  return CPAIMON_OK;
}

cpaimon_status cp_variant_to_json(cp_bytes metadata, cp_bytes value, cp_buffer *out,
                                  cpaimon_error *error) {
  printer state = {.out = out, .start = out->size, .unvisited = value.size};
  cp_variant root;
  if (!cp_variant_open_keys(metadata, &state.keys) || !cp_variant_open(value, &root)) {
    return cp_variant_fail_malformed(error);
  }
  CP_TRY(print_value(&state, &root, 0, error));
  return cp_buffer_check(out, error);
}
