/* Prints a table's schema, its latest snapshot and its first rows.
 *
 *   cc read_table.c $(pkg-config --cflags --libs cpaimon) -o read_table
 *   ./read_table warehouse shop orders 5
 *   ./read_table gs://lake/warehouse shop orders 5 --gcs-creds key.json */
#include <cpaimon/cpaimon.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct arguments {
  const char *warehouse, *database, *table;
  int64_t limit;
  const char *gcs_credentials; /* A key file's path, or NULL. */
} arguments;

static bool parse_arguments(int count, char **words, arguments *out) {
  const char *operands[4] = {NULL, NULL, NULL, "10"};
  int operand_count = 0;
  for (int i = 1; i < count; i++) {
    if (strcmp(words[i], "--gcs-creds") == 0 && i + 1 < count) {
      out->gcs_credentials = words[++i];
    } else if (words[i][0] != '-' && operand_count < 4) {
      operands[operand_count++] = words[i];
    } else {
      return false;
    }
  }
  char *end;
  out->warehouse = operands[0];
  out->database = operands[1];
  out->table = operands[2];
  out->limit = strtoll(operands[3], &end, 10);
  return operand_count >= 3 && end != operands[3] && *end == '\0';
}

static cpaimon_status open_table(const arguments *given, cpaimon_table **out,
                                 cpaimon_error *error) {
  const cpaimon_option key_file = {"gs.auth.service.account.json.keyfile", given->gcs_credentials};
  cpaimon_catalog_options options = CPAIMON_CATALOG_OPTIONS_INIT;
  options.options = &key_file;
  options.option_count = given->gcs_credentials != NULL ? 1 : 0;
  cpaimon_catalog *catalog;
  cpaimon_status status = cpaimon_catalog_open(given->warehouse, &options, NULL, &catalog, error);
  if (status != CPAIMON_OK) return status;

  char name[1024];
  snprintf(name, sizeof name, "%s.%s", given->database, given->table);
  status = cpaimon_catalog_open_table(catalog, name, NULL, out, error);
  cpaimon_catalog_release(catalog); /* The table keeps what it needs of it. */
  return status;
}

static void print_schema(const cpaimon_schema *schema) {
  printf("Schema %" PRId64 ":\n", cpaimon_schema_id(schema));
  for (size_t i = 0; i < cpaimon_schema_field_count(schema); i++) {
    const cpaimon_field *field = cpaimon_schema_field(schema, i);
    char type[256];
    cpaimon_type_format(cpaimon_field_type(field), type, sizeof type);
    printf("  %s %s\n", cpaimon_field_name(field), type);
  }
}

static int write_to_file(void *file, const void *data, size_t size) {
  return fwrite(data, 1, size, file) == size ? 0 : errno;
}

static cpaimon_status stream_failure(struct ArrowArrayStream *rows, cpaimon_error *error) {
  snprintf(error->message, sizeof error->message, "%s", rows->get_last_error(rows));
  return cpaimon_arrow_stream_status(rows);
}

/* Any Arrow library could take `rows` from here. This uses cpaimon's own text writer. */
static cpaimon_status print_rows(struct ArrowArrayStream *rows, cpaimon_error *error) {
  struct ArrowSchema schema;
  if (rows->get_schema(rows, &schema) != 0) return stream_failure(rows, error);
  cpaimon_writer_options options = CPAIMON_WRITER_OPTIONS_INIT;
  options.write = write_to_file;
  options.context = stdout;
  cpaimon_writer *writer = NULL;
  cpaimon_status status = cpaimon_writer_create(&schema, &options, &writer, error);
  schema.release(&schema);

  while (status == CPAIMON_OK) {
    struct ArrowArray batch;
    if (rows->get_next(rows, &batch) != 0) {
      status = stream_failure(rows, error);
    } else if (batch.release == NULL) {
      status = cpaimon_writer_finish(writer, error);
      break;
    } else {
      status = cpaimon_writer_write(writer, &batch, error);
      batch.release(&batch);
    }
  }
  cpaimon_writer_release(writer);
  return status;
}

static cpaimon_status read_table(const arguments *given, cpaimon_error *error) {
  cpaimon_table *table = NULL;
  cpaimon_scan *scan = NULL;
  struct ArrowArrayStream rows = {0};
  cpaimon_scan_options options = CPAIMON_SCAN_OPTIONS_INIT;
  options.has_limit = true;
  options.limit = given->limit;

  cpaimon_status status = open_table(given, &table, error);
  if (status == CPAIMON_OK) status = cpaimon_table_scan(table, &options, NULL, &scan, error);
  if (status == CPAIMON_OK) status = cpaimon_scan_read(scan, NULL, &rows, error);
  if (status == CPAIMON_OK) {
    print_schema(cpaimon_scan_table_schema(scan));
    printf("\nSnapshot %" PRId64 ":\n", cpaimon_scan_snapshot_id(scan));
    status = print_rows(&rows, error);
    rows.release(&rows);
  }
  cpaimon_scan_release(scan);
  cpaimon_table_release(table);
  return status;
}

int main(int argc, char **argv) {
  arguments given = {0};
  if (!parse_arguments(argc, argv, &given)) {
    fputs("usage: read_table WAREHOUSE DATABASE TABLE [LIMIT] [--gcs-creds KEY_FILE]\n", stderr);
    return 2;
  }
  cpaimon_error error;
  if (read_table(&given, &error) != CPAIMON_OK) {
    fprintf(stderr, "read_table: %s\n", error.message);
    return 1;
  }
  return 0;
}
