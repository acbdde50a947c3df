#include "scan/stream/stream_start.h"

#include <inttypes.h>

#include "scan/stream/consumer_file.h"
#include "table/selector.h"

static int64_t id_of(const cp_snapshot *snapshot, int64_t otherwise) {
  return snapshot != NULL ? snapshot->id : otherwise;
}

/* The state of a table that was never written to is empty, so its changes are all there is. */
static cp_stream_position full_state_of(const cp_snapshot *snapshot) {
  cp_stream_position position = cp_stream_position_before(id_of(snapshot, 1));
  position.is_full = snapshot != NULL;
  return position;
}

static CP_STATUS start_at_id(const cp_timeline *timeline, const cp_snapshot *earliest, int64_t id,
                             cp_stream_position *out, cpaimon_error *error) {
  if (id < 0 || id > CP_MAX_SNAPSHOT_ID) {
    return cp_fail(error, CPAIMON_INVALID, "%" PRId64 " is no snapshot's id", id);
  }
  *out = cp_stream_position_before(CP_MAX(id, 1));
  if (out->snapshot_id < id_of(earliest, 1)) {
    return cp_fail(error, CPAIMON_EXPIRED,
                   "the stream cannot start at snapshot %" PRId64
                   " of table '%s', which has expired; %" PRId64 " to %" PRId64 " are left",
                   out->snapshot_id, timeline->table->name, earliest->id,
                   id_of(timeline->latest, earliest->id));
  }
  if (id > id_of(timeline->latest, 0) + 1) {
    cp_monitor_warn(timeline->monitor, "table '%s' has not yet reached snapshot %" PRId64,
                    timeline->table->name, id);
  }
  return CPAIMON_OK;
}

/* A changelog holds no state, so here the earliest is a snapshot. */
static CP_STATUS start_with_state_at(const cp_timeline *timeline, int64_t id,
                                     cp_stream_position *out, cpaimon_error *error) {
  cp_snapshot *earliest;
  CP_TRY(cp_snapshot_earliest(timeline->table, timeline->monitor, &earliest, error));
  cpaimon_status status = start_at_id(timeline, earliest, id, out, error);
  out->is_full = earliest != NULL || id > 1;
  cp_snapshot_release(earliest);
  return status;
}

static CP_STATUS start_at_compaction(const cp_timeline *timeline, const cp_config *config,
                                     cp_stream_position *out, cpaimon_error *error) {
  cpaimon_status status;
  cp_timeline snapshots;
  cp_snapshot *compacted = NULL;
  CP_TRY_OR(done, cp_timeline_open(timeline->table, false, timeline->monitor, &snapshots, error));
  CP_TRY_OR(done, cp_timeline_last_compacted(&snapshots, config, &compacted, error));
  *out = full_state_of(compacted);

done:
  cp_snapshot_release(compacted);
  cp_timeline_close(&snapshots);
  return status;
}

static CP_STATUS start_at_time(const cp_timeline *timeline, int64_t millis, cp_stream_position *out,
                               cpaimon_error *error) {
  *out = cp_stream_position_before(0);
  CP_TRY(cp_timeline_check_covers(timeline, millis, "the stream", error));
  return cp_timeline_first_since(timeline, millis, &out->snapshot_id, error);
}

static cp_stream_position new_files_since(const cp_timeline *timeline, int64_t millis) {
  cp_stream_position position = full_state_of(timeline->latest);
  position.min_creation_millis = millis;
  return position;
}

static CP_STATUS start_as_selected(const cp_timeline *timeline, const cp_config *config,
                                   cp_stream_position *out, cpaimon_error *error) {
  cp_selector selector;
  CP_TRY(cp_selector_parse(config, &selector, error));
  switch (selector.kind) {
    case CP_SELECT_DEFAULT:
    case CP_SELECT_LATEST: *out = cp_stream_position_before(id_of(timeline->latest, 0) + 1); break;
    case CP_SELECT_LATEST_FULL: *out = full_state_of(timeline->latest); break;
    case CP_SELECT_COMPACTED_FULL: return start_at_compaction(timeline, config, out, error);
    case CP_SELECT_SNAPSHOT:
      return start_at_id(timeline, timeline->earliest, selector.number, out, error);
    case CP_SELECT_SNAPSHOT_FULL: return start_with_state_at(timeline, selector.number, out, error);
    case CP_SELECT_TIME: return start_at_time(timeline, selector.number, out, error);
    case CP_SELECT_FILE_CREATION_TIME: *out = new_files_since(timeline, selector.number); break;
    case CP_SELECT_CREATION_TIME: {
      int64_t id;
      CP_TRY(cp_timeline_first_since_complete(timeline, selector.number, &id, error));
      *out = id != 0 ? cp_stream_position_before(id) : new_files_since(timeline, selector.number);
      break;
    }
    default:
      return cp_fail(error, CPAIMON_INVALID, "%s=%s is for batch reads, and cannot start a stream",
                     selector.key, selector.text);
  }
  return CPAIMON_OK;
}

