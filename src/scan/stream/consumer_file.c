#include "scan/stream/consumer_file.h"

#include <inttypes.h>
#include <stdio.h>

#include "meta/history.h"

void cp_consumer_file_format(cp_stream_position position, char out[CP_CONSUMER_FILE_SIZE]) {
  char members[CPAIMON_POSITION_SIZE] = "{}";
  if (position.is_full || position.is_earliest || position.rows > 0) {
    cp_stream_position_format(&position, members, sizeof members);
  }
  snprintf(out, CP_CONSUMER_FILE_SIZE, "{\"nextSnapshot\":%" PRId64 "%s%s", position.snapshot_id,
           members[1] == '}' ? "" : ",", members + 1);
}

cpaimon_status cp_consumer_load(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                                cp_stream_position *out, cpaimon_error *error) {
  int64_t next_id = 0;
  cp_buffer text = {0};
  cpaimon_status status = cp_consumer_read(table, name, monitor, &next_id, &text, error);
  cp_stream_position saved = {0};
  if (status == CPAIMON_OK && strstr(cp_buffer_string(&text), "\"snapshot\"") != NULL) {
    status = CP_IN_CONTEXT(cp_stream_position_parse(text.data, &saved, error), error,
                           "consumer '%s'", name);
  }
  cp_buffer_destroy(&text);
  /* The id decides, in case another program has changed it and kept the rest. */
  *out = next_id != 0 && saved.snapshot_id == next_id ? saved : cp_stream_position_before(next_id);
  return status;
}
