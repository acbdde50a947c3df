/* The tags that Paimon makes by itself, each named for the start of a period. */
#pragma once

#include "meta/stored_table.h"
#include "table/config.h"

typedef struct cp_tag_spelling {
  const char *pattern;
  bool is_daily; /* Then whatever follows a space does not count. */
} cp_tag_spelling;
CP_STATUS cp_tag_spelling_of(const cp_config *config, cp_tag_spelling *out, cpaimon_error *error);

/* Between a name and the start of its period, in local minutes since the epoch. */
bool cp_auto_tag_parse(const char *name, cp_tag_spelling form, int64_t *out);
void cp_auto_tag_format(int64_t minutes, cp_tag_spelling form, cp_buffer *out);

/* Finds the last automatic tag before `name`, which need not exist; NULL if there is none. Fails if
 * `name` is not in the format that `options` give such tags. */
CP_STATUS cp_auto_tag_find_previous(cp_stored_table *table, const cp_config *config,
                                    const char *name, cpaimon_monitor *monitor, cp_snapshot **out,
                                    cpaimon_error *error);
