#include "write/table_writer.h"

#include <stdlib.h>

#include "base/platform/fork.h"
#include "write/replay.h"

static CP_STATUS choose_mode(cp_table_writer *writer, const cpaimon_table_writer_options *options,
                             cpaimon_error *error) {
  cp_write_spec *spec = &writer->spec;
  if ((unsigned)options->mode > CPAIMON_WRITE_OVERWRITE_STATIC) {
    return cp_fail(error, CPAIMON_INVALID, "there is no write mode %d", (int)options->mode);
  }
  if (options->partition_count > 0 &&
      (options->mode != CPAIMON_WRITE_OVERWRITE_STATIC || options->partition == NULL)) {
    return cp_fail(error, CPAIMON_INVALID, "only a static overwrite takes a partition");
  }
  bool is_dynamic =
      options->mode == CPAIMON_WRITE_OVERWRITE && spec->write_config.overwrites_dynamically;
  CP_TRY(cp_partition_matches_parse(spec, options->partition, options->partition_count,
                                    &writer->matches, error));
  writer->commit = (cp_commit_options){.mode = options->mode == CPAIMON_WRITE_INSERT ? CP_APPEND
                                               : is_dynamic ? CP_OVERWRITE_DYNAMIC
                                                            : CP_OVERWRITE_STATIC,
                                       .matches = writer->matches.items,
                                       .match_count = writer->matches.count,
                                       .redo = cp_table_writer_redo,
                                       .context = writer};
  return CPAIMON_OK;
}

static CP_STATUS open_parts(cp_table_writer *writer, const cpaimon_table_writer_options *options,
                            cpaimon_error *error) {
  const cp_write_spec *spec = &writer->spec;
  CP_TRY(choose_mode(writer, options, error));
  CP_TRY(cp_file_layout_init(&writer->data_layout, spec, 0, false, error));
  /* An overwrite commits no changelog. */
  bool has_changelog = cp_write_spec_has_keys(spec) && writer->commit.mode == CP_APPEND &&
                       spec->config->producer.value == CP_PRODUCER_INPUT;
  if (has_changelog) CP_TRY(cp_file_layout_init(&writer->changelog_layout, spec, 0, true, error));
  CP_TRY(cp_committer_open(spec->table, spec->schema, spec->config, options->commit_user,
                           &writer->committer, error));
  writer->memory = CP_TRY_ALLOC(cp_memory_create_child(spec->runtime->memory), error);
  writer->compaction.compactor = (cp_compactor){spec, &writer->given, writer->committer};
  writer->sink = (cp_file_sink){spec, writer->memory, &writer->changes};
  writer->router =
      (cp_router){spec, writer->committer, &writer->commit, &writer->changes, writer->memory};
  writer->buffer = (cp_write_buffer){&writer->router, &writer->sink, &writer->data_layout,
                                     has_changelog ? &writer->changelog_layout : NULL};
  return CPAIMON_OK;
}

cpaimon_status cp_table_writer_create(cp_stored_table *table,
                                      const cpaimon_table_writer_options *options,
                                      cpaimon_monitor *monitor, cp_table_writer **out,
                                      cpaimon_error *error) {
  cp_table_writer *writer = CP_TRY_ALLOC(calloc(1, sizeof *writer), error);
  writer->opened = CP_RETAIN(table);
  writer->copies_batches = options->copies_batches;
  writer->fork_generation = cp_fork_generation();
  cpaimon_status status =
      cp_options_set_all(&writer->given, options->options, options->option_count, error);
  if (status == CPAIMON_OK)
    status = cp_write_spec_open(table, &writer->given, options->threads, options->memory_limit,
                                monitor, &writer->spec, error);
  if (status == CPAIMON_OK) status = open_parts(writer, options, error);
  return CP_HAND_OVER(status, out, writer, cp_table_writer_destroy(writer));
}

/* A forked child has a copy of the writer, but the files are still its parent's. */
static bool is_inherited(const cp_table_writer *writer) {
  return writer->fork_generation != cp_fork_generation();
}

