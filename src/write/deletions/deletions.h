/* The deletion vectors of one bucket, while a writer changes them. An unaware table's lie in bucket
 * 0 of each partition. One thread at a time, which may be a pool's. The calls block. */
#pragma once

#include "write/files/sink.h"

typedef struct cp_deletions cp_deletions;

/* `indexes` are what cp_committer_indexes gives for the partition. Those of other buckets and types
 * are passed over, and the rest are copied. Borrows the sink, which has begun. Touches no storage.
 */
CP_STATUS cp_deletions_open(cp_file_sink *sink, cp_bytes partition, int32_t bucket,
                            const cp_index_entry *indexes, size_t index_count, cp_deletions **out,
                            cpaimon_error *error);
/* Accepts NULL. */
void cp_deletions_close(cp_deletions *deletions);

/* A data file is given by its name, here and below. `rows` is its number of rows. */

/* Where the file's vector is stored, for a cp_data_file, or NULL if it has none. It lasts until
 * the bucket's vectors are closed. Changes show here only once they are saved. */
CP_STATUS cp_deletions_find(cp_deletions *deletions, cp_bytes file, const cp_deletion_file **out,
                            cpaimon_error *error);

/* Deletes the rows `first + positions[i]`, which may come in any order. */
CP_STATUS cp_deletions_add(cp_deletions *deletions, cp_bytes file, int64_t rows, int64_t first,
                           const uint32_t *positions, size_t count, cpaimon_monitor *monitor,
                           cpaimon_error *error);
/* Deletes the row `first + i` for each bit i that is set, among `count`. */
CP_STATUS cp_deletions_add_bits(cp_deletions *deletions, cp_bytes file, int64_t rows, int64_t first,
                                const uint64_t *bits, size_t count, cpaimon_monitor *monitor,
                                cpaimon_error *error);
/* Forgets the vector of a file that leaves the table, if it has one. Do not call it for a file that
 * only changes its level. */
void cp_deletions_drop(cp_deletions *deletions, cp_bytes file);

/* If anything has changed, writes new index files, and adds their entries and those of the files
 * that they replace to `increment`, which is one of the sink's changes. It takes the sink's lock
 * for that. More changes may follow, and be saved to the same increment or a later one. After a
 * failure of any call, the vectors can only be closed. */
CP_STATUS cp_deletions_save(cp_deletions *deletions, cp_increment *increment,
                            cpaimon_monitor *monitor, cpaimon_error *error);
