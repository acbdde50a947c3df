#include "scan/stream/stream_planner.h"

#include <inttypes.h>

#include "base/platform/clock.h"
#include "meta/refresh.h"
#include "scan/plan/commit_changes.h"
#include "scan/stream/schema_drift.h"
#include "scan/stream/stream_start.h"

enum { LOOKS_BETWEEN_CHECKS = 32 };

/* The snapshot, or for changes the long-lived changelog that stands in for it. */
static CP_STATUS find(const cp_stream_planner *planner, int64_t id, cpaimon_monitor *monitor,
                      cp_snapshot **out, cpaimon_error *error) {
  cp_stored_table *table = planner->scan->table;
  CP_TRY(cp_snapshot_find(table, id, monitor, out, error));
  if (*out != NULL || id < 1 || !planner->keeps_changelogs || planner->position.is_full) {
    return CPAIMON_OK;
  }
  return cp_changelog_find(table, id, monitor, out, error);
}

static bool is_past_watermark(const cp_stream_planner *planner, const cp_snapshot *snapshot) {
  return snapshot->watermark > planner->last_watermark;
}

/* Compares the snapshot that the position rests on with the one that has its id now, if any has. */
static CP_STATUS check_anchor(cp_stream_planner *planner, cpaimon_monitor *monitor, bool *exists,
                              cpaimon_error *error) {
  cp_stream_position *position = &planner->position;
  int64_t id = cp_stream_position_anchor_id(position);
  cp_snapshot *snapshot;
  CP_TRY(cp_snapshot_find(planner->scan->table, id, monitor, &snapshot, error));
  *exists = snapshot != NULL;
  if (snapshot == NULL) return CPAIMON_OK;
  uint64_t identity = cp_snapshot_identity(snapshot);
  if (id < position->snapshot_id) planner->has_ended |= is_past_watermark(planner, snapshot);
  cp_snapshot_release(snapshot);

  if (position->anchor == 0) position->anchor = identity;
  if (position->anchor == identity) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_EXPIRED,
                 "snapshot %" PRId64
                 " of table '%s' is not the one that the stream read: the table was rolled back or "
                 "created anew, or the position is another table's",
                 id, planner->scan->table->name);
}

static CP_STATUS fail_unless_within(const cp_stream_planner *planner, const cp_timeline *timeline,
                                    cpaimon_error *error) {
  const cp_stream_position *position = &planner->position;
  const char *name = planner->scan->table->name;
  int64_t wanted = position->snapshot_id;
  int64_t latest = timeline->latest != NULL ? timeline->latest->id : 0;
  /* A stream that has read nothing waits for its start, however far ahead that is. */
  if (position->anchor != 0 && cp_stream_position_anchor_id(position) > latest) {
    return cp_fail(error, CPAIMON_EXPIRED,
                   "the stream is at snapshot %" PRId64 ", but table '%s' ends at snapshot %" PRId64
                   "; it may have been rolled back or created anew",
                   wanted, name, latest);
  }
  if (timeline->earliest == NULL || wanted >= timeline->earliest->id) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_EXPIRED,
                 "the stream has missed the snapshots %" PRId64 " to %" PRId64
                 " of table '%s', which have expired; %" PRId64 " to %" PRId64 " are left",
                 wanted, timeline->earliest->id - 1, name, timeline->earliest->id, latest);
}

/* For when the snapshot at the position was not found. Fails unless it is yet to come, or has come
 * just now. */
static CP_STATUS check_reach(const cp_stream_planner *planner, cpaimon_monitor *monitor,
                             cpaimon_error *error) {
  cpaimon_status status;
  cp_timeline timeline;
  cp_snapshot *snapshot = NULL;
  cp_stored_table *table = planner->scan->table;
  int64_t id = planner->position.snapshot_id;
  bool has_changelogs = planner->keeps_changelogs && !planner->position.is_full;
  CP_TRY_OR(done, cp_timeline_open(table, has_changelogs, monitor, &timeline, error));
  CP_TRY_OR(done, fail_unless_within(planner, &timeline, error));
  if (timeline.latest == NULL || id > timeline.latest->id) goto done;
  CP_TRY_OR(done, find(planner, id, monitor, &snapshot, error));
  if (snapshot == NULL) {
    status = cp_fail(error, CPAIMON_EXPIRED,
                     "the stream has missed snapshot %" PRId64
                     " of table '%s', which is gone; the latest is %" PRId64,
                     id, table->name, timeline.latest->id);
  }

done:
  cp_snapshot_release(snapshot);
  cp_timeline_close(&timeline);
  return status;
}

static CP_STATUS read_options(cp_stream_planner *planner, cpaimon_error *error) {
  const cp_config *config = planner->scan->config;
  const cp_flag_option *keyed = &config->streams_overwrites,
                       *append = &config->streams_append_overwrites;
  const cp_flag_option *overwrites = planner->scan->engine == CP_ENGINE_NONE ? append : keyed;
  planner->follows_java = CP_OPTION_IS_SET(*keyed) || CP_OPTION_IS_SET(*append);
  planner->reads_overwrites = CP_TRY_OPTION(*overwrites, error);
  planner->last_watermark = CP_TRY_OPTION(config->last_watermark, error);
  planner->delay_millis = CP_TRY_OPTION(config->snapshot_delay_millis, error);
  planner->producer = CP_TRY_OPTION(config->producer, error);
  if (planner->compares_states) return CPAIMON_OK; /* A changelog holds no state. */
  return cp_config_keeps_changelogs(config, &planner->keeps_changelogs, error);
}

