/* Paimon's own row files: zstd blocks of rows, an index of the blocks, and a footer. */
#ifndef CP_FORMAT_ROW_ROW_FILE_H
#define CP_FORMAT_ROW_ROW_FILE_H

#include "format/file_reader.h"

extern const cp_format cp_row_format;

#endif
