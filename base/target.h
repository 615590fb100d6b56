/* Facts about the machine that generated code is meant for. */
#ifndef BASE_TARGET_H
#define BASE_TARGET_H

#include "base/text.h"

#include <stdint.h>

typedef struct {
    int64_t cache_bytes[3]; /* levels 1 and 2 for one core, level 3 shared */
    int vector_bytes;
    int vector_registers;
    int threads;
} Target;

/* A common machine, for output that must not depend on where it was made. */
Target target_generic(void);
Target target_detect(void);

/* Reads a preset, settings, or both, as in "avx2,l2=1M,threads=16"; settings alone change this
   machine's. Returns NULL, or what is wrong. `target_text` writes all the settings. */
const char *target_parse(Arena *arena, const char *text, Target *target);
const char *target_text(Arena *arena, const Target *target);

#endif
