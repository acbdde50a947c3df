/* Streams: a table's changes, as they are committed. */
#ifndef CPAIMON_STREAM_H
#define CPAIMON_STREAM_H

#include "cpaimon/scan.h"

CPAIMON_BEGIN_DECLS

/** A place in a table's history that moves forward. One thread at a time may advance it, by plans
 *  or by batches but not both; any thread may ask for its position. To end a wait from another
 *  thread, cancel the monitor. */
typedef struct cpaimon_stream cpaimon_stream;

typedef enum cpaimon_stream_start {
  /** As the options `consumer-id`, `scan.mode`, `scan.snapshot-id`, `scan.timestamp` and their
   *  relatives say. Without any, the same as the next. */
  CPAIMON_START_DEFAULT = 0,
  CPAIMON_START_LATEST = 1,   /**< What is committed after the stream is opened. */
  CPAIMON_START_EARLIEST = 2, /**< The changes of every snapshot that is left. */
  CPAIMON_START_FULL = 3,     /**< The current state, then changes. */
  /** The changes from `start_snapshot_id` on. If that has expired, CPAIMON_EXPIRED. */
  CPAIMON_START_SNAPSHOT = 4
} cpaimon_stream_start;

typedef struct cpaimon_stream_options {
  size_t struct_size;
  cpaimon_stream_start start;
  int64_t start_snapshot_id;
  /** What `cpaimon_stream_position` gave, in this or any earlier release. It overrides every other
   *  start. If what comes next has expired, the stream fails with CPAIMON_EXPIRED. */
  const char *position;
  /** The last snapshot to read, or CPAIMON_LATEST for the newest when the stream is opened.
   *  Default: the stream never ends. */
  int64_t until;
  /** Between two looks for a new snapshot. Default: the option `continuous.discovery-interval`,
   *  else one second. */
  int64_t poll_millis;
  /** Hands over a batch of no rows when the position has passed snapshots that gave none, such as
   *  compactions, before it waits or ends. A caller that saves positions wants this: the last one
   *  saved could otherwise expire while nothing is missed. */
  bool reports_progress;
  /** The name of a consumer, which keeps the stream's progress in the table: see consumer.h. If it
   *  exists, its place overrides every start but `position`. If not, it is created at the start. */
  const char *consumer;
  /** For a table with a primary key: each snapshot gives how the table's rows changed, as
   *  `cpaimon_table_diff` does, in place of its records or changelog. So an update is a `-U` and a
   *  `+U`, and a `-D` has the whole row. Such a stream gives no plans. */
  bool before_images;
} cpaimon_stream_options;
#define CPAIMON_STREAM_OPTIONS_INIT \
  {sizeof(cpaimon_stream_options), CPAIMON_START_DEFAULT, 0, 0, 0, 0, 0, 0, 0}

/** Fixes the start, so the position is worth saving at once. Rows have the table's current columns
 *  as `scan_options` projects them, then `_row_kind` (`+I`, `-U`, `+U` or `-D`) and `_snapshot_id`.
 *  A limit ends the stream after that many rows. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_stream(cpaimon_table *table, const cpaimon_scan_options *scan_options,
                     const cpaimon_stream_options *options, cpaimon_monitor *monitor,
                     cpaimon_stream **out, cpaimon_error *error);
CPAIMON_API void cpaimon_stream_release(cpaimon_stream *stream);

/** Borrowed. It has the stream's Arrow schema, and `cpaimon_scan_read_splits` reads the stream's
 *  plans with it. It cannot plan, read or count by itself. */
CPAIMON_API cpaimon_scan *cpaimon_stream_scan(const cpaimon_stream *stream);

/** Waits for the next snapshot that has splits, and moves the position past it. `*out` is NULL once
 *  the stream has ended. A position from the middle of a snapshot gives all of that snapshot.
 *  Splits of removed rows come first, and their changes must be applied first. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_stream_next_plan(cpaimon_stream *stream,
                                                                      cpaimon_monitor *monitor,
                                                                      cpaimon_plan **out,
                                                                      cpaimon_error *error);

/** The rows from the position on; `get_next` waits for them. No batch spans two snapshots. The
 *  caller releases `out`, which keeps the stream alive, before calling this again. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_stream_read(cpaimon_stream *stream,
                                                                 cpaimon_monitor *monitor,
                                                                 struct ArrowArrayStream *out,
                                                                 cpaimon_error *error);

/** Writes the place just after the last batch or plan handed over, as `snprintf` would: returns the
 *  length of the whole text, which is one line of JSON shorter than CPAIMON_POSITION_SIZE and holds
 *  no secret. A stream resumed from it repeats no row, unless it lies within a snapshot and the
 *  filter or the release has changed: then that snapshot is repeated, with a warning. */
CPAIMON_API size_t cpaimon_stream_position(cpaimon_stream *stream, char *buffer, size_t size);
#define CPAIMON_POSITION_SIZE 512

/** Whether no snapshot is partly handed over. It is true as soon as a snapshot's last batch is, so
 *  this is the moment to flush: the next call may wait. */
CPAIMON_API bool cpaimon_stream_is_between_snapshots(cpaimon_stream *stream);
/** The first snapshot that is not yet wholly handed over. */
CPAIMON_API int64_t cpaimon_stream_next_snapshot_id(cpaimon_stream *stream);

CPAIMON_END_DECLS
#endif
