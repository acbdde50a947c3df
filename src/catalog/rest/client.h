/* Calls to a REST catalog's server. */
#pragma once

#include "catalog/rest/login.h"
#include "meta/service.h"

/* Immutable once connected; threads may share it. */
typedef struct cp_rest_client {
  cp_shared shared;
  cp_options options; /* The server's defaults, then the user's options, then its overrides. */
  const char *url;
  cp_http *http;
  cp_rest_login login;
} cp_rest_client;

/* Makes a URL of `uri`. Calls carry a token, so the default scheme is HTTPS, but for loopback. */
CP_STATUS cp_rest_parse_uri(cp_arena *arena, const char *uri, const char **out,
                            cpaimon_error *error);

/* Asks the server for its configuration. `warehouse` may be empty. */
CP_STATUS cp_rest_connect(const char *warehouse, const cp_options *options,
                          cpaimon_monitor *monitor, cp_rest_client **out, cpaimon_error *error);

/* One call to the server: a GET, or with a body a POST. */
typedef struct cp_rest_operation {
  const char *subject; /* The prefix of error messages. */
  const char *path[8]; /* The segments after the prefix, not escaped, and then NULL. */
  const char *body;
  cpaimon_monitor *monitor;
  bool lacks_snapshot; /* Set by a 404 that is about a snapshot, and not about its table. */
  /* It changes something, so it is not repeated once the server may have carried it out: such a
   * failure is CPAIMON_UNKNOWN_OUTCOME. Its reply may be empty. Without a body it is a DELETE. */
  bool is_change;
} cp_rest_operation;

/* The caller gives `*out`, an object, to json_decref. */
CP_STATUS cp_rest_call(cp_rest_client *client, cp_rest_operation *operation, json_t **out,
                       cpaimon_error *error);
/* Sends a change. Takes `body`, which is NULL if making it failed. `out` may be NULL. */
CP_STATUS cp_rest_post(cp_rest_client *client, cp_rest_operation *operation, json_t *body,
                       json_t **out, cpaimon_error *error);
CP_STATUS cp_rest_delete(cp_rest_client *client, cp_rest_operation *operation,
                         cpaimon_error *error);
/* Calls for every page. `*out` is an array of the items of each page's member `key`. */
CP_STATUS cp_rest_list(cp_rest_client *client, cp_rest_operation *operation, const char *key,
                       json_t **out, cpaimon_error *error);
/* As cp_rest_list, but the items must be strings, and are added to `out`. */
CP_STATUS cp_rest_list_names(cp_rest_client *client, cp_rest_operation *operation, const char *key,
                             cp_names *out, cpaimon_error *error);