static CP_STATUS set_end(cp_stream_planner *planner, int64_t until, cpaimon_error *error) {
  const cp_stream_position *position = &planner->position;
  if (until == CPAIMON_LATEST) {
    planner->until = planner->latest_at_start;
    /* The state that was chosen may be newer still. */
    if (position->is_full && position->anchor != 0) {
      planner->until = CP_MAX(planner->until, position->snapshot_id);
    }
  } else if (until < 0) {
    return cp_fail(error, CPAIMON_INVALID, "a stream cannot end at snapshot %" PRId64, until);
  } else if (until > 0 && position->is_full && position->snapshot_id > until) {
    return cp_fail(error, CPAIMON_INVALID,
                   "the stream starts with the state of snapshot %" PRId64
                   ", so it cannot end at snapshot %" PRId64,
                   position->snapshot_id, until);
  } else if (until > 0) {
    planner->until = until;
  }
  planner->has_ended |= position->snapshot_id > planner->until;
  return CPAIMON_OK;
}

cpaimon_status cp_stream_planner_start(cp_stream_planner *planner, cp_branch_scan *scan,
                                       const cpaimon_stream_options *options, bool keeps_kinds,
                                       cpaimon_monitor *monitor, cpaimon_error *error) {
  *planner = (cp_stream_planner){.scan = scan,
                                 .keeps_kinds = keeps_kinds,
                                 .compares_states = options->before_images,
                                 .until = INT64_MAX,
                                 .checked_schema_id = scan->schema->id};
  CP_TRY(read_options(planner, error));
  cpaimon_status status;
  cp_timeline timeline;
  bool has_anchor;
  CP_TRY_OR(done,
            cp_timeline_open(scan->table, planner->keeps_changelogs, monitor, &timeline, error));
  if (timeline.latest != NULL) planner->latest_at_start = timeline.latest->id;
  CP_TRY_OR(done, cp_stream_start(&timeline, scan->config, options, &planner->position, error));
  CP_TRY_OR(done, check_anchor(planner, monitor, &has_anchor, error));
  CP_TRY_OR(done, set_end(planner, options->until, error));
  if (!has_anchor) status = check_reach(planner, monitor, error);

done:
  cp_timeline_close(&timeline);
  return status;
}

static CP_STATUS request_state(const cp_stream_planner *planner, const cp_snapshot *snapshot,
                               cp_plan_request *request, cpaimon_error *error) {
  *request = cp_plan_request_for(planner->scan, CP_PLAN_STATE, snapshot);
  request->min_creation_millis = planner->position.min_creation_millis;
  request->always_merges = planner->keeps_kinds;
  /* Records on the other levels have yet to produce their changelogs, which will follow. */
  return cp_plan_request_keep_produced(request, planner->scan, planner->producer, error);
}

/* False if Java passes over the snapshot. */
static bool choose_as_java(const cp_stream_planner *planner, const cp_snapshot *snapshot,
                           cpaimon_monitor *monitor, cp_plan_mode *mode) {
  bool is_overwrite = snapshot->commit_kind == CP_COMMIT_OVERWRITE;
  if (is_overwrite && planner->reads_overwrites) {
    *mode = CP_PLAN_OVERWRITE;
    return true;
  }
  *mode = planner->producer == CP_PRODUCER_NONE ? CP_PLAN_DELTA : CP_PLAN_CHANGELOG;
  bool has_changes = *mode == CP_PLAN_DELTA ? snapshot->commit_kind == CP_COMMIT_APPEND
                                            : snapshot->changelog_list.name != NULL;
  if (is_overwrite && !has_changes) {
    cp_monitor_warn(monitor,
                    "snapshot %" PRId64
                    " of table '%s' is an OVERWRITE, as a DELETE or UPDATE may "
                    "be, and is skipped; with no streaming-read-* option its changes are read",
                    snapshot->id, planner->scan->table->name);
  }
  return has_changes;
}

static CP_STATUS plan_comparison(const cp_stream_planner *planner, const cp_snapshot *snapshot,
                                 cpaimon_monitor *monitor, cp_plan **out, cpaimon_error *error) {
  cp_plan_request request = cp_plan_request_for_batch(planner->scan);
  request.snapshot = snapshot;
  if (planner->position.is_full) {
    request.min_creation_millis = planner->position.min_creation_millis;
    return cp_plan_create(planner->scan, &request, monitor, out, error);
  }
  request.mode = CP_PLAN_COMPARISON;
  request.skips_removals = planner->position.is_earliest;
  return cp_plan_commit_changes(planner->scan, request, monitor, out, error);
}

