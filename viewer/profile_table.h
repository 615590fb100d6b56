/* A profile and its figures, as text for a terminal. */
#ifndef VIEWER_PROFILE_TABLE_H
#define VIEWER_PROFILE_TABLE_H

#include "analysis/profile.h"

void profile_write_table(const Profile *profile, Text *out);

/* "at most 1.25 GB" for the unit "B", or "1.25 G" for none; "unknown" if nothing is known. */
const char *profile_figure_text(Arena *arena, Figure figure, const char *unit);

#endif
