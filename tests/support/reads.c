#include "support/reads.h"

#include "base/status.h"

const test_read test_varied_reads[] = {
    {"append.nested"},
    {"append.v2_decimals"},
    {"append.codec_gzip"},
    {"append.partitioned"},
    {"merge.four_levels"},
    {"merge.sequence_of_three"},
    {"merge.key_of_two_strings"},
    {"merge.sequence_of_three", .batch_rows = 8},
    {"engines.first_row"},
    {"engines.partial_group_aggregates_retract"},
    {"engines.collect_retract"},
    {"engines.nested_update"},
    {"engines.rbm64"},
    {"engines.theta_sketch"},
    {"deletion_vectors.key64"},
    {"deletion_vectors.append32"},
    {"evolution.cast_containers"},
    {"evolution.deep_row_fields"},
    {"filters.stale_values", "v IS NOT NULL AND id IN (1, 2, 3)"},
    {"filters.parquet_bloom", "n IN (20, 30, 40)"},
    {"filters.like", "s LIKE '%a_%'"},
    {"filters.nested", "r.inner.d = '2024-01-01'"},
    {"indexes.bitmap_separate", "n IS NULL"},
    {"indexes.several_on_one_column", "n = 17"},
    {"orc.nested"},
    {"orc.key_table"},
    {"orc.written_in_los_angeles"},
    {"avro.nested"},
    {"avro.format_per_level"},
    {"versions.v1_3_orc_manifests"},
    {"modern.nested_field_files"},
    {"modern.variant_shredded"},
    {"modern.shredded_map"},
    {"modern.blob_rolled"},
    {"modern.csv_files"},
    {"modern.json_nested"},
    {"modern.row_files"},
    {"modern.chain"},
    {"history.fallback_branch"},
    {"history.tagged$snapshots"},
    {"system.keyed$buckets"},
    {"system.views$binlog"},
    {"merge.fixed_buckets", NULL, {"scan.manifest-entry-cache.max-snapshots", "2"}},
    {"streaming.between_tags$audit_log", NULL, {"incremental-between", "1,4"}},
};
const size_t test_varied_read_count = CP_COUNT_OF(test_varied_reads);

static const uint64_t hash_start = UINT64_C(0xcbf29ce484222325);
static const uint64_t hash_factor = UINT64_C(0x100000001b3);

typedef struct digester {
  test_digest digest;
  uint64_t line;
} digester;

static int digest_lines(void *context, const void *data, size_t size) {
  digester *self = context;
  for (const uint8_t *at = data; size > 0; at++, size--) {
    self->line = (self->line ^ *at) * hash_factor;
    if (*at != '\n') continue;
    self->digest.in_any_order += self->line ^ self->line >> 29;
    self->digest.in_this_order = self->digest.in_this_order * hash_factor + self->line;
    self->line = hash_start;
  }
  return 0;
}

static cpaimon_status fail_as_stream(struct ArrowArrayStream *stream, cpaimon_error *error) {
  cpaimon_status status = cpaimon_arrow_stream_status(stream);
  return cp_fail(error, status, "%s", stream->get_last_error(stream));
}

static cpaimon_status digest_batches(struct ArrowArrayStream *stream, cpaimon_writer *writer,
                                     test_digest *digest, cpaimon_error *error) {
  for (;;) {
    struct ArrowArray batch;
    if (stream->get_next(stream, &batch) != 0) return fail_as_stream(stream, error);
    if (batch.release == NULL) return cpaimon_writer_finish(writer, error);
    digest->rows += batch.length;
    digest->longest_batch = CP_MAX(digest->longest_batch, batch.length);
    cpaimon_status status = cpaimon_writer_write(writer, &batch, error);
    batch.release(&batch);
    CP_TRY(status);
  }
}

cpaimon_status test_digest_stream(struct ArrowArrayStream *stream, test_digest *out,
                                  cpaimon_error *error) {
  digester self = {.line = hash_start};
  cpaimon_writer_options options = {sizeof options, digest_lines, &self, CPAIMON_OUTPUT_JSONL};
  struct ArrowSchema schema = {0};
  cpaimon_writer *writer = NULL;
  cpaimon_status status = stream->get_schema(stream, &schema) != 0
                              ? fail_as_stream(stream, error)
                              : cpaimon_writer_create(&schema, &options, &writer, error);
  if (status == CPAIMON_OK) status = digest_batches(stream, writer, &self.digest, error);
  cpaimon_writer_release(writer);
  if (schema.release != NULL) schema.release(&schema);
  stream->release(stream);
  *out = self.digest;
  return status;
}

cpaimon_status test_digest_table(cpaimon_catalog *catalog, const char *name,
                                 const cpaimon_scan_options *options, test_digest *out,
                                 cpaimon_error *error) {
  cpaimon_table *table = NULL;
  cpaimon_scan *scan = NULL;
  struct ArrowArrayStream stream;
  cpaimon_status status = cpaimon_catalog_open_table(catalog, name, NULL, &table, error);
  if (status == CPAIMON_OK) status = cpaimon_table_scan(table, options, NULL, &scan, error);
  if (status == CPAIMON_OK) status = cpaimon_scan_read(scan, NULL, &stream, error);
  /* Before reading, since a stream must keep alive whatever it needs. */
  cpaimon_table_release(table);
  cpaimon_scan_release(scan);
  return status == CPAIMON_OK ? test_digest_stream(&stream, out, error) : status;
}

cpaimon_status test_digest_read(const char *warehouse,
                                const cpaimon_catalog_options *catalog_options,
                                const test_read *read, test_digest *out, cpaimon_error *error) {
  cpaimon_scan_options options = {sizeof options, .filter = read->filter, .options = &read->option,
                                  .option_count = read->option.key != NULL,
                                  .batch_rows = read->batch_rows};
  cpaimon_catalog *catalog;
  CP_TRY(cpaimon_catalog_open(warehouse, catalog_options, NULL, &catalog, error));
  cpaimon_status status = test_digest_table(catalog, read->table, &options, out, error);
  cpaimon_catalog_release(catalog);
  return status;
}
