/* Helpers for local files. */
#pragma once

#include <stdbool.h>

char *skip_byte_order_mark(char *text);

/* Whether the path still leads to the open file. */
bool is_file_at(int descriptor, const char *path);

/* Makes a new name or a rename durable, where the file system can. */
void sync_folder_of(const char *path);
