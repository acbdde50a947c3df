/* Files that may be deleted, unless a root turns out to need them.
 *
 * A file is recognised by its name alone, which holds a UUID. So a location that is spelled in two
 * ways, or reached through a link, cannot make a needed file look unused. */
#pragma once

#include "maintain/upkeep.h"

typedef struct cp_candidate {
  const char *location;
  int64_t size; /* -1 if unknown. */
  size_t key;   /* The number of its name. */
  bool is_absent;
} cp_candidate;

/* A zeroed set is empty. */
typedef struct cp_candidates {
  cp_candidate *items;
  size_t count;
  size_t capacity;
  cp_interner keys;
  bool *is_needed; /* By key. */
  size_t needed_capacity;
  bool has_data_files; /* Else no manifest can name one of them. */
  cp_arena arena;
} cp_candidates;

/* Copies `location`. A file whose name is there already is added only if `allows_twin`. */
CP_STATUS cp_candidates_add(cp_candidates *set, const char *location, int64_t size,
                            bool allows_twin, cpaimon_error *error);
/* `path` is a name or a location. */
bool cp_candidates_find(const cp_candidates *set, cp_bytes path, size_t *key);
/* Notes that the file is needed, if it is among them. */
void cp_candidates_keep(cp_candidates *set, cp_bytes path);
static inline bool cp_candidate_is_free(const cp_candidates *set, const cp_candidate *file) {
  return !set->is_needed[file->key] && !file->is_absent;
}
void cp_candidates_destroy(cp_candidates *set);

/* Sets the size or `is_absent` of the free files. Where that takes a request each, it asks only
 * about those of unknown size, unless `asks_all`. */
CP_STATUS cp_candidates_measure(cp_upkeep *upkeep, cp_candidates *set, bool asks_all,
                                cpaimon_error *error);
/* Reports the free files and, unless it is a dry run, deletes them. */
CP_STATUS cp_candidates_delete(cp_upkeep *upkeep, const cp_candidates *set, cpaimon_error *error);
