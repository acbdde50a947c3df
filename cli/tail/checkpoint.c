#include "tail/checkpoint.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "tail/rotation.h"

cpaimon_status checkpoint_load(session *run, cpaimon_error *error) {
  state_file *state = &run->state;
  TRY(state_file_open(state, run->call.values[FLAG_STATE_FILE], error));
  if (run->output.path != NULL && is_file_at(fileno(state->locked), run->output.path)) {
    return fail(error, CPAIMON_INVALID, "--output and --state-file are the same file");
  }
  if (state->output.temporary == NULL) return CPAIMON_OK;
  TRY(rotation_publish(&state->output, error));
  state->output.size = -1;
  return state_file_save(state, state->position, error);
}

static STATUS save_position(session *run, cpaimon_error *error) {
  char position[CPAIMON_POSITION_SIZE];
  cpaimon_stream_position(run->stream, position, sizeof position);
  return state_file_save(&run->state, position, error);
}

static uint32_t add_to_checksum(uint32_t checksum, const char *text) {
  return text != NULL ? libdeflate_crc32(checksum, text, strlen(text) + 1)
                      : libdeflate_crc32(checksum, "\xff", 1);
}

static uint32_t add_types(uint32_t checksum, const struct ArrowSchema *schema) {
  checksum = add_to_checksum(add_to_checksum(checksum, schema->name), schema->format);
  for (int64_t i = 0; i < schema->n_children; i++)
    checksum = add_types(checksum, schema->children[i]);
  return checksum;
}

static STATUS describe_run(session *run, output_state *out, cpaimon_error *error) {
  static const flag_id deciding[] = {FLAG_FILTER, FLAG_FORMAT, FLAG_SPREADSHEET, FLAG_KEY_ORDER};
  struct ArrowSchema schema;
  TRY(session_schema(run, &schema, error));
  uint32_t columns = 0, settings = add_types(add_to_checksum(0, cpaimon_version()), &schema);
  for (int64_t i = 0; i < schema.n_children; i++)
    columns = add_to_checksum(columns, schema.children[i]->name);
  schema.release(&schema);
  for (size_t i = 0; i < COUNT_OF(deciding); i++)
    settings = add_to_checksum(settings, run->call.values[deciding[i]]);
  if (call_has(&run->call, FLAG_BEFORE_IMAGES))
    settings = add_to_checksum(settings, "before-images");
  const option_list *options = &run->call.table_options;
  for (size_t i = 0; i < options->count; i++) {
    settings =
        add_to_checksum(add_to_checksum(settings, options->items[i].key), options->items[i].value);
  }
  out->columns = columns;
  out->settings = settings;
  return CPAIMON_OK;
}

static STATUS open_for_appending(session *run, cpaimon_error *error) {
  destination *to = &run->output;
  appender_close(&run->appender);
  destination_close(to);
  TRY(destination_open(to, FILE_APPEND, error));
  if (to->path != NULL) sync_folder_of(to->path);
  appender_open(&run->appender, to, &run->state.output, run->state.was_writing);
  return CPAIMON_OK;
}

static STATUS skip_header(session *run, cpaimon_error *error) {
  cpaimon_writer_options options = run->output.options;
  options.write = appender_skip_header;
  options.context = &run->appender;
  TRY(session_create_writer(run, &options, error));
  return cpaimon_writer_finish(run->writer, error);
}

