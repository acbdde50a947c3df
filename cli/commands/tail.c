/* Following a table. With a state file, each change reaches an output file exactly once: see
 * checkpoint.h. With a consumer, at least once: see delivery.h. */
#include <strings.h>
#include <unistd.h>

#include "commands/commands.h"
#include "files.h"
#include "request.h"
#include "tail/checkpoint.h"
#include "tail/delivery.h"
#include "text.h"

static STATUS choose_start(const char *from, cpaimon_stream_options *out, cpaimon_error *error) {
  if (from == NULL) {
    out->start = CPAIMON_START_DEFAULT;
  } else if (strcasecmp(from, "latest") == 0) {
    out->start = CPAIMON_START_LATEST;
  } else if (strcasecmp(from, "earliest") == 0) {
    out->start = CPAIMON_START_EARLIEST;
  } else if (strcasecmp(from, "full") == 0) {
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
  if (strcasecmp(until, "latest") == 0 || (parse_count(until, &out->until) && out->until > 0)) {
    return CPAIMON_OK;
  }
  return fail(error, CPAIMON_INVALID, "--until takes latest or a snapshot id, not '%s'", until);
}

static STATUS open_stream(session *run, cpaimon_stream_options *options, cpaimon_error *error) {
  const char *state_path = run->call.values[FLAG_STATE_FILE];
  TRY(choose_start(run->call.values[FLAG_FROM], options, error));
  TRY(choose_end(run->call.values[FLAG_UNTIL], options, error));
  if (state_path != NULL) TRY(checkpoint_load(run, error));
  options->position = run->state.position;
  options->consumer = run->call.values[FLAG_CONSUMER];
  options->reports_progress = state_path != NULL || options->consumer != NULL;
  options->before_images = call_has(&run->call, FLAG_BEFORE_IMAGES);

  cpaimon_scan_options request;
  TRY(request_prepare(run, &request, error));
  cpaimon_status status =
      cpaimon_table_stream(run->table, &request, options, run->monitor, &run->stream, error);
  if (status != CPAIMON_OK && options->position != NULL) {
    return fail(error, status == CPAIMON_INVALID ? CPAIMON_CORRUPT : status, "%s",
                keep_format("resuming from '%s': %s", state_path, error->message));
  }
  TRY(status);
  return cpaimon_stream_read(run->stream, run->monitor, &run->batches, error);
}

/* This comes after the state file is saved, so that the consumer is never ahead of that. */
static STATUS acknowledge(session *run, cpaimon_error *error) {
  return cpaimon_stream_acknowledge(run->stream, NULL, run->monitor, error);
}

/* With `is_live`, each snapshot's rows are handed over, and its position saved, as it ends. */
static STATUS copy_changes(session *run, bool is_live, bool *has_rows, cpaimon_error *error) {
  bool has_state = call_has(&run->call, FLAG_STATE_FILE);
  if (is_live && run->output.options.format != CPAIMON_OUTPUT_TABLE) {
    TRY(cpaimon_writer_flush(run->writer, error));
  }
  for (bool starts_snapshot = true;;) {
    struct ArrowArray batch;
    TRY(session_next_batch(run, &batch, error));
    if (batch.release == NULL) return CPAIMON_OK;
    *has_rows |= batch.length > 0;
    cpaimon_status status =
        has_state && starts_snapshot ? checkpoint_begin(run, error) : CPAIMON_OK;
    if (status == CPAIMON_OK) status = cpaimon_writer_write(run->writer, &batch, error);
    batch.release(&batch);
    TRY(status);
    starts_snapshot = cpaimon_stream_is_between_snapshots(run->stream);
    if (is_live && starts_snapshot) {
      TRY(cpaimon_writer_flush(run->writer, error));
      TRY(delivery_wait(run, error));
      if (has_state) TRY(checkpoint_save(run, error));
      TRY(acknowledge(run, error));
    }
  }
}

static STATUS finish(session *run, bool has_rows, cpaimon_error *error) {
  destination *to = &run->output;
  TRY(cpaimon_writer_finish(run->writer, error));
  TRY(delivery_wait(run, error));
  if (call_has(&run->call, FLAG_STATE_FILE)) return checkpoint_finish(run, has_rows, error);
  if (!call_has(&run->call, FLAG_CONSUMER) || to->temporary == NULL) {
    return destination_commit(to, error);
  }
  /* With nothing new, the last run's file stays as it is. */
  if (!has_rows && access(to->path, F_OK) == 0) return CPAIMON_OK;
  TRY(delivery_keep_earlier(run, error));
  TRY(destination_commit(to, error));
  sync_folder_of(to->path);
  return CPAIMON_OK;
}

cpaimon_status run_tail(session *run, cpaimon_error *error) {
  destination *to = &run->output;
  /* Fitting a terminal would leave out the last columns, and those say what the change is. */
  to->options.width = 0;
  bool ends = call_has(&run->call, FLAG_UNTIL) || call_has(&run->call, FLAG_LIMIT);
  bool has_state = call_has(&run->call, FLAG_STATE_FILE);
  bool is_live = destination_is_binary(to) ? to->path == NULL && !destination_has_footer(to)
                                           : to->path == NULL || has_state || !ends;
  if (to->is_uri && (!ends || has_state || call_has(&run->call, FLAG_CONSUMER))) {
    return fail(error, CPAIMON_INVALID,
                "a file at a URI appears only once it is whole, so tail needs --until or --limit, "
                "and takes no --state-file or --consumer");
  }
  if (!is_live && !ends) {
    return fail(error, CPAIMON_INVALID,
                "a Parquet or Arrow file must be finished, so tail needs --until or --limit");
  }

  cpaimon_stream_options options = CPAIMON_STREAM_OPTIONS_INIT;
  TRY(open_stream(run, &options, error));
  if (is_live) TRY(delivery_keep_earlier(run, error));
  TRY(has_state ? checkpoint_start_writing(run, error)
                : session_start_writing(run, is_live ? FILE_TRUNCATE : FILE_REPLACE, error));
  if (options.consumer != NULL && is_live && to->is_regular_file && to->path != NULL) {
    sync_folder_of(to->path);
  }
  if (has_state) TRY(acknowledge(run, error));
  if (to->is_terminal && !ends) {
    fprintf(stderr, "Following %s. Ctrl-C stops.\n", printable(cpaimon_table_name(run->table)));
  }
  /* If nothing is waited for or saved, a table can take its widths from many snapshots. */
  bool is_at_once = options.until == CPAIMON_LATEST && !options.reports_progress;
  bool has_rows = false;
  TRY(copy_changes(run, is_live && !is_at_once, &has_rows, error));
  TRY(finish(run, has_rows, error));
  return acknowledge(run, error);
}
