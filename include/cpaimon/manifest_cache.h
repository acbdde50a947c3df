/* The cache of manifest entries that `scan.manifest-entry-cache.max-snapshots` turns on. */
#ifndef CPAIMON_MANIFEST_CACHE_H
#define CPAIMON_MANIFEST_CACHE_H

#include "cpaimon/table.h"

CPAIMON_BEGIN_DECLS

/** Each plan with the cache on adds to one of the first three counters. */
typedef struct cpaimon_manifest_cache_stats {
  size_t struct_size;
  int64_t hits;          /**< The snapshot was there, so no manifest was read. */
  int64_t misses;        /**< It was built from all of its manifests, or was too big to keep. */
  int64_t roll_forwards; /**< It was built from an older one and the deltas in between. */
  int64_t evictions;     /**< Snapshots dropped to stay within the limits. */
  int64_t bytes;         /**< Held now. What snapshots share counts once. */
  int64_t snapshots;     /**< Held now, over all tables and branches. */
  int64_t entries;       /**< The sum of their live files. */
} cpaimon_manifest_cache_stats;
#define CPAIMON_MANIFEST_CACHE_STATS_INIT \
  {sizeof(cpaimon_manifest_cache_stats), 0, 0, 0, 0, 0, 0, 0}

/** For the one cache that a catalog's tables share. */
CPAIMON_API void cpaimon_catalog_manifest_cache_stats(const cpaimon_catalog *catalog,
                                                      cpaimon_manifest_cache_stats *out);
/** The same for the table's catalog. A table that was opened by its location has its own cache. */
CPAIMON_API void cpaimon_table_manifest_cache_stats(const cpaimon_table *table,
                                                    cpaimon_manifest_cache_stats *out);

CPAIMON_END_DECLS
#endif
