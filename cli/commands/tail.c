/* Following a table. The position is saved only after the rows before it are written, so a kill
 * can repeat the snapshot in progress but never lose a change. */
#include <string.h>

#include "commands/commands.h"
#include "request.h"
#include "state_file.h"
#include "text.h"

static STATUS choose_start(const char *from, cpaimon_stream_options *out, cpaimon_error *error) {
  if (from == NULL) {
    out->start = CPAIMON_START_DEFAULT;
  } else if (strcmp(from, "latest") == 0) {
    out->start = CPAIMON_START_LATEST;
  } else if (strcmp(from, "earliest") == 0) {
    out->start = CPAIMON_START_EARLIEST;
  } else if (strcmp(from, "full") == 0) {
    out->start = CPAIMON_START_FULL;
  } else if (parse_count(from, &out->start_snapshot_id)) {
    out->start = CPAIMON_START_SNAPSHOT;
  } else {
    return fail(error, CPAIMON_INVALID,
                "--from takes latest, earliest, full or a snapshot id, not '%s'", from);
  }
  return CPAIMON_OK;
}

static STATUS choose_end(const char *until, cpaimon_stream_options *out, cpaimon_error *error) {
  if (until == NULL) return CPAIMON_OK;
  out->until = CPAIMON_LATEST;
  if (strcmp(until, "latest") == 0 || (parse_count(until, &out->until) && out->until > 0)) {
    return CPAIMON_OK;
  }
  return fail(error, CPAIMON_INVALID, "--until takes latest or a snapshot id, not '%s'", until);
}

static STATUS save_position(session *run, cpaimon_error *error) {
  const char *path = run->call.values[FLAG_STATE_FILE];
  if (path == NULL) return CPAIMON_OK;
  if (run->output.file != NULL) TRY(destination_sync(&run->output, error));
  char position[CPAIMON_POSITION_SIZE];
  cpaimon_stream_position(run->stream, position, sizeof position);
  return state_file_save(path, position, error);
}

static STATUS open_stream(session *run, cpaimon_stream_options *options, cpaimon_error *error) {
  const char *state_file = run->call.values[FLAG_STATE_FILE];
  TRY(choose_start(run->call.values[FLAG_FROM], options, error));
  TRY(choose_end(run->call.values[FLAG_UNTIL], options, error));
  if (state_file != NULL) TRY(state_file_load(state_file, &options->position, error));
  options->reports_progress = state_file != NULL;

  cpaimon_scan_options request;
  TRY(request_prepare(run, &request, error));
  cpaimon_status status =
      cpaimon_table_stream(run->table, &request, options, run->monitor, &run->stream, error);
  if (status != CPAIMON_OK && options->position != NULL) {
    return fail(error, status == CPAIMON_INVALID ? CPAIMON_CORRUPT : status, "%s",
                keep_format("resuming from '%s': %s", state_file, error->message));
  }
  TRY(status);
  return cpaimon_stream_read(run->stream, run->monitor, &run->batches, error);
}

/* With `is_live`, each snapshot's rows are handed over, and its position saved, as it ends. */
static STATUS copy_changes(session *run, bool is_live, cpaimon_error *error) {
  if (is_live && run->output.options.format != CPAIMON_OUTPUT_TABLE) {
    TRY(cpaimon_writer_flush(run->writer, error));
  }
  for (;;) {
    struct ArrowArray batch;
    TRY(session_next_batch(run, &batch, error));
    if (batch.release == NULL) return CPAIMON_OK;
    cpaimon_status status = cpaimon_writer_write(run->writer, &batch, error);
    batch.release(&batch);
    TRY(status);
    if (is_live && cpaimon_stream_is_between_snapshots(run->stream)) {
      TRY(cpaimon_writer_flush(run->writer, error));
      TRY(save_position(run, error));
    }
  }
}

cpaimon_status run_tail(session *run, cpaimon_error *error) {
  destination *to = &run->output;
  /* Fitting a terminal would leave out the last columns, and those say what the change is. */
  to->options.width = 0;
  bool ends = call_has(&run->call, FLAG_UNTIL) || call_has(&run->call, FLAG_LIMIT);
  /* A run that resumes adds to its file, since the earlier rows will not come again. */
  bool appends = call_has(&run->call, FLAG_STATE_FILE) && !destination_is_binary(to);
  bool is_live = to->options.format != CPAIMON_OUTPUT_PARQUET &&
                 (to->path == NULL || appends || (!ends && !destination_is_binary(to)));
  if (!is_live && !ends) {
    return fail(error, CPAIMON_INVALID,
                "a Parquet or Arrow file must be finished, so tail needs --until or --limit");
  }

  cpaimon_stream_options options = CPAIMON_STREAM_OPTIONS_INIT;
  TRY(open_stream(run, &options, error));
  bool resumes = options.position != NULL;
  TRY(session_start_writing(run,
                            !is_live  ? FILE_REPLACE
                            : resumes ? FILE_APPEND
                                      : FILE_TRUNCATE,
                            error));
  if (!resumes) TRY(save_position(run, error));
  if (to->is_terminal && !ends) {
    fprintf(stderr, "Following %s. Ctrl-C stops.\n", printable(run->call.operand));
  }
  /* If nothing is waited for or saved, a table can take its widths from many snapshots. */
  bool is_at_once = options.until == CPAIMON_LATEST && !call_has(&run->call, FLAG_STATE_FILE);
  TRY(copy_changes(run, is_live && !is_at_once, error));
  TRY(cpaimon_writer_finish(run->writer, error));
  if (call_has(&run->call, FLAG_STATE_FILE)) TRY(destination_sync(&run->output, error));
  TRY(destination_commit(&run->output, error));
  return save_position(run, error);
}
