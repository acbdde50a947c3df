/* The key-value pairs that a serialized Arrow schema gives a top-level field. */
#ifndef CP_FORMAT_SHREDDING_ARROW_METADATA_H
#define CP_FORMAT_SHREDDING_ARROW_METADATA_H

#include "base/bytes.h"

/* The value borrows from the IPC `message`. As in Java, a damaged message has no pairs. */
bool cp_arrow_field_metadata(cp_bytes message, const char *field, const char *key, cp_bytes *value);

#endif
