/* The user's folder of compiled kernels and measurements (docs/safety.md). Any number of threads
   and processes may share it, and none takes a lock. */
#ifndef RUNTIME_CACHE_H
#define RUNTIME_CACHE_H

#include "base/diagnostic.h"

#define CACHE_DIGEST_BYTES 32

/* Where the entry with that digest belongs, in a folder that exists and no other user can write.
   `extension` is a dot and small letters. */
const char *cache_path(Arena *arena, const uint8_t *digest, const char *extension,
                       Diagnostics *diagnostics);

/* Fills an empty text, and marks the entry as used. False if it is missing, damaged or not the
   user's own. */
bool cache_read(const char *path, Text *contents);

/* The file holds the bytes and then a seal. Removes the entries that have gone unused for longest,
   if the cache has outgrown its limit. */
bool cache_write(const char *path, const Text *contents, Diagnostics *diagnostics);

/* Marks an entry as used. That also keeps it from being removed in the next minutes. */
void cache_touch(const char *path);

/* Makes an empty file beside an entry, for another program to write. The caller removes it; if it
   is killed first, the cache does so later. */
const char *cache_scratch_file(Arena *arena, const char *path, Diagnostics *diagnostics);

#endif
