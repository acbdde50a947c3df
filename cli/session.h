/* One run of the command: everything that it opens, so that one call releases it all. */
#pragma once

#include "call.h"
#include "destination.h"
#include "progress.h"
#include "sql/duckdb.h"
#include "state_file.h"
#include "tail/appender.h"

/* Start zeroed. */
typedef struct session {
  invocation call;
  destination output;
  state_file state;
  appender appender;
  progress progress;
  duckdb_process duckdb;
  cpaimon_monitor *monitor;
  cpaimon_catalog *catalog;
  cpaimon_names *names;
  cpaimon_table *table;
  cpaimon_snapshot *snapshot;
  cpaimon_scan *scan;
  cpaimon_plan *plan;
  cpaimon_stream *stream;
  struct ArrowArrayStream batches;
  cpaimon_writer *writer;
} session;

/* Makes the monitor, which warnings and signals go through. */
STATUS session_start(session *run, cpaimon_error *error);
void session_end(session *run);

typedef struct connection {
  const char *warehouse; /* NULL if no catalog is named. */
  cpaimon_catalog_options options;
} connection;

/* From the flags, the options file and the environment. */
STATUS describe_connection(const invocation *given, connection *out, cpaimon_error *error);

/* Opens `catalog`, and fills `names` with a database's tables, or for NULL with the databases. */
STATUS session_list_names(session *run, const char *database, cpaimon_error *error);
/* Opens the table that the operand names, in the catalog or else at its path. */
STATUS session_open_table(session *run, cpaimon_error *error);
/* The same for any name. The caller releases `*out`. */
STATUS session_open_named(session *run, const char *name, cpaimon_table **out,
                          cpaimon_error *error);

typedef struct table_place {
  cpaimon_catalog *catalog; /* The session's; NULL for a path or URI, which takes `options`. */
  cpaimon_catalog_options options;
} table_place;

/* Says where an operand leads, and opens `catalog` if it leads there. */
STATUS session_locate(session *run, const char *operand, table_place *out, cpaimon_error *error);
/* The database that the operand names, or NULL if it names a table. */
const char *database_named(const table_place *place, const char *operand);

/* The caller releases `out`. */
STATUS session_schema(session *run, struct ArrowSchema *out, cpaimon_error *error);
/* Makes `writer` anew, for `batches`. */
STATUS session_create_writer(session *run, const cpaimon_writer_options *options,
                             cpaimon_error *error);
/* Opens `output` and a writer to it. */
STATUS session_start_writing(session *run, file_mode mode, cpaimon_error *error);
/* After the last batch, `out->release` is NULL. */
STATUS session_next_batch(session *run, struct ArrowArray *out, cpaimon_error *error);
STATUS session_finish_writing(session *run, cpaimon_error *error);
