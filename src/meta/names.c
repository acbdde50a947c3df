#include "meta/names.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "base/text/letter_case.h"
#include "base/text/printable.h"
#include "base/text/text.h"
#include "column/text/utf8.h"

enum { MOST_NAMES_SHOWN = 20 };

cpaimon_status cp_names_add(cp_names *names, const char *name, cpaimon_error *error) {
  CP_TRY(CP_LIST_MAKE_ROOM(names, error));
  const char *copy = CP_TRY_ALLOC(cp_arena_text(&names->text, name), error);
  names->items[names->count++] = copy;
  return CPAIMON_OK;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void cp_names_sort(cp_names *names) {
  if (names->count == 0) return;
  qsort((void *)names->items, names->count, sizeof *names->items, compare_names);
  size_t kept = 1;
  for (size_t i = 1; i < names->count; i++) {
    if (strcmp(names->items[i], names->items[kept - 1]) != 0) {
      names->items[kept++] = names->items[i];
    }
  }
  names->count = kept;
}

void cp_names_destroy(cp_names *names) {
  free((void *)names->items);
  cp_arena_destroy(&names->text);
  *names = (cp_names){0};
}

cpaimon_status cp_names_match(const cp_names *names, const char *name, const char *what,
                              const char **out, cpaimon_error *error) {
  for (size_t i = 0; i < names->count; i++) {
    *out = names->items[i];
    if (strcmp(*out, name) == 0) return CPAIMON_OK;
  }
  *out = NULL;
  size_t count = 0;
  cp_buffer list = {0};
  for (size_t i = 0; i < names->count; i++) {
    if (!cp_caseless_equal(names->items[i], name)) continue;
    *out = names->items[i];
    cp_buffer_format(&list, "%s'%s'", count++ > 0 ? " or " : "", *out);
  }
  cpaimon_status status = CPAIMON_OK;
  if (count > 1) {
    status = cp_fail(error, CPAIMON_INVALID, "the %s '%s' is ambiguous: it can be %s", what, name,
                     cp_buffer_string(&list));
  }
  cp_buffer_destroy(&list);
  return status;
}

void cp_names_explain(const cp_names *names, const char *missing, const char *plural,
                      cpaimon_error *error) {
  if (error == NULL) return;
  cp_suggestion suggestion = {.name = missing};
  for (size_t i = 0; i < names->count; i++) cp_suggestion_offer(&suggestion, names->items[i]);

  cp_buffer text = {0};
  if (suggestion.best != NULL) {
    cp_buffer_format(&text, "; did you mean '%s'? The %s are: ", suggestion.best, plural);
  } else {
    cp_buffer_format(&text, names->count == 0 ? "; there are no %s" : "; the %s are: ", plural);
  }
  size_t shown = CP_MIN(names->count, (size_t)MOST_NAMES_SHOWN);
  for (size_t i = 0; i < shown; i++) {
    cp_buffer_format(&text, "%s%s", i > 0 ? ", " : "", names->items[i]);
  }
  if (shown < names->count) cp_buffer_format(&text, " and %zu more", names->count - shown);

  size_t used = strlen(error->message);
  cp_buffer_copy_out(&text, error->message + used, sizeof error->message - used);
  cp_buffer_destroy(&text);
}

cpaimon_status cp_name_check(const char *what, const char *name, cpaimon_error *error) {
  if (name[0] == '\0') return cp_fail(error, CPAIMON_INVALID, "the name of the %s is empty", what);
  if (strchr(name, '/') != NULL || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
    return cp_fail(error, CPAIMON_INVALID, "'%s' cannot be the name of a %s", name, what);
  }
  return CPAIMON_OK;
}

cpaimon_status cp_new_name_check(const char *what, const char *name, cpaimon_error *error) {
  /* With its prefix and a temporary file's suffix, a name must fit in the usual 255 bytes. */
  enum { MOST_BYTES = 200 };
  CP_TRY(cp_name_check(what, name, error));
  cp_bytes text = cp_bytes_of_text(name);
  if (text.size > MOST_BYTES) {
    return cp_fail(error, CPAIMON_INVALID, "the name of a %s can have at most %d bytes", what,
                   MOST_BYTES);
  }
  /* Java takes what comes before a colon for a scheme, and then cannot list the folder. */
  bool is_plain =
      cp_is_utf8(text) && cp_trim(text).size == text.size && strpbrk(name, "\\:") == NULL;
  for (cp_cursor at = cp_cursor_over(text); at.at < at.end;) {
    is_plain &= cp_is_printable(cp_take_character(&at));
  }
  if (is_plain) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_INVALID,
                 "'%s' cannot be the name of a %s: it has \\, a colon, an unprintable "
                 "character, or a blank at an end",
                 name, what);
}

static bool has_parent_step(cp_bytes name) {
  size_t start = 0;
  for (size_t i = 0; i <= name.size; i++) {
    if (i < name.size && name.data[i] != '/' && name.data[i] != '\\') continue;
    if (i - start == 2 && name.data[start] == '.' && name.data[start + 1] == '.') return true;
    start = i + 1;
  }
  return false;
}

/* Whether any byte is NUL, or a dot before a dot. It vectorises, and clears nearly every name. */
static bool is_suspect(cp_bytes name) {
  uint8_t found = name.data[name.size - 1] == 0;
  for (size_t i = 0; i + 1 < name.size; i++) {
    found |= (name.data[i] == 0) | ((name.data[i] == '.') & (name.data[i + 1] == '.'));
  }
  return found;
}

cpaimon_status cp_file_name_check(cp_bytes name, cpaimon_error *error) {
  if (name.size > 0 && !is_suspect(name)) return CPAIMON_OK;
  if (name.size == 0 || memchr(name.data, 0, name.size) != NULL) {
    return cp_fail(error, CPAIMON_CORRUPT, "a file name is empty or holds a NUL");
  }
  if (!has_parent_step(name)) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_CORRUPT, "the file name '%.*s' climbs out of its folder by '..'",
                 (int)CP_MIN(name.size, 500), (const char *)name.data);
}
