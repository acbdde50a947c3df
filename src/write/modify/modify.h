/* The entry to write/modify/: deleting and updating by filter.
 *
 * A survey lists the buckets that may have matching rows (survey.c). Each is changed in one of
 * three ways: by new records that override the old (upsert.c), by rewriting the overlapping files
 * of a key table (sections.c), or file by file (files.c). A table writer holds the changes, and
 * commits them. If others commit first, the survey is made again, and so is the work that it
 * outdates. */
#pragma once

#include "cpaimon/modify.h"
#include "meta/stored_table.h"

typedef struct cp_modify_request {
  const cpaimon_assignment *assignments; /* None for a delete. */
  size_t assignment_count;
  cpaimon_modify_options options;
} cp_modify_request;

CP_STATUS cp_modify(cp_stored_table *table, const cp_modify_request *request,
                    cpaimon_monitor *monitor, cpaimon_modify_result *out, cpaimon_error *error);
