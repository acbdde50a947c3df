#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

cpaimon_status fail(cpaimon_error *error, cpaimon_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return error->status = status;
}

cpaimon_status fail_on_file(cpaimon_error *error, const char *action, const char *path) {
  return fail(error, CPAIMON_IO, "cannot %s '%s': %s", action, path, strerror(errno));
}

typedef struct kept_block {
  struct kept_block *previous;
  max_align_t data[];
} kept_block;

static kept_block *last_kept;

void *keep_array(size_t count, size_t width) {
  bool fits = width == 0 || count < SIZE_MAX / 2 / width;
  kept_block *block = fits ? calloc(1, sizeof *block + count * width) : NULL;
  if (block == NULL) {
    fputs("cpaimon: error: out of memory\n", stderr);
    exit(1);
  }
  block->previous = last_kept;
  last_kept = block;
  return block->data;
}

char *keep_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  size_t size = length < 0 ? SIZE_MAX : (size_t)length + 1;
  char *text = keep_array(size, 1);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

/* The capacity is implied: it is the next power of two. */
void *keep_room(void *items, size_t count, size_t width) {
  if (count == 0) return keep_array(1, width);
  if ((count & (count - 1)) != 0) return items;
  return memcpy(keep_array(2 * count, width), items, count * width);
}

void free_kept(void) {
  while (last_kept != NULL) {
    kept_block *block = last_kept;
    last_kept = block->previous;
    free(block);
  }
}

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

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* The edits that turn one word into the other, or more than `budget`. A swap counts as one. */
static size_t edit_distance(const char *a, const char *b, size_t budget) {
  while (*a != '\0' && tolower((unsigned char)*a) == *b) a++, b++;
  if (*a == '\0' || *b == '\0') return strlen(a) + strlen(b);
  if (budget == 0) return 1;
  size_t rest = least(edit_distance(a + 1, b, budget - 1), edit_distance(a, b + 1, budget - 1));
  rest = least(rest, edit_distance(a + 1, b + 1, budget - 1));
  if (a[0] == b[1] && a[1] == b[0]) rest = least(rest, edit_distance(a + 2, b + 2, budget - 1));
  return 1 + rest;
}

void suggestion_offer(suggestion *guess, const char *candidate) {
  size_t length = strlen(guess->word);
  size_t budget = length <= 4 ? 1 : 2;
  size_t distance = edit_distance(guess->word, candidate, budget);
  bool is_prefix = length >= 3 && strncmp(guess->word, candidate, length) == 0;
  if (is_prefix) distance = least(distance, 1);
  if (distance > budget || (guess->best != NULL && distance >= guess->distance)) return;
  guess->best = candidate;
  guess->distance = distance;
}

static const char *escape_controls(const char *text, const char *allowed) {
  char *escaped = keep_array(strlen(text) + 1, sizeof "\\x00");
  char *to = escaped;
  for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
    bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
    if (is_c1) at++;
    if (is_c1 || ((*at < ' ' || *at == 0x7f) && strchr(allowed, *at) == NULL)) {
      to += sprintf(to, "\\x%02x", *at);
    } else {
      *to++ = (char)*at;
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

void print_json_text(FILE *out, const char *text) {
  if (text == NULL) {
    fputs("null", out);
    return;
  }
  putc('"', out);
  for (; *text != '\0'; text++) {
    if ((unsigned char)*text < ' ' || *text == 0x7f) {
      fprintf(out, "\\u%04x", *text);
      continue;
    }
    if (*text == '"' || *text == '\\') putc('\\', out);
    putc(*text, out);
  }
  putc('"', out);
}

int64_t monotonic_millis(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
