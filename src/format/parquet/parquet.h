/* Parquet, behind the interface of every data file format. */
#ifndef CP_FORMAT_PARQUET_PARQUET_H
#define CP_FORMAT_PARQUET_PARQUET_H

#include "format/file_reader.h"

extern const cp_format cp_parquet_format;

#endif
