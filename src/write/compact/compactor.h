/* Compacts buckets and commits that, for a writer or on request. It always writes with the table's
 * newest schema, since the files that it reads may have it. One thread at a time. */
#pragma once

#include "write/compact/job.h"

/* Set the members above `spec`, which are borrowed, and zero the others. */
typedef struct cp_compactor {
  const cp_write_spec *origin; /* Gives the table and the limits. */
  const cp_options *given;     /* The caller's. */
  cp_committer *committer;

  cp_write_spec *spec;
  cp_memory *memory;
  cp_changes changes;
  cp_file_sink sink;
  cp_snapshot_mark base; /* What the changes were made from. */
} cp_compactor;

typedef struct cp_compaction_order {
  cp_compaction_job job; /* Less the sink and the partitions. */
  const cp_bucket_name *buckets;
  size_t bucket_count;
  /* These two are as for cp_committer_live_files. */
  const cp_entry_list *pending;
  bool ignores_table;
  int64_t identifier;
} cp_compaction_order;

typedef struct cp_compaction_counts {
  int64_t snapshot_id; /* The last that was made, or 0. */
  int64_t removed_files;
  int64_t removed_bytes;
  int64_t added_files;
  int64_t added_bytes;
  int64_t moved_files; /* Those that only changed their level. */
} cp_compaction_counts;

/* Writes the files and fills `changes`, as of the committer's snapshot. A failure leaves nothing.
 * CPAIMON_CONFLICT if files have expired meanwhile. */
CP_STATUS cp_compactor_prepare(cp_compactor *compactor, const cp_compaction_order *order,
                               cpaimon_error *error);
/* Commits `changes` if there are any, and adds them to `counts`. In any case they are then gone. */
CP_STATUS cp_compactor_commit(cp_compactor *compactor, const cp_compaction_order *order,
                              cp_compaction_counts *counts, cpaimon_error *error);
/* Both steps, and after a conflict both again for each bucket by itself. */
CP_STATUS cp_compactor_run(cp_compactor *compactor, const cp_compaction_order *order,
                           cp_compaction_counts *counts, cpaimon_error *error);

/* Drops `changes`, and deletes their files. */
void cp_compactor_discard(cp_compactor *compactor);
void cp_compactor_destroy(cp_compactor *compactor);
