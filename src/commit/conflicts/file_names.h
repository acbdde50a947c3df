/* A set of data files, by bucket and name. A table that was migrated from Hive has the same names
 * in many partitions. */
#pragma once

#include "commit/conflicts/buckets.h"

/* A zeroed one is empty. */
typedef struct cp_file_names {
  cp_interner names;
  cp_interner pairs; /* Of a bucket and the number of a name. */
} cp_file_names;

CP_STATUS cp_file_names_add(cp_file_names *set, cp_bucket_id bucket, cp_bytes name,
                            cpaimon_error *error);
bool cp_file_names_has(const cp_file_names *set, cp_bucket_id bucket, cp_bytes name);
void cp_file_names_destroy(cp_file_names *set);
