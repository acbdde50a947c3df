/* Avro data files. A part is a run of blocks, so parts decode in parallel. */
#ifndef CP_FORMAT_AVRO_DATA_FILE_H
#define CP_FORMAT_AVRO_DATA_FILE_H

#include "format/file_reader.h"

extern const cp_format cp_avro_format;

#endif