/* Leaves `*out` NULL if the snapshot is passed over. */
static CP_STATUS plan_snapshot(const cp_stream_planner *planner, const cp_snapshot *snapshot,
                               cpaimon_monitor *monitor, cp_plan **out, cpaimon_error *error) {
  if (planner->compares_states) return plan_comparison(planner, snapshot, monitor, out, error);
  cp_plan_request request = cp_plan_request_for(planner->scan, CP_PLAN_REWRITE, snapshot);
  cp_plan_mode mode;
  if (planner->position.is_full) {
    CP_TRY(request_state(planner, snapshot, &request, error));
  } else if (!planner->follows_java) {
    request.skips_removals = planner->position.is_earliest;
    return cp_plan_commit_changes(planner->scan, request, monitor, out, error);
  } else if (choose_as_java(planner, snapshot, monitor, &mode)) {
    request = cp_plan_request_for(planner->scan, mode, snapshot);
  } else {
    return CPAIMON_OK;
  }
  request.sees_postponed = planner->producer == CP_PRODUCER_NONE;
  return cp_plan_create(planner->scan, &request, monitor, out, error);
}

static CP_STATUS plan_step(cp_stream_planner *planner, cpaimon_monitor *monitor,
                           cp_snapshot_plan *step, cpaimon_error *error) {
  const cp_snapshot *snapshot = step->snapshot;
  if (!planner->has_planned) {
    cp_refresh refresh; /* The snapshot may be of another table that took this one's place. */
    cpaimon_status begun = cp_refresh_begin(planner->scan->table, monitor, &refresh, error);
    CP_TRY(cp_refresh_end(&refresh, begun, step->snapshot, error));
    planner->has_planned = true;
  }
  if (snapshot->schema_id > planner->checked_schema_id) {
    CP_TRY(cp_schema_drift_check(planner->scan, snapshot, monitor, error));
    planner->checked_schema_id = snapshot->schema_id;
  }
  cpaimon_status status = plan_snapshot(planner, snapshot, monitor, &step->plan, error);
  if (step->plan != NULL && cp_plan_split_count(step->plan) == 0) {
    cp_plan_release(step->plan);
    step->plan = NULL;
  }
  return cp_stream_planner_explain(planner, status, monitor, error);
}

static bool is_too_young(const cp_stream_planner *planner, const cp_snapshot *snapshot) {
  if (planner->delay_millis <= 0) return false;
  return snapshot->time_millis > cp_now_millis() - planner->delay_millis;
}

/* Snapshots expire from the oldest on, so while the one before is there, a missing one is yet to
 * come. That makes two requests for an idle look. Now and then a full check rules out a gap. */
static bool is_likely_to_come(cp_stream_planner *planner) {
  return planner->position.snapshot_id > planner->latest_at_start &&
         ++planner->idle_polls % LOOKS_BETWEEN_CHECKS != 0;
}

cpaimon_status cp_stream_planner_poll(cp_stream_planner *planner, cpaimon_monitor *monitor,
                                      cp_snapshot_plan *out, cpaimon_error *error) {
  CP_TRY(cp_monitor_check(monitor, error));
  if (planner->has_ended) return CPAIMON_OK;
  const cp_stream_position *position = &planner->position;
  CP_TRY(find(planner, position->snapshot_id, monitor, &out->snapshot, error));
  bool has_anchor;
  CP_TRY(check_anchor(planner, monitor, &has_anchor, error));
  if (out->snapshot == NULL) {
    return has_anchor && is_likely_to_come(planner) ? CPAIMON_OK
                                                    : check_reach(planner, monitor, error);
  }

  if (!position->is_full) {
    planner->has_ended = is_past_watermark(planner, out->snapshot);
    if (planner->has_ended || is_too_young(planner, out->snapshot)) {
      cp_snapshot_plan_destroy(out);
      return CPAIMON_OK;
    }
  }
  return plan_step(planner, monitor, out, error);
}

void cp_stream_planner_advance(cp_stream_planner *planner, const cp_snapshot_plan *step) {
  const cp_snapshot *snapshot = step->snapshot;
  planner->position = cp_stream_position_before(snapshot->id + 1);
  planner->position.anchor = cp_snapshot_identity(snapshot);
  planner->has_ended = snapshot->id >= planner->until || is_past_watermark(planner, snapshot);
}

cpaimon_status cp_stream_planner_explain(cp_stream_planner *planner, cpaimon_status status,
                                         cpaimon_monitor *monitor, cpaimon_error *error) {
  if (status != CPAIMON_NOT_FOUND) return status;
  cpaimon_error expiry;
  if (check_reach(planner, monitor, &expiry) == CPAIMON_EXPIRED) {
    return cp_fail_from(error, &expiry);
  }
  cp_error_prefix(error, "snapshot %" PRId64 " of table '%s', which may be expiring",
                  planner->position.snapshot_id, planner->scan->table->name);
  return status;
}

void cp_snapshot_plan_destroy(cp_snapshot_plan *step) {
  cp_plan_release(step->plan);
  cp_snapshot_release(step->snapshot);
  *step = (cp_snapshot_plan){0};
}
