/* Consumers: named readers whose progress is kept in the table, as Java's are. Expiry keeps the
 * snapshots that they have yet to read. */
#ifndef CPAIMON_CONSUMER_H
#define CPAIMON_CONSUMER_H

#include "cpaimon/stream.h"

CPAIMON_BEGIN_DECLS

/** Records a position in the stream's consumer, and does nothing if it has none. Nothing else moves
 *  a consumer, so call this once the rows up to there are safe. `position` is one that
 *  `cpaimon_stream_position` gave, or NULL for the present one. It must not run while another
 *  thread advances the stream. It waits out an outage, as the stream does. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_stream_acknowledge(cpaimon_stream *stream,
                                                                        const char *position,
                                                                        cpaimon_monitor *monitor,
                                                                        cpaimon_error *error);

typedef struct cpaimon_consumer_options {
  size_t struct_size;
  /** Table options, such as `branch`. */
  const cpaimon_option *options;
  size_t option_count;
  /** Checks the request, and changes nothing. */
  bool dry_run;
} cpaimon_consumer_options;
#define CPAIMON_CONSUMER_OPTIONS_INIT {sizeof(cpaimon_consumer_options), 0, 0, 0}

/** Creates or moves a consumer, so that it reads `next_snapshot_id` next. That is a snapshot that
 * is left, or the one to come. `options` may be NULL. The system table `$consumers` lists them all.
 */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_set_consumer(
    cpaimon_table *table, const char *name, int64_t next_snapshot_id,
    const cpaimon_consumer_options *options, cpaimon_monitor *monitor, cpaimon_error *error);

/** CPAIMON_NOT_FOUND if there is no such consumer. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_delete_consumer(
    cpaimon_table *table, const char *name, const cpaimon_consumer_options *options,
    cpaimon_monitor *monitor, cpaimon_error *error);

CPAIMON_END_DECLS
#endif
