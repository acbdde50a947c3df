/* Moving consumers: by a stream as it goes, or on request. */
#pragma once

#include "cpaimon/consumer.h"
#include "io/http/outage.h"
#include "query/scan.h"
#include "scan/stream/position.h"

/* A stream's consumer. A zeroed one stands for none, and then the calls below do nothing. */
typedef struct cp_stream_consumer {
  char *name;
  cp_stored_table *table; /* Borrowed. */
  cp_stream_position recorded;
  int64_t lifetime_millis; /* After which a consumer that was not written expires; 0 for never. */
  int64_t written_millis;
} cp_stream_consumer;

/* Creates the consumer at `start`, unless it exists. The caller closes `out`, even on failure. */
CP_STATUS cp_stream_consumer_open(const cp_branch_scan *scan, const char *name,
                                  cp_stream_position start, cpaimon_monitor *monitor,
                                  cp_stream_consumer *out, cpaimon_error *error);
void cp_stream_consumer_close(cp_stream_consumer *consumer);

/* Writes the consumer if the position is new, or if it would otherwise expire. */
CP_STATUS cp_stream_consumer_record(cp_stream_consumer *consumer, cp_stream_position position,
                                    cp_outage *outage, cpaimon_monitor *monitor,
                                    cpaimon_error *error);

/* As the public functions of these names. */
CP_STATUS cp_table_set_consumer(cp_table *table, const char *name, int64_t next_id,
                                const cpaimon_consumer_options *options, cpaimon_monitor *monitor,
                                cpaimon_error *error);
CP_STATUS cp_table_delete_consumer(cp_table *table, const char *name,
                                   const cpaimon_consumer_options *options,
                                   cpaimon_monitor *monitor, cpaimon_error *error);
