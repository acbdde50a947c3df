/* The file in which `tail` or a Python stream keeps its place. It is one line of JSON: the stream's
 * position, with one more member, `output`, that readers of positions pass over. */
#pragma once

#include <limits.h>

#include "failure.h"

/* The output file as it was at the position. */
typedef struct output_state {
  int64_t size;     /* -1 if nothing is known of the file. */
  int64_t checksum; /* See checksum_before. */
  int64_t columns;  /* A checksum of the column names. */
  int64_t settings; /* A checksum of all else that decides how rows are ordered and spelled. */
  int64_t rotated;  /* The number of the last file that was set aside. */
  bool is_empty;    /* A Parquet or Arrow file with no rows. */
  /* A finished file that has yet to be renamed to `path`. Both are absolute, or NULL. */
  const char *temporary, *path;
} output_state;

typedef struct state_file {
  FILE *locked;
  char path[PATH_MAX], temporary[PATH_MAX + sizeof ".tmp"];
  const char *position; /* As it was loaded; NULL if there was none. */
  output_state output;
  bool was_writing; /* The last run ended between state_file_begin and state_file_save. */
  char *loaded;     /* Holds the texts that were loaded. */
} state_file;

/* Loads the file, which may be missing or empty, and locks it against other runs. The caller closes
 * `state`, even on failure. */
STATUS state_file_open(state_file *state, const char *path, cpaimon_error *error);

/* Notes that rows are about to be written. */
void state_file_begin(const state_file *state);

/* Replaces the file at once and durably, with `position` and `state->output`. */
STATUS state_file_save(state_file *state, const char *position, cpaimon_error *error);

/* Accepts a zeroed state_file. */
void state_file_close(state_file *state);
