/* What an ArrowArrayStream lacks: cancellation, warnings, statistics and progress. */
#ifndef CPAIMON_MONITOR_H
#define CPAIMON_MONITOR_H

#include "cpaimon/error.h"

CPAIMON_BEGIN_DECLS

/** Watches over every call and stream that it is passed to. Threads may share it. */
typedef struct cpaimon_monitor cpaimon_monitor;

typedef struct cpaimon_monitor_options {
  size_t struct_size;
  /** Passed to the callbacks. */
  void *context;
  /** Asked about every 50 ms of a long call, only on the thread that made the call. Returning
   *  true cancels the monitor. */
  bool (*should_cancel)(void *context);
  /** Told of each warning, on the thread that made the call. Default: warnings are dropped. */
  void (*on_warning)(void *context, const char *message);
  /** Called once nothing refers to the monitor any more, on any thread. */
  void (*release_context)(void *context);
} cpaimon_monitor_options;
#define CPAIMON_MONITOR_OPTIONS_INIT {sizeof(cpaimon_monitor_options), 0, 0, 0, 0}

/** Each only grows, and adds up over all the calls that the monitor watched. */
typedef enum cpaimon_counter {
  CPAIMON_COUNTER_ROWS = 0,           /**< Rows returned or counted. */
  CPAIMON_COUNTER_MANIFESTS_READ = 1, /**< Manifest files, not lists. */
  CPAIMON_COUNTER_FILES_READ = 2,     /**< Data files opened. */
  CPAIMON_COUNTER_BYTES_READ = 3,
  CPAIMON_COUNTER_REQUESTS = 4, /**< Reads and listings sent to storage, retries included. */
  CPAIMON_COUNTER_PLAN_NANOS = 5,
  CPAIMON_COUNTER_READ_NANOS = 6,    /**< Time spent waiting in `get_next` or counting. */
  CPAIMON_COUNTER_PROGRESS_DONE = 7, /**< Stored rows dealt with, out of the next counter. */
  CPAIMON_COUNTER_PROGRESS_TOTAL = 8
} cpaimon_counter;

CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_monitor_create(
    const cpaimon_monitor_options *options, cpaimon_monitor **out, cpaimon_error *error);

/** Makes the watched calls, present and future, fail with CPAIMON_CANCELLED. Safe on any thread
 *  and in a signal handler. */
CPAIMON_API void cpaimon_monitor_cancel(cpaimon_monitor *monitor);

/** 0 for a counter that this release does not know. */
CPAIMON_API int64_t cpaimon_monitor_counter(const cpaimon_monitor *monitor,
                                            cpaimon_counter counter);

CPAIMON_API void cpaimon_monitor_release(cpaimon_monitor *monitor);

CPAIMON_END_DECLS
#endif
