/* The public cpaimon_table_writer, and the entry to write/.
 *
 * A caller's batches are converted to chunks (intake.c), whose rows get places (route/) and wait in
 * one buffer (buffer/). From there each bucket's rows are sorted, merged and encoded (files/), and
 * commit/ makes a snapshot of the files. Files that another commit has outdated are read back and
 * take the same way again (replay.c). Compaction (compact/) follows the commit (commit.c). */
#pragma once

#include "cpaimon/write.h"
#include "write/buffer/buffer.h"
#include "write/compact/writer_compaction.h"
#include "write/partition_matches.h"

typedef struct cpaimon_table_writer {
  /* Immutable. */
  cp_stored_table *opened; /* As the caller opened it. It keeps another branch alive. */
  cp_write_spec spec;
  cp_commit_options commit;     /* Less the identifier. */
  cp_partition_matches matches; /* What that borrows. */
  cp_options given;
  cp_file_layout data_layout;
  cp_file_layout changelog_layout;
  cp_memory *memory;
  cp_committer *committer;
  bool copies_batches;
  unsigned fork_generation;

  /* Of the commit in the making. */
  cp_changes changes;
  cp_file_sink sink;
  cp_router router;
  cp_write_buffer buffer;
  cp_writer_compaction compaction;
  int64_t rows;
  bool has_new_rows; /* Some have been written since prepared files were last added. */
  bool is_refreshed; /* The committer has looked at the table since the last commit. */
  bool has_failed;
  /* For prepared files: the names of those that were added, and of all in the snapshots after
   * `known_since`. */
  cp_interner known_files;
  int64_t known_since;
  bool has_known_files;
  bool has_passed_over; /* Some prepared files were in a snapshot already. */

  size_t row_bytes;   /* The size of the latest rows; 0 before any. */
  cp_buffer prepared; /* The latest result of cp_table_writer_prepare. */
} cp_table_writer;

CP_STATUS cp_table_writer_create(cp_stored_table *table,
                                 const cpaimon_table_writer_options *options,
                                 cpaimon_monitor *monitor, cp_table_writer **out,
                                 cpaimon_error *error);
void cp_table_writer_destroy(cp_table_writer *writer);

/* Every call that changes the writer lies between these two. The second gives `status`, and after a
 * failure drops what is not committed. */
CP_STATUS cp_table_writer_enter(const cp_table_writer *writer, cpaimon_error *error);
CP_STATUS cp_table_writer_leave(cp_table_writer *writer, cpaimon_status status);

/* These are as in the public header. But the caller releases the stream, and a batch that is left.
 */
CP_STATUS cp_table_writer_write(cp_table_writer *writer, const struct ArrowSchema *schema,
                                struct ArrowArray *batch, cpaimon_monitor *monitor,
                                cpaimon_error *error);
CP_STATUS cp_table_writer_write_stream(cp_table_writer *writer, struct ArrowArrayStream *stream,
                                       cpaimon_monitor *monitor, cpaimon_error *error);
CP_STATUS cp_table_writer_commit(cp_table_writer *writer, int64_t identifier,
                                 cpaimon_monitor *monitor, cpaimon_commit_result *out,
                                 cpaimon_error *error);
void cp_table_writer_abort(cp_table_writer *writer);
CP_STATUS cp_table_writer_route(const cp_table_writer *writer, const struct ArrowSchema *schema,
                                const struct ArrowArray *batch, struct ArrowSchema *out_schema,
                                struct ArrowArray *out, cpaimon_error *error);
/* Fills the writer's `prepared`. */
CP_STATUS cp_table_writer_prepare(cp_table_writer *writer, cpaimon_monitor *monitor,
                                  cpaimon_error *error);
CP_STATUS cp_table_writer_add_prepared(cp_table_writer *writer, cp_bytes prepared,
                                       cpaimon_monitor *monitor, cpaimon_error *error);

/* Steps that the files of this folder share. */

/* Has the committer look at the table, once for each commit. */
CP_STATUS cp_table_writer_refresh(cp_table_writer *writer, cpaimon_monitor *monitor,
                                  cpaimon_error *error);
/* Routes the chunk by its hints, unless they are NULL because it has its places, and buffers it.
 * The caller still destroys it. */
CP_STATUS cp_table_writer_add_chunk(cp_table_writer *writer, cp_chunk *chunk,
                                    const cp_route_hints *hints, cpaimon_monitor *monitor,
                                    cpaimon_error *error);
/* Puts all rows so far in files of the writer's changes. */
CP_STATUS cp_table_writer_finish_files(cp_table_writer *writer, cpaimon_monitor *monitor,
                                       cpaimon_error *error);
/* Forgets the commit in the making, and deletes no file that its changes list. */
void cp_table_writer_reset(cp_table_writer *writer, const cp_snapshot *committed);
