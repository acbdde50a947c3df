/* The compaction that goes with each of a writer's commits, unless the table is `write-only`.
 *
 * Most tables are compacted after the commit, if a bucket has enough runs, and a failure there is a
 * warning. But where compaction reveals the rows or makes their changelog, it is part of the write.
 * Then its files are written first, so that the commit fails as a whole if they cannot be. */
#pragma once

#include "base/containers/interner.h"
#include "write/compact/compactor.h"

/* Set up `compactor`, and zero the rest. */
typedef struct cp_writer_compaction {
  cp_compactor compactor;
  cp_interner buckets; /* Those that were written to: each one's number, and then its partition. */
  bool is_prepared;
  cp_increment replaced; /* An overwrite's own files, which its compaction has merged. */
} cp_writer_compaction;

CP_STATUS cp_writer_compaction_note(cp_writer_compaction *self, cp_bytes partition, int32_t bucket,
                                    cpaimon_error *error);

/* Call before committing `changes`. An overwrite's files may be replaced by compacted ones. */
CP_STATUS cp_writer_compaction_prepare(cp_writer_compaction *self, const cp_commit_options *commit,
                                       cp_changes *changes, cpaimon_monitor *monitor,
                                       cpaimon_error *error);
/* Call after the commit, even if it was passed over. `*snapshot_id` is set to the compaction's
 * snapshot, or to 0. The commit stands whatever the status. */
CP_STATUS cp_writer_compaction_finish(cp_writer_compaction *self, const cp_commit_options *commit,
                                      const cp_commit_result *result, cpaimon_monitor *monitor,
                                      int64_t *snapshot_id, cpaimon_error *error);

/* Whether the commit's rows or changelog wait for its compaction. */
bool cp_writer_compaction_is_needed(const cp_write_spec *spec);

/* Deletes what was prepared. */
void cp_writer_compaction_abort(cp_writer_compaction *self);
void cp_writer_compaction_destroy(cp_writer_compaction *self);