static STATUS start_text(session *run, bool is_within_snapshot, cpaimon_error *error) {
  destination *to = &run->output;
  appender *file = &run->appender;
  output_state *output = &run->state.output;
  const output_state saved = *output;
  TRY(open_for_appending(run, error));
  TRY(describe_run(run, output, error));
  bool is_known = file->is_known;
  if (file->reader == NULL) return session_create_writer(run, &to->options, error);

  cpaimon_writer_options options = to->options;
  bool has_header = !options.no_header && options.format != CPAIMON_OUTPUT_JSONL;
  if (is_known && run->state.was_writing && saved.settings != output->settings) {
    TRY(appender_cut_changes(file, cpaimon_stream_next_snapshot_id(run->stream), error));
  }
  if (!is_known && has_header) TRY(skip_header(run, error));
  /* Rows must not stand under the names of other columns. */
  bool needs_new_header = is_known
                              ? has_header && saved.size > 0 && saved.columns != output->columns
                              : file->has_other_header;
  if (needs_new_header && to->path != NULL && !to->is_special) {
    TRY(rotation_set_aside(to->path, output, error));
    TRY(open_for_appending(run, error));
  } else if (!is_known && is_within_snapshot) {
    appender_skip_all(file); /* The snapshot's earlier rows may equal those to come. */
  }
  options.no_header |= appender_size(file) > 0 && !needs_new_header;
  options.write = appender_write;
  options.context = file;
  return session_create_writer(run, &options, error);
}

cpaimon_status checkpoint_start_writing(session *run, cpaimon_error *error) {
  if (destination_is_binary(&run->output)) {
    TRY(session_start_writing(run, FILE_REPLACE, error));
  } else {
    TRY(start_text(run, !cpaimon_stream_is_between_snapshots(run->stream), error));
  }
  TRY(checkpoint_save(run, error));
  /* A CSV header is written at once, and is unsaved until the first snapshot is. */
  const cpaimon_writer_options *options = &run->output.options;
  bool has_header = options->format == CPAIMON_OUTPUT_CSV && !options->no_header;
  if (has_header && run->state.output.size == 0) state_file_begin(&run->state);
  return CPAIMON_OK;
}

static bool was_rotated(const session *run) {
  const destination *to = &run->output;
  struct stat status;
  return (to->path != NULL && !is_file_at(fileno(to->file), to->path)) ||
         (fstat(fileno(to->file), &status) == 0 && status.st_size < run->state.output.size);
}

cpaimon_status checkpoint_begin(session *run, cpaimon_error *error) {
  if (run->appender.reader == NULL) return CPAIMON_OK;
  if (was_rotated(run)) {
    run->state.was_writing = false;
    TRY(start_text(run, true, error));
  }
  state_file_begin(&run->state);
  return CPAIMON_OK;
}

cpaimon_status checkpoint_save(session *run, cpaimon_error *error) {
  TRY(destination_sync(&run->output, error));
  if (run->appender.reader != NULL) {
    output_state *output = &run->state.output;
    output->size = appender_size(&run->appender);
    output->checksum = checksum_before(fileno(run->appender.reader), output->size);
    output->is_empty = false;
  }
  return save_position(run, error);
}

/* The state names the finished file before that is renamed. So once the position has moved, this
 * run or the next renames it, and until then nobody sees it. */
static STATUS publish(session *run, bool has_rows, cpaimon_error *error) {
  destination *to = &run->output;
  output_state *output = &run->state.output;
  char temporary[PATH_MAX];
  TRY(destination_sync(to, error));
  if (realpath(to->temporary, temporary) == NULL) return fail_on_file(error, "write", to->path);
  sync_folder_of(temporary);
  output->temporary = keep_format("%s", temporary);
  output->path = keep_format("%.*s%s", (int)(file_name(temporary) - temporary), temporary,
                             file_name(to->path));
  TRY(save_position(run, error));
  to->temporary = NULL;

  TRY(rotation_publish(output, error));
  output->size = lseek(fileno(to->file), 0, SEEK_END);
  output->checksum = checksum_before(fileno(to->file), output->size);
  output->is_empty = !has_rows;
  return save_position(run, error);
}

cpaimon_status checkpoint_finish(session *run, bool has_rows, cpaimon_error *error) {
  destination *to = &run->output;
  if (to->temporary == NULL) return checkpoint_save(run, error);
  /* With nothing new, the last run's file stays as it is. */
  return has_rows || access(to->path, F_OK) != 0 ? publish(run, has_rows, error)
                                                 : save_position(run, error);
}
