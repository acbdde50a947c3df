/* The directories of partitions and buckets, which manifests do not hold. */
#ifndef CP_META_PATHS_H
#define CP_META_PATHS_H

#include "meta/schema.h"

/* Appends "k=v/k2=v2" as it is on storage: escaped, and in the spelling that `options` choose.
 * `partition` is a serialized BinaryRow. */
CP_STATUS cp_partition_directory(const cp_type *partition_type, const cp_options *options,
                                 cp_bytes partition, cp_text *out, cpaimon_error *error);

/* Appends the whole location of the directory that holds a partition's buckets. */
CP_STATUS cp_data_directory(const char *table_location, const cp_type *partition_type,
                            const cp_options *options, cp_bytes partition, cp_text *out,
                            cpaimon_error *error);

/* Appends the partition as people and `$partitions` spell it: unescaped, each value cast to a
 * string. */
CP_STATUS cp_partition_name(const cp_type *partition_type, const cp_options *options,
                            cp_bytes partition, cp_text *out, cpaimon_error *error);

#endif
