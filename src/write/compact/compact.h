/* Compacting a table on request. */
#pragma once

#include "cpaimon/compact.h"
#include "meta/stored_table.h"

/* As cpaimon_table_compact. */
CP_STATUS cp_compact_table(cp_stored_table *table, const cpaimon_compact_options *options,
                           cpaimon_monitor *monitor, cpaimon_compact_result *out,
                           cpaimon_error *error);
