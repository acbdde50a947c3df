/* Compacting an append table: merging small files, purging deleted rows, and sorting. */
#pragma once

#include "write/compact/job.h"

/* Fails for a sort that the table cannot have, even if the job has no partitions. */
CP_STATUS cp_compact_append(const cp_compaction_job *job, cpaimon_error *error);

/* Whether a writer should try CP_COMPACT_AFTER_WRITE on a bucket with so many live files. Never for
 * an unaware table, whose writers neither read its manifests nor conflict with each other. */
bool cp_append_compaction_is_due(const cp_write_spec *spec, int64_t live_files);
