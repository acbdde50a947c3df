/* One record of a blob file. */
#ifndef CP_FORMAT_BLOB_RECORD_H
#define CP_FORMAT_BLOB_RECORD_H

#include "column/vector.h"

/* A magic number comes before the payload, and the record's length and checksum after it. */
enum { CP_BLOB_RECORD_OVERHEAD = 4 + 8 + 4 };

bool cp_blob_file_can_hold(const cp_type *type);

/* Checks the record, which is no shorter than its overhead, and appends its value. */
CP_STATUS cp_blob_append_record(cp_bytes record, cp_vector *out, cpaimon_error *error);

#endif
