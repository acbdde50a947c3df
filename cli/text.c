#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *trim(char *text) {
  static const char no_break_space[] = "\xc2\xa0";
  while (isspace((unsigned char)*text) || strncmp(text, no_break_space, 2) == 0) {
    text += isspace((unsigned char)*text) ? 1 : 2;
  }
  for (size_t length = strlen(text); length > 0; text[length] = '\0') {
    if (isspace((unsigned char)text[length - 1])) {
      length--;
    } else if (length >= 2 && strcmp(text + length - 2, no_break_space) == 0) {
      length -= 2;
    } else {
      break;
    }
  }
  return text;
}

bool parse_count(const char *text, int64_t *out) {
  if (!isdigit((unsigned char)*text)) return false;
  char *end;
  errno = 0;
  *out = strtoll(text, &end, 10);
  return errno == 0 && *end == '\0';
}

/* The bytes of the control character at `at`, or 0. Its last byte is its code point. */
static size_t control_size(const unsigned char *at) {
  if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) return 2;
  return at[0] < ' ' || at[0] == 0x7f;
}

static const char *escape_controls(const char *text, const char *allowed) {
  char *escaped = keep_array(strlen(text) + 1, sizeof "\\x00");
  char *to = escaped;
  for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
    size_t size = control_size(at);
    if (size == 0 || strchr(allowed, *at) != NULL) {
      *to++ = (char)*at;
    } else {
      at += size - 1;
      to += sprintf(to, "\\x%02x", *at);
    }
  }
  return escaped;
}

const char *printable(const char *text) { return escape_controls(text, ""); }
const char *printable_lines(const char *text) { return escape_controls(text, "\n\t"); }

const char *size_text(int64_t bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return keep_format("%" PRId64 " B", bytes);
  double size = (double)bytes / 1024;
  size_t unit = 0;
  for (; size >= 1024; unit++) size /= 1024;
  return keep_format("%.1f %s", size, units[unit]);
}

static const char *grouped_digits(int64_t count) {
  if (count < 1000) return keep_format("%" PRId64, count);
  return keep_format("%s,%03d", grouped_digits(count / 1000), (int)(count % 1000));
}

const char *count_text(int64_t count, const char *noun) {
  return keep_format("%s %s%s", grouped_digits(count), noun, count == 1 ? "" : "s");
}

void print_warning(const char *message) {
  fprintf(stderr, "cpaimon: warning: %s\n", printable_lines(message));
}

void print_json_text(FILE *out, const char *text) {
  if (text == NULL) {
    fputs("null", out);
    return;
  }
  putc('"', out);
  for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
    size_t size = control_size(at);
    if (size > 0) {
      at += size - 1;
      fprintf(out, "\\u%04x", *at);
      continue;
    }
    if (*at == '"' || *at == '\\') putc('\\', out);
    putc(*at, out);
  }
  putc('"', out);
}