void cp_table_writer_reset(cp_table_writer *writer, const cp_snapshot *committed) {
  cp_write_buffer_clear(&writer->buffer);
  cp_router_end_commit(&writer->router, committed);
  cp_changes_destroy(&writer->changes);
  cp_interner_destroy(&writer->known_files);
  writer->rows = 0;
  writer->has_new_rows = writer->is_refreshed = false;
  writer->has_known_files = writer->has_passed_over = false;
}

void cp_table_writer_abort(cp_table_writer *writer) {
  if (is_inherited(writer)) return;
  cp_file_sink_abort(&writer->sink);
  cp_writer_compaction_abort(&writer->compaction);
  cp_committer_discard(writer->committer, &writer->changes);
  cp_table_writer_reset(writer, NULL);
  writer->has_failed = false;
}

void cp_table_writer_destroy(cp_table_writer *writer) {
  if (writer == NULL || is_inherited(writer)) return;
  if (writer->memory != NULL) cp_table_writer_abort(writer);
  cp_buffer_destroy(&writer->prepared);
  cp_writer_compaction_destroy(&writer->compaction);
  cp_committer_close(writer->committer);
  cp_memory_release(writer->memory);
  cp_file_layout_destroy(&writer->changelog_layout);
  cp_file_layout_destroy(&writer->data_layout);
  cp_partition_matches_destroy(&writer->matches);
  cp_options_destroy(&writer->given);
  cp_write_spec_destroy(&writer->spec);
  cp_stored_table_release(writer->opened);
  free(writer);
}

cpaimon_status cp_table_writer_enter(const cp_table_writer *writer, cpaimon_error *error) {
  if (is_inherited(writer)) {
    return cp_fail(error, CPAIMON_INVALID,
                   "a forked process cannot use its parent's writer; make another");
  }
  if (!writer->has_failed) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_INVALID,
                 "an earlier call failed, and the rows since the last commit were dropped; abort "
                 "the writer to start over");
}

cpaimon_status cp_table_writer_leave(cp_table_writer *writer, cpaimon_status status) {
  if (status != CPAIMON_OK) cp_table_writer_abort(writer);
  writer->has_failed = status != CPAIMON_OK;
  return status;
}

cpaimon_status cp_table_writer_refresh(cp_table_writer *writer, cpaimon_monitor *monitor,
                                       cpaimon_error *error) {
  if (writer->is_refreshed) return CPAIMON_OK;
  writer->is_refreshed = true;
  return cp_committer_refresh(writer->committer, monitor, error);
}

/* Sequence numbers are asked for as late as can be, so that fewer commits come in between. */
static CP_STATUS flush(cp_table_writer *writer, bool is_last, cpaimon_monitor *monitor,
                       cpaimon_error *error) {
  if (writer->spec.bucket_mode != CP_BUCKETS_UNAWARE)
    CP_TRY(cp_table_writer_refresh(writer, monitor, error));
  return cp_write_buffer_flush(&writer->buffer, is_last, monitor, error);
}

cpaimon_status cp_table_writer_add_chunk(cp_table_writer *writer, cp_chunk *chunk,
                                         const cp_route_hints *hints, cpaimon_monitor *monitor,
                                         cpaimon_error *error) {
  if (writer->spec.bucket_mode >= CP_BUCKETS_DYNAMIC)
    CP_TRY(cp_table_writer_refresh(writer, monitor, error));
  if (hints != NULL) CP_TRY(cp_router_route(&writer->router, chunk, hints, monitor, error));
  CP_TRY(cp_write_buffer_add(&writer->buffer, chunk, error));
  return cp_write_buffer_is_full(&writer->buffer) ? flush(writer, false, monitor, error)
                                                  : CPAIMON_OK;
}

cpaimon_status cp_table_writer_finish_files(cp_table_writer *writer, cpaimon_monitor *monitor,
                                            cpaimon_error *error) {
  CP_TRY(flush(writer, true, monitor, error));
  return cp_router_finish(&writer->router, monitor, error);
}
