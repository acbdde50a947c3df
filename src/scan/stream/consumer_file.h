/* A stream's position as a consumer's file. Java's has only the id of the next snapshot. Where that
 * alone does not describe the place, the position's members follow, which Java passes over. */
#pragma once

#include "cpaimon/stream.h"
#include "meta/stored_table.h"
#include "scan/stream/position.h"

enum { CP_CONSUMER_FILE_SIZE = 2 * CPAIMON_POSITION_SIZE };

void cp_consumer_file_format(cp_stream_position position, char out[CP_CONSUMER_FILE_SIZE]);

/* The snapshot id of `*out` is 0 if there is no such consumer. */
CP_STATUS cp_consumer_load(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                           cp_stream_position *out, cpaimon_error *error);
