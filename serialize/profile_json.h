/* Profiles as JSON (docs/profiling.md). */
#ifndef SERIALIZE_PROFILE_JSON_H
#define SERIALIZE_PROFILE_JSON_H

#include "analysis/profile.h"

void profile_write_json(const Profile *profile, Text *out);

/* Reads a file that `profile_write_json` wrote. NULL if it is anything else. */
Profile *profile_read_json(Arena *arena, const char *path, Diagnostics *diagnostics);

#endif
