/* Pictures of graphs, for those who choose what to collapse. */
#ifndef VIEWER_DOT_H
#define VIEWER_DOT_H

#include "viewer/folding.h"

/* What stands for part 7 has the class `p7`, and a fold from there up to part 20 `fold p7 to20`.
   An access node has the class `array`. `with_title` adds the graph's signature and a key. */
void dot_write(const Folding *folding, bool with_title, Text *out);

#endif
