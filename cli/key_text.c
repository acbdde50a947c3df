#include "key_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "text.h"

static const char spaces[] = " \t\r";

static cpaimon_kind kind_at(const cpaimon_type *row, size_t column) {
  return cpaimon_type_kind(cpaimon_field_type(cpaimon_type_child(row, column)));
}

static const char *name_at(const cpaimon_type *row, size_t column) {
  return cpaimon_field_name(cpaimon_type_child(row, column));
}

/* The quote that closes the one at `text`, or NULL. */
static char *closing_quote(char *text) {
  for (char *at = strchr(text + 1, '"'); at != NULL; at = strchr(at + 2, '"')) {
    if (at[1] != '"') return at;
  }
  return NULL;
}

char *find_record_end(char *text, size_t width) {
  for (;; text++) {
    text += strspn(text, spaces);
    if (*text == '"' && (text = closing_quote(text)) == NULL) return NULL;
    text += strcspn(text, width > 1 ? ",\n" : "\n");
    if (*text != ',') return *text == '\n' ? text : NULL;
  }
}

typedef struct field {
  char *text; /* NULL for a null. */
  size_t size;
} field;

/* Leaves `*at` on the comma or NUL that follows. False if its quotes are wrong. */
static bool take_field(char **at, const char *delimiters, field *out) {
  char *start = *at + strspn(*at, spaces);
  if (*start != '"') {
    size_t size = strcspn(start, delimiters);
    *at = start + size;
    while (size > 0 && strchr(spaces, start[size - 1]) != NULL) size--;
    *out = (field){size > 0 ? start : NULL, size};
    return true;
  }
  char *end = closing_quote(start);
  if (end == NULL) return false;
  *out = (field){start, 0};
  for (const char *next = start + 1; next < end; next += 1 + (*next == '"'))
    start[out->size++] = *next;
  *at = end + 1 + strspn(end + 1, spaces);
  return strchr(delimiters, **at) != NULL;
}

/* Decodes X'00ff' or 0x00ff in place. */
static bool decode_bytes(field *value) {
  char *text = value->text;
  bool is_quoted =
      value->size > 2 && strncasecmp(text, "x'", 2) == 0 && text[value->size - 1] == '\'';
  if (!is_quoted && (value->size < 2 || strncasecmp(text, "0x", 2) != 0)) return false;
  size_t digits = value->size - 2 - is_quoted;
  value->size = digits / 2;
  for (size_t i = 0; i < value->size; i++) {
    const char pair[] = {text[2 + 2 * i], text[3 + 2 * i], '\0'};
    if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1])) return false;
    text[i] = (char)strtol(pair, NULL, 16);
  }
  return digits % 2 == 0;
}

static STATUS make_literal(field value, const cpaimon_type *type, size_t column,
                           cpaimon_literal *out, cpaimon_error *error) {
  cpaimon_kind kind = kind_at(type, column);
  if (value.text == NULL) {
    *out = cpaimon_literal_null();
  } else if (kind != CPAIMON_BINARY && kind != CPAIMON_VARBINARY) {
    *out = cpaimon_literal_string(value.text, value.size);
  } else if (decode_bytes(&value)) {
    *out = cpaimon_literal_binary(value.text, value.size);
  } else {
    return fail(error, CPAIMON_INVALID, "the key column '%s' takes bytes as 0x00ff or X'00ff'",
                name_at(type, column));
  }
  return CPAIMON_OK;
}

static STATUS fail_on_width(const cpaimon_type *type, size_t count, cpaimon_error *error) {
  const char *names = name_at(type, 0);
  for (size_t i = 1; i < cpaimon_type_child_count(type); i++)
    names = keep_format("%s,%s", names, name_at(type, i));
  return fail(error, CPAIMON_INVALID, "a key has %s; write each as %s",
              count_text((int64_t)count, "value"), names);
}

cpaimon_status parse_key(char *text, const cpaimon_type *type, bool is_verbatim,
                         cpaimon_literal *out, cpaimon_error *error) {
  size_t width = cpaimon_type_child_count(type), count = 0;
  if (width == 1 && is_verbatim)
    return make_literal((field){text, strlen(text)}, type, 0, out, error);
  do {
    field value;
    if (!take_field(&text, width > 1 ? "," : "", &value))
      return fail(error, CPAIMON_INVALID, "a key has a quote that does not end its value");
    if (count < width) TRY(make_literal(value, type, count, &out[count], error));
    count++;
  } while (*text++ == ',');
  return count == width ? CPAIMON_OK : fail_on_width(type, count, error);
}

bool is_key_header(const char *text, const cpaimon_type *type) {
  char *copy = keep_format("%s", text);
  size_t width = cpaimon_type_child_count(type);
  bool could_be_key = true;
  for (size_t i = 0; i < width; i++) {
    field name;
    if (!take_field(&copy, ",", &name) || name.text == NULL ||
        name.size != strlen(name_at(type, i)) ||
        strncasecmp(name.text, name_at(type, i), name.size) != 0 ||
        *copy != (i + 1 < width ? ',' : '\0'))
      return false;
    copy++;
    could_be_key &= kind_at(type, i) == CPAIMON_CHAR || kind_at(type, i) == CPAIMON_VARCHAR;
  }
  return !could_be_key;
}
