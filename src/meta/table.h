/* One branch of a stored table: where its files are, and its schemas. Threads may share it. */
#ifndef CP_META_TABLE_H
#define CP_META_TABLE_H

#include "base/cache.h"
#include "base/runtime.h"
#include "io/io.h"
#include "meta/schema.h"

typedef struct cp_table {
  cp_refcount owners;
  /* Immutable. */
  cp_runtime *runtime;
  cp_io *io;
  const char *name; /* For messages. */
  const char *location;
  const char *branch; /* NULL for main. */
  cp_schema *schema;  /* The current one, when the table was opened. */
  cp_options catalog_options;
  cp_cache *file_cache; /* Footers, page indexes and dictionaries. */
  /* What the catalog's tables share for planning; NULL if there is nothing. Owned by scan/. */
  cp_shared *manifest_cache;
} cp_table;

cp_table *cp_table_retain(cp_table *table);
void cp_table_release(cp_table *table);

/* Borrowed from the table. Blocks on the first use of an id, so planning and the start of a read
 * ask for all that tasks will need. */
CP_STATUS cp_table_schema(cp_table *table, int64_t id, cpaimon_monitor *monitor, cp_schema **out,
                          cpaimon_error *error);

#endif
