/* Finding the keys of a new file among older files. It keeps no index: it reads only the key
 * columns, and of those only the pages whose statistics allow one of the keys. */
#pragma once

#include "write/compact/key_files.h"

/* Adds to `matched`, on both sides, each kept record whose key the other side has too. */
CP_STATUS cp_key_search(const cp_bucket_reader *reader, cp_key_file *sought,
                        cp_key_file *const *among, size_t among_count, cpaimon_error *error);
