/* Making, moving and deleting the directory of a table. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/ddl/schema_builder.h"

/* Marks a table whose drop has begun, and says what a later attempt needs to know of it. */
#define CP_DROP_MARKER "_DROPPING"

/* All of it is borrowed. */
typedef struct cp_table_files {
  cp_catalog *catalog;
  cp_io *io;
  const char *location; /* Normalized. */
  cpaimon_monitor *monitor;
} cp_table_files;

typedef enum cp_folder_state {
  CP_FOLDER_FREE, /* It is absent, or holds only foreign files. */
  CP_FOLDER_TABLE,
  CP_FOLDER_REMAINS /* Of a table that was dropped in part. */
} cp_folder_state;
CP_STATUS cp_table_files_state(const cp_table_files *files, cp_folder_state *out,
                               cpaimon_error *error);

/* Opens the directory with no catalog's service. With a `schema`, it need not hold one. */
CP_STATUS cp_table_files_open(const cp_table_files *files, cp_schema *schema, cp_stored_table **out,
                              cpaimon_error *error);
/* `*out` is NULL if no table is there. */
CP_STATUS cp_table_files_read_schema(const cp_table_files *files, cp_schema **out,
                                     cpaimon_error *error);

/* Writes the file of a finished builder into ROOT/schema. CPAIMON_ALREADY_EXISTS if another writer
 * has taken its id. */
CP_STATUS cp_publish_schema(cp_io *io, const char *root, const cp_schema_builder *builder,
                            cpaimon_monitor *monitor, cpaimon_error *error);
CP_STATUS cp_table_files_create(const cp_table_files *files, const cp_schema_builder *builder,
                                cpaimon_error *error);
CP_STATUS cp_table_files_rename(const cp_table_files *from, const cp_table_files *to,
                                cpaimon_error *error);

/* Deletes the table's own files. `unlist`, which may be NULL, removes the table from a catalog's
 * server: it runs before any file is deleted, and only a table without it can be CPAIMON_NOT_FOUND.
 */
CP_STATUS cp_table_files_drop(const cp_table_files *files, cp_locked_action unlist, void *context,
                              cpaimon_error *error);
