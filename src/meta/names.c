#include "meta/names.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/text.h"

enum { MOST_NAMES_SHOWN = 20 };

cpaimon_status cp_names_add(cp_names *names, const char *name, cpaimon_error *error) {
  CP_TRY(CP_LIST_MAKE_ROOM(names, error));
  const char *copy = cp_arena_text(&names->text, name);
  if (copy == NULL) return cp_fail_no_memory(error);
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
    if (strcmp(names->items[i], names->items[kept - 1]) != 0)
      names->items[kept++] = names->items[i];
  }
  names->count = kept;
}

void cp_names_destroy(cp_names *names) {
  free((void *)names->items);
  cp_arena_destroy(&names->text);
  *names = (cp_names){0};
}

void cp_names_explain(const cp_names *names, const char *missing, const char *plural,
                      cpaimon_error *error) {
  if (error == NULL) return;
  cp_suggestion suggestion = {.name = missing};
  for (size_t i = 0; i < names->count; i++) cp_suggestion_offer(&suggestion, names->items[i]);

  cp_text text = {0};
  if (suggestion.best != NULL) {
    cp_text_format(&text, "; did you mean '%s'? The %s are: ", suggestion.best, plural);
  } else {
    cp_text_format(&text, names->count == 0 ? "; there are no %s" : "; the %s are: ", plural);
  }
  size_t shown = CP_MIN(names->count, (size_t)MOST_NAMES_SHOWN);
  for (size_t i = 0; i < shown; i++) {
    cp_text_format(&text, "%s%s", i > 0 ? ", " : "", names->items[i]);
  }
  if (shown < names->count) cp_text_format(&text, " and %zu more", names->count - shown);

  size_t used = strlen(error->message);
  cp_text_copy_out(&text, error->message + used, sizeof error->message - used);
  cp_text_destroy(&text);
}

cpaimon_status cp_name_check(const char *what, const char *name, cpaimon_error *error) {
  if (name[0] == '\0') return cp_fail(error, CPAIMON_INVALID, "the name of the %s is empty", what);
  if (strchr(name, '/') != NULL || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
    return cp_fail(error, CPAIMON_INVALID, "'%s' cannot be the name of a %s", name, what);
  }
  return CPAIMON_OK;
}
