/* The option `record-level.expire-time`: compaction leaves out records whose time has passed. */
#pragma once

#include "write/compact/key_files.h"

/* Takes the expired records out of the file's `kept`, which stays NULL if there are none. */
CP_STATUS cp_drop_expired_records(const cp_bucket_reader *reader, cp_key_file *file,
                                  cpaimon_error *error);
