/* Text files that Hadoop's codecs have compressed as a whole, which their names tell. */
#ifndef CP_FORMAT_TEXT_COMPRESSION_H
#define CP_FORMAT_TEXT_COMPRESSION_H

#include "io/source.h"

/* The size of such a suffix as ".gz" at the end of a name; 0 if there is none. */
size_t cp_compression_suffix_size(cp_bytes name);

/* Leaves `*out` NULL for a file that is not compressed. Else, even on failure, the caller frees
 * that block, which is charged to no account. */
CP_STATUS cp_expand_text_file(cp_source *source, uint8_t **out, size_t *size, cpaimon_error *error);

#endif
