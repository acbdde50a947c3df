/* Apache ORC files, with the values that Java Paimon reads from them in UTC. */
#ifndef CP_FORMAT_ORC_ORC_H
#define CP_FORMAT_ORC_ORC_H

#include "format/file_reader.h"

extern const cp_format cp_orc_format;

#endif
