#include "query/consumer.h"

#include "api/arguments.h"
#include "base/versioned.h"
#include "query/stream.h"

cpaimon_status cpaimon_stream_acknowledge(cpaimon_stream *stream, const char *position,
                                          cpaimon_monitor *monitor, cpaimon_error *error) {
  CP_REQUIRE(stream);
  cp_stream_position place = cp_stream_published_position(stream);
  if (position != NULL) CP_TRY(cp_stream_position_parse(position, &place, error));
  return cp_stream_acknowledge(stream, place, monitor, error);
}

cpaimon_status cpaimon_table_set_consumer(cpaimon_table *table, const char *name,
                                          int64_t next_snapshot_id,
                                          const cpaimon_consumer_options *options,
                                          cpaimon_monitor *monitor, cpaimon_error *error) {
  CP_REQUIRE(table);
  CP_REQUIRE(name);
  cpaimon_consumer_options ours;
  CP_TRY(cp_versioned_read(options, &ours, sizeof ours, error));
  return cp_table_set_consumer(table, name, next_snapshot_id, &ours, monitor, error);
}

cpaimon_status cpaimon_table_delete_consumer(cpaimon_table *table, const char *name,
                                             const cpaimon_consumer_options *options,
                                             cpaimon_monitor *monitor, cpaimon_error *error) {
  CP_REQUIRE(table);
  CP_REQUIRE(name);
  cpaimon_consumer_options ours;
  CP_TRY(cp_versioned_read(options, &ours, sizeof ours, error));
  return cp_table_delete_consumer(table, name, &ours, monitor, error);
}
