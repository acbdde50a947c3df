/* What the commands that change an existing table share. */
#pragma once

#include "listing.h"
#include "session.h"

/* Opens the session's table, on the branch that --branch names. */
STATUS upkeep_open_table(session *run, cpaimon_error *error);
/* The values of every --partition. */
STATUS upkeep_partition(const invocation *call, option_list *out, cpaimon_error *error);

/* Prints the sentence, or with --format the rows. Call destination_choose before the work, so that
 * a wrong format changes nothing. */
STATUS upkeep_report(session *run, const char *sentence, const listing *rows, cpaimon_error *error);
