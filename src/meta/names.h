/* Lists of names, such as a database's tables or a table's tags, and checks of one name. */
#pragma once

#include "base/memory/arena.h"

/* A zeroed one is empty. */
typedef struct cpaimon_names {
  const char **items;
  size_t count;
  size_t capacity;
  cp_arena text;
} cp_names;
/* Copies `name`. */
CP_STATUS cp_names_add(cp_names *names, const char *name, cpaimon_error *error);
/* Sorts, and drops duplicates. */
void cp_names_sort(cp_names *names);
void cp_names_destroy(cp_names *names);

/* Finds `name` itself, or else the one name that differs from it only in letter case. `*out` is
 * NULL if there is none. Several are CPAIMON_INVALID. `what` is such as "table". */
CP_STATUS cp_names_match(const cp_names *names, const char *name, const char *what,
                         const char **out, cpaimon_error *error);

/* Extends the message in `error`, which says that there is no `missing`, with the nearest of
 * `names`, or else with a list of them. `plural` is such as "tags". */
void cp_names_explain(const cp_names *names, const char *missing, const char *plural,
                      cpaimon_error *error);

/* Fails unless a caller's `name` can be one part of a path. `what` is such as "tag". */
CP_STATUS cp_name_check(const char *what, const char *name, cpaimon_error *error);
/* Fails unless every store, and Java, can keep a new tag, branch or consumer of this name. */
CP_STATUS cp_new_name_check(const char *what, const char *name, cpaimon_error *error);
/* Refuses a stored name that is empty, holds a NUL, or climbs out of its folder by "..". */
CP_STATUS cp_file_name_check(cp_bytes name, cpaimon_error *error);