static CP_STATUS check_consumer(const cp_timeline *timeline, const char *name, int64_t next_id,
                                cpaimon_error *error) {
  /* The consumer may have moved on since the timeline was opened. */
  cp_snapshot *latest;
  CP_TRY(cp_snapshot_latest(timeline->table, timeline->monitor, &latest, error));
  int64_t latest_id = id_of(latest, 0);
  cp_snapshot_release(latest);
  if (next_id <= latest_id + 1) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_EXPIRED,
                 "consumer '%s' is at snapshot %" PRId64
                 ", but table '%s' ends at snapshot %" PRId64,
                 name, next_id, timeline->table->name, latest_id);
}

/* 0 if no consumer decides. */
static CP_STATUS ask_consumer(const cp_timeline *timeline, const cp_config *config,
                              int64_t *next_id, cpaimon_error *error) {
  *next_id = 0;
  bool ignores_progress = CP_TRY_OPTION(config->ignores_consumer_progress, error);
  const char *name = config->consumer_id.value;
  if (name == NULL || ignores_progress) return CPAIMON_OK;
  CP_TRY(cp_consumer_find(timeline->table, name, timeline->monitor, next_id, error));
  if (*next_id == 0) {
    cp_monitor_warn(timeline->monitor, "table '%s' has no consumer '%s', and none is created",
                    timeline->table->name, name);
  }
  return check_consumer(timeline, name, *next_id, error);
}

/* Leaves the snapshot id of `*out` 0 if the stream's own consumer does not decide. */
static CP_STATUS resume_consumer(const cp_timeline *timeline, const cp_config *config,
                                 const char *name, cp_stream_position *out, cpaimon_error *error) {
  *out = cp_stream_position_before(0);
  if (name == NULL || CP_TRY_OPTION(config->ignores_consumer_progress, error)) return CPAIMON_OK;
  CP_TRY(cp_consumer_load(timeline->table, name, timeline->monitor, out, error));
  return check_consumer(timeline, name, out->snapshot_id, error);
}

cpaimon_status cp_stream_start(const cp_timeline *timeline, const cp_config *config,
                               const cpaimon_stream_options *options, cp_stream_position *out,
                               cpaimon_error *error) {
  if (options->position != NULL) return cp_stream_position_parse(options->position, out, error);
  CP_TRY(resume_consumer(timeline, config, options->consumer, out, error));
  if (out->snapshot_id != 0) return CPAIMON_OK;
  switch (options->start) {
    case CPAIMON_START_DEFAULT: {
      int64_t next_id;
      CP_TRY(ask_consumer(timeline, config, &next_id, error));
      if (next_id == 0) return start_as_selected(timeline, config, out, error);
      *out = cp_stream_position_before(next_id);
      return CPAIMON_OK;
    }
    case CPAIMON_START_LATEST:
      *out = cp_stream_position_before(id_of(timeline->latest, 0) + 1);
      return CPAIMON_OK;
    case CPAIMON_START_EARLIEST:
      *out = cp_stream_position_before(id_of(timeline->earliest, 1));
      out->is_earliest = out->snapshot_id > 1;
      return CPAIMON_OK;
    case CPAIMON_START_FULL: *out = full_state_of(timeline->latest); return CPAIMON_OK;
    case CPAIMON_START_SNAPSHOT:
      return start_at_id(timeline, timeline->earliest, options->start_snapshot_id, out, error);
  }
  return cp_fail(error, CPAIMON_INVALID, "%d is no start of a stream", (int)options->start);
}
