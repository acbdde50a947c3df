/* Finding a key's row with a filtered scan, for the few tables and keys that blocks cannot serve.
 */
#pragma once

#include "lookup/view.h"

/* Appends the row, if there is one, to a batch of the request's columns. */
CP_STATUS cp_lookup_by_scan(const cp_lookup_view *view, const cpaimon_scan_options *request,
                            const cp_value *key, cpaimon_monitor *monitor, cp_vector *out,
                            cpaimon_error *error);
