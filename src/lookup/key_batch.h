/* Finding the rows of many keys in one snapshot, on more threads if that proves slow. */
#pragma once

#include "lookup/given_key.h"
#include "lookup/lookup.h"

/* Fills the empty batch `out`, of the lookup's row type, in the keys' order. Its columns are fit to
 * export. `found` may be NULL, or has an element for each key. After a failure the batch can only
 * be cleared or destroyed. */
CP_STATUS cp_lookup_find_all(cp_lookup_cursor *cursor, const cp_key_list *keys,
                             cpaimon_monitor *monitor, bool *found, cp_vector *out,
                             cpaimon_error *error);
