/* A table of a REST catalog, whose server has the last word on its schema and snapshots. */
#pragma once

#include "catalog/rest/client.h"
#include "io/io.h"

typedef struct cp_rest_table {
  cp_table_service service;
  /* Immutable. */
  cp_rest_client *client;
  cp_arena arena;
  const char *database;
  const char *name;
  const char *location;
  bool is_external; /* Metadata comes from its files, with the user's own credentials. */
  /* The server's reply on opening, kept until the first request for the schema takes it. */
  _Atomic(json_t *) description;
} cp_rest_table;

/* Sets `*out` to the `service` of a new cp_rest_table. The caller releases it, even on failure. */
CP_STATUS cp_rest_table_open(cp_rest_client *client, const char *database, const char *name,
                             cpaimon_monitor *monitor, cp_table_service **out,
                             cpaimon_error *error);

/* GETs a resource of the main branch, such as "token". The caller gives `*out` to json_decref. */
CP_STATUS cp_rest_table_get(cp_rest_table *table, const char *resource, cpaimon_monitor *monitor,
                            json_t **out, cpaimon_error *error);

/* Storage that asks for the table's token at its first use, and again before the token ends. */
CP_STATUS cp_rest_io_with_tokens(cp_rest_table *table, cp_io *catalogs, cp_io **out,
                                 cpaimon_error *error);
