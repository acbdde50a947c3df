/* A stream: a scan that follows its table. */
#pragma once

#include "base/platform/lock.h"
#include "io/http/outage.h"
#include "query/consumer.h"
#include "query/scan.h"
#include "scan/stream/stream_planner.h"

typedef struct cpaimon_stream {
  cp_refcount owners;
  /* Immutable. */
  cp_scan *scan;
  cp_scan *states; /* With before-images: reads the states that are compared. Else NULL. */
  int64_t poll_millis;
  bool reports_progress;

  atomic_bool is_taken; /* Set by the stream's one reader, which owns the next five members. */
  cp_stream_planner planner;
  cp_stream_consumer consumer;
  cp_outage outage;
  uint64_t idle_polls;
  int64_t rows_left; /* -1 for no limit. */

  cp_mutex lock;
  cp_stream_position published; /* Guarded by `lock`. */
} cp_stream;

CP_STATUS cp_stream_create(cp_table *table, const cpaimon_scan_options *request,
                           const cpaimon_stream_options *options, cpaimon_monitor *monitor,
                           cp_stream **out, cpaimon_error *error);
void cp_stream_release(cp_stream *stream);

/* The position just after the rows or plans that have been delivered. Safe on any thread. */
cp_stream_position cp_stream_published_position(cp_stream *stream);

/* As the public functions of these names. */
CP_STATUS cp_stream_acknowledge(cp_stream *stream, cp_stream_position position,
                                cpaimon_monitor *monitor, cpaimon_error *error);
CP_STATUS cp_stream_next_plan(cp_stream *stream, cpaimon_monitor *monitor, cp_plan **out,
                              cpaimon_error *error);
CP_STATUS cp_stream_read(cp_stream *stream, cpaimon_monitor *monitor, cp_batches **out,
                         cpaimon_error *error);
