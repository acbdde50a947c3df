/* Helpers for local files. */
#pragma once

#include "local_files.h"
#include "support.h"

/* What follows the last slash. */
const char *file_name(const char *path);

/* Reads at most `most` bytes, into memory that lasts until `free_kept`. A NULL path is standard
 * input. On failure errno says why. */
bool read_file(const char *path, size_t most, char **text, size_t *size);

/* A CRC-32 of the last bytes before `end`, by which a file is known again. -1 if it is shorter. */
int64_t checksum_before(int descriptor, int64_t end);
