#include "files.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>

const char *file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

bool read_file(const char *path, size_t most, char **text, size_t *size) {
  FILE *file = path != NULL ? fopen(path, "rbe") : stdin;
  if (file == NULL) return false;
  *text = keep_array(most + 1, 1);
  *size = fread(*text, 1, most, file);
  bool has_failed = ferror(file);
  int reason = errno;
  if (path != NULL) fclose(file);
  errno = reason;
  return !has_failed;
}

int64_t checksum_before(int descriptor, int64_t end) {
  char bytes[4096];
  int64_t size = end < (int64_t)sizeof bytes ? end : (int64_t)sizeof bytes;
  if (pread(descriptor, bytes, (size_t)size, end - size) != size) return -1;
  return libdeflate_crc32(0, bytes, (size_t)size);
}
