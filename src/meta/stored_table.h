/* One branch of a stored table: where its files are, and its schemas. Threads may share it. */
#pragma once

#include "base/containers/cache.h"
#include "base/platform/lock.h"
#include "exec/runtime.h"
#include "io/io.h"
#include "meta/names.h"
#include "meta/schema/schema.h"
#include "meta/snapshot.h"

/* What the upkeep after a commit last found, which spares the next ones from looking. */
typedef struct cp_upkeep_notes {
  int64_t earliest_id;     /* 0 if unknown. */
  int64_t replaced_millis; /* The time of the snapshot after that one. */
  int64_t next_tag_check_millis;
} cp_upkeep_notes;

typedef struct cp_stored_table {
  cp_refcount owners;
  /* Immutable. */
  cp_arena arena;
  cp_runtime *runtime;
  cp_io *io;
  struct cp_table_service *service; /* NULL if the files tell everything. */
  const char *name;                 /* For messages. It has no suffix. */
  const char *location;
  const char *identity;    /* Tells its files from other tables' in the disk cache. */
  const char *branch;      /* NULL for main. */
  const char *branch_root; /* Holds the branch's schemas, snapshots, tags and consumers. */
  cp_schema *schema;       /* The current schema when the table was opened. */
  int64_t opened_nanos;
  cp_options catalog_options;
  cp_cache *file_cache; /* This table's scope of the catalog's file-metadata cache; may be NULL. */
  /* The catalog's manifest cache, or NULL. Only scan/cache/ knows its layout. */
  cp_shared *manifest_cache;

  cp_mutex lock;
  /* Guarded by `lock`. The lists only grow. */
  struct cp_loaded_schema *schemas;
  struct cp_stored_table *branches;
  struct cp_stored_table *next_branch; /* Guarded by the lock of the table that opened this one. */
  cp_snapshot *recent;                 /* The last snapshot parsed, which a warm scan reuses. */
  cp_schema *newest;                   /* The current schema as of the last refresh. */
  uint64_t newest_digest;              /* Of that schema's file; 0 if a server gave the schema. */
  cp_snapshot *last_verified;          /* The last snapshot checked against drop-and-recreate. */
  uint64_t opener;                     /* The serial of the opening call's monitor, until taken. */
  int64_t latest_hint;                 /* The LATEST file as read on opening, until taken; or 0. */
  bool is_forgotten;                   /* Guarded as `next_branch` is. */
  cp_upkeep_notes upkeep;
} cp_stored_table;

/* What to open. The table retains or copies every member. */
typedef struct cp_stored_table_setup {
  cp_runtime *runtime;
  cp_io *io;
  struct cp_table_service *service;
  cp_cache *file_cache;
  cp_shared *manifest_cache;
  const cp_options *catalog_options;
  const char *name;
  const char *location; /* Normalized. */
  const char *branch;   /* NULL or "main" for main. */
  cp_schema *schema;    /* NULL to load the current schema. */
} cp_stored_table_setup;

/* CPAIMON_NOT_FOUND if there is no such table or branch. */
CP_STATUS cp_stored_table_open(const cp_stored_table_setup *setup, cpaimon_monitor *monitor,
                               cp_stored_table **out, cpaimon_error *error);
void cp_stored_table_release(cp_stored_table *table);

/* False for the placeholder behind a table of `sys`, which has no location. */
static inline bool cp_stored_table_has_files(const cp_stored_table *table) {
  return table->location[0] != '\0';
}

/* Whether the name, which may be NULL, means the table's own branch. */
bool cp_stored_table_is_branch(const cp_stored_table *table, const char *branch);
/* Any branch of the same table, borrowed from `table`. Blocks on the first use of a name. */
CP_STATUS cp_stored_table_branch(cp_stored_table *table, const char *branch,
                                 cpaimon_monitor *monitor, cp_stored_table **out,
                                 cpaimon_error *error);
/* Opens a branch anew, for the caller to release. Without `asks_server`, only its files count. */
CP_STATUS cp_stored_table_open_branch(cp_stored_table *table, const char *branch, bool asks_server,
                                      cpaimon_monitor *monitor, cp_stored_table **out,
                                      cpaimon_error *error);
/* For a branch that was deleted or replaced: cp_stored_table_branch opens it anew. */
void cp_stored_table_forget_branch(cp_stored_table *table, const char *branch);
/* Fills the zeroed `out` with every branch but main, sorted. */
CP_STATUS cp_stored_table_list_branches(cp_stored_table *table, cpaimon_monitor *monitor,
                                        cp_names *out, cpaimon_error *error);

/* The schema with this id, borrowed from the table. Blocks on the first use of an id, so planning
 * and the start of a read ask for every schema that tasks will need. */
CP_STATUS cp_stored_table_schema(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                 cp_schema **out, cpaimon_error *error);
/* Gives the first caller what the LATEST file said as a remote table was opened, if that was just
 * now. Otherwise 0. */
int64_t cp_stored_table_take_latest_hint(cp_stored_table *table);
/* True for the first caller, if it opened the table just now under the same monitor. That one
 * operation need not ask the catalog again. */
bool cp_stored_table_take_just_opened(cp_stored_table *table, const cpaimon_monitor *monitor);
/* These two read a schema anew, and the caller releases it. `digest` is as `newest_digest`. */
CP_STATUS cp_stored_table_read_schema(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                      cp_schema **out, cpaimon_error *error);
CP_STATUS cp_stored_table_load_current_schema(cp_stored_table *table, cpaimon_monitor *monitor,
                                              cp_schema **out, uint64_t *digest,
                                              cpaimon_error *error);
