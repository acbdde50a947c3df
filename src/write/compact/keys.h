/* Compacting a key table's buckets. */
#pragma once

#include "write/compact/job.h"

CP_STATUS cp_compact_keys(const cp_compaction_job *job, cpaimon_error *error);
