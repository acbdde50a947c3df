/* The file in which `tail` keeps its position. */
#ifndef CLI_STATE_FILE_H
#define CLI_STATE_FILE_H

#include "support.h"

/* Leaves `*position` alone if the file is missing or empty. */
STATUS state_file_load(const char *path, const char **position, cpaimon_error *error);

/* Replaces the file at once and durably. */
STATUS state_file_save(const char *path, const char *position, cpaimon_error *error);

#endif
