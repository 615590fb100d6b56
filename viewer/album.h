/* The pictures of a page: what each step changed, and which views of each frame to lay out. */
#ifndef VIEWER_ALBUM_H
#define VIEWER_ALBUM_H

#include "viewer/page.h"
#include "viewer/parts.h"

typedef struct {
    Run focus;
    int drawing; /* its position among the album's */
} Picture;

typedef struct {
    const PageFrame *frame;
    Parts *parts;
    VECTOR(int) changed;      /* parts that are new, or differ from their namesakes a frame ago */
    VECTOR(Picture) pictures; /* the first is shown first */
} Sheet;

typedef struct {
    VECTOR(Sheet) sheets; /* one for each frame */
    StringList drawings;  /* <svg> elements */
    Run focus;            /* that the options ask for, in the last sheet */
} Album;

/* The first and the last frame get a picture of the inside of each fold, as far as a budget
   reaches. The others get one, of what changed. */
bool album_create(Arena *arena, PageFrameList frames, const ViewOptions *options, Album *album,
                  Diagnostics *diagnostics);

#endif
