/* The changelog of a compaction: how the rows of some keys differ from what they were. */
#pragma once

#include "write/compact/key_files.h"
#include "write/files/run_writer.h"

/* `before` merges to the old rows of the keys that have new records, and `after` to their new rows.
 * Writes +I, -D, or -U and then +U for each. Only `before` may be empty. */
CP_STATUS cp_write_changelog(const cp_bucket_reader *reader, const cp_key_inputs *before,
                             const cp_key_inputs *after, bool merges_lone_records,
                             cp_run_writer *output, cpaimon_error *error);
/* The same, but only for the rows that differ. It takes `after`, even on failure: batches of the
 * spec's `record` in key order. */
CP_STATUS cp_write_differences(const cp_bucket_reader *reader, const cp_key_inputs *before,
                               cp_batches *after, cp_run_writer *output, cpaimon_error *error);
