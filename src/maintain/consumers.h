/* Consumers: named readers, each with a file in the table that says which snapshot it reads next.
 * Expiry keeps what they have yet to read. The calls block. */
#pragma once

#include "meta/stored_table.h"
#include "scan/stream/position.h"

/* Creates or replaces the consumer. */
CP_STATUS cp_consumer_save(cp_stored_table *table, const char *name, cp_stream_position position,
                           cpaimon_monitor *monitor, cpaimon_error *error);
/* One that is absent is no failure. */
CP_STATUS cp_consumer_delete(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                             cpaimon_error *error);

/* The lowest id of a snapshot that a consumer of the branch needs; INT64_MAX if there is none. The
 * rows that a snapshot removes are read from the one before it, which then counts too. Those
 * that are `expired` do not count. */
CP_STATUS cp_consumers_oldest_needed(cp_stored_table *table, const cp_names *expired,
                                     cpaimon_monitor *monitor, int64_t *out, cpaimon_error *error);

/* Deletes the consumers that were last saved before that time, and adds their names to `names`. */
CP_STATUS cp_consumers_expire(cp_stored_table *table, int64_t before_millis, bool is_dry_run,
                              cpaimon_monitor *monitor, cp_names *names, cpaimon_error *error);

/* After a rollback: moves the consumers that are past `next_id` back to it, with a warning. They
 * would otherwise pass over the commits that use those ids again. */
CP_STATUS cp_consumers_rewind(cp_stored_table *table, int64_t next_id, cpaimon_monitor *monitor,
                              cpaimon_error *error);
