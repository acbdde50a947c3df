/* Rotating output files, so that a new file can take the name of an old one. */
#pragma once

#include "state_file.h"

/* Renames `x.ext`, if it exists, to `x.000001.ext` or the next free number after `rotated`. */
STATUS rotation_set_aside(const char *path, output_state *output, cpaimon_error *error);

/* Renames the finished file that `output` names, unless an earlier run got that far. A file that
 * has the name is set aside, unless it is known to have no rows. */
STATUS rotation_publish(output_state *output, cpaimon_error *error);
