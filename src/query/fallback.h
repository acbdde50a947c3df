/* Batch reads that take each partition from the first of two branches that has it. */
#ifndef CP_QUERY_FALLBACK_H
#define CP_QUERY_FALLBACK_H

#include "query/query.h"

/* Sets `query->fallback`, if the table's options name a branch that exists. */
CP_STATUS cp_fallback_open(cp_query *query, cpaimon_monitor *monitor, cpaimon_error *error);

#endif
