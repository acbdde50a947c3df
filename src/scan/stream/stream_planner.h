/* Plans a stream: follows a table from snapshot to snapshot, and plans the changes of each. Never
 * skips changes silently. One thread at a time. */
#pragma once

#include "cpaimon/stream.h"
#include "scan/plan/plan.h"
#include "scan/stream/position.h"

/* A planner owns nothing, so it needs no destroying. */
typedef struct cp_stream_planner {
  cp_branch_scan *scan; /* Borrowed. */
  cp_stream_position position;
  bool has_ended;
  /* For stream_planner.c alone. */
  bool keeps_kinds;
  bool compares_states;
  bool keeps_changelogs;
  bool follows_java;     /* A `streaming-read-*` option is set, which says */
  bool reads_overwrites; /* whether overwrites are read in Java's way, or skipped. */
  bool has_planned;
  cp_producer producer;
  uint64_t idle_polls;
  int64_t latest_at_start;
  int64_t until;
  int64_t last_watermark;
  int64_t delay_millis;
  int64_t checked_schema_id;
} cp_stream_planner;

/* Fails if the start cannot be reached, as when its snapshot has expired. With `keeps_kinds`, the
 * first, full read always merges, so that rows keep their kinds. With `before_images` in
 * `options`, its plans are comparisons of what a batch read sees. */
CP_STATUS cp_stream_planner_start(cp_stream_planner *planner, cp_branch_scan *scan,
                                  const cpaimon_stream_options *options, bool keeps_kinds,
                                  cpaimon_monitor *monitor, cpaimon_error *error);

/* The result of one poll. Safe to destroy when zeroed. */
typedef struct cp_snapshot_plan {
  cp_snapshot *snapshot; /* NULL if none is due yet, or the stream has ended. */
  cp_plan *plan;         /* NULL if the snapshot gives no splits. */
} cp_snapshot_plan;
void cp_snapshot_plan_destroy(cp_snapshot_plan *step);

/* Looks once for the snapshot at the position, and plans it. Does not move the position. The caller
 * zeroes `out`, and destroys it even on failure. */
CP_STATUS cp_stream_planner_poll(cp_stream_planner *planner, cpaimon_monitor *monitor,
                                 cp_snapshot_plan *out, cpaimon_error *error);
/* Moves the position past the step's snapshot. */
void cp_stream_planner_advance(cp_stream_planner *planner, const cp_snapshot_plan *step);

/* Returns `status`, the outcome of reading the snapshot at the position, or CPAIMON_EXPIRED instead
 * if a file was missing because that snapshot has expired. */
CP_STATUS cp_stream_planner_explain(cp_stream_planner *planner, cpaimon_status status,
                                    cpaimon_monitor *monitor, cpaimon_error *error);
