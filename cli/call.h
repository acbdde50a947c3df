/* The command line, parsed. */
#pragma once

#include "grammar.h"
#include "options.h"

typedef struct given_flag {
  flag_id id;
  const char *value;
} given_flag;

typedef struct invocation {
  const command_spec *command; /* NULL if none was named. */
  const char *operand;
  const char **files; /* Or keys. */
  size_t file_count;
  const char *arguments[2]; /* Those that the command names. */
  size_t argument_count;
  /* NULL for a flag that was not given, and empty for one that takes no value. */
  const char *values[FLAG_COUNT];
  option_list catalog_options;
  option_list table_options;
  given_flag *given; /* Every flag, in order. */
  size_t given_count;
} invocation;

/* Flags may come before, between or after the command and its operand. On failure `out` holds what
 * was understood until then. */
STATUS call_parse(int word_count, char **words, invocation *out, cpaimon_error *error);

static inline bool call_has(const invocation *call, flag_id id) { return call->values[id] != NULL; }

/* These two leave `*out` as it is if the flag was not given. */
STATUS call_number(const invocation *call, flag_id id, int64_t least, int64_t most, int64_t *out,
                   cpaimon_error *error);
STATUS call_size(const invocation *call, flag_id id, int64_t *out, cpaimon_error *error);

/* Fails for a name that is no command, with a suggestion. */
STATUS require_command(const char *name, const command_spec **out, cpaimon_error *error);
