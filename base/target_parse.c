/* Targets as users write them: a preset, then settings, as in "avx2,l2=1M,threads=16". */
#include "base/target.h"

#include <stdlib.h>

static const struct {
    const char *name;
    Target target;
} presets[] = {
    {"sse", {{32 << 10, 256 << 10, 8 << 20}, 16, 16, 8}},
    {"avx2", {{32 << 10, 512 << 10, 32 << 20}, 32, 16, 8}},
    {"avx512", {{48 << 10, 1 << 20, 32 << 20}, 64, 32, 8}},
    {"neon", {{64 << 10, 1 << 20, 16 << 20}, 16, 32, 8}},
};

enum { L1, L2, L3, VECTOR_BITS, REGISTERS, THREADS, KEY_COUNT };

static const struct {
    const char *name, *values;
    int64_t least, most;
} keys[KEY_COUNT] = {
    [L1] = {"l1", "bytes, from 4K to 16M", 4 << 10, 16 << 20},
    [L2] = {"l2", "bytes, from 16K to 256M", 16 << 10, 256 << 20},
    [L3] = {"l3", "bytes, from 16K to 4096M", 16 << 10, (int64_t)4096 << 20},
    [VECTOR_BITS] = {"vector", "128, 256 or 512 bits", 128, 512},
    [REGISTERS] = {"registers", "a number from 8 to 64", 8, 64},
    [THREADS] = {"threads", "a number from 1 to 1024", 1, 1024},
};

static const char *choose_preset(Arena *arena, const char *name, Target *target)
{
    if (strcmp(name, "native") == 0 || strcmp(name, "generic") == 0) {
        *target = *name == 'n' ? target_detect() : target_generic();
        return NULL;
    }
    Text known = {.arena = arena};
    for (int k = 0; k < COUNT_OF(presets); k++) {
        if (strcmp(name, presets[k].name) == 0) {
            *target = presets[k].target;
            return NULL;
        }
        text_format(&known, ", %s", presets[k].name);
    }
    return arena_format(arena, "there is no target '%s'\nthe targets are native, generic%s", name,
                        text_string(&known));
}

/* -1 for anything but a few digits and, for a size, K or M. */
static int64_t read_number(const char *text, bool is_size)
{
    enum { DIGIT_LIMIT = 10 };
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    int shift = !is_size ? 0 : strcmp(unit, "K") == 0 ? 10 : strcmp(unit, "M") == 0 ? 20 : 0;
    if (digits == 0 || digits > DIGIT_LIMIT || (*unit && !shift))
        return -1;
    return strtoll(text, NULL, 10) << shift;
}

static const char *apply_setting(Arena *arena, const char *name, const char *value, Target *target)
{
    int key = 0;
    while (key < KEY_COUNT && strcmp(name, keys[key].name) != 0)
        key++;
    if (key == KEY_COUNT)
        return arena_format(arena,
                            "a target has no setting '%s'\n"
                            "the settings are l1, l2, l3, vector, registers and threads",
                            name);
    int64_t number = read_number(value, key <= L3);
    if (number < keys[key].least || number > keys[key].most ||
        (key == VECTOR_BITS && (number & (number - 1))))
        return arena_format(arena, "the target's %s takes %s, not '%s'", name, keys[key].values,
                            value);
    if (key <= L3)
        target->cache_bytes[key] = number;
    else if (key == VECTOR_BITS)
        target->vector_bytes = (int)number / 8;
    else
        *(key == REGISTERS ? &target->vector_registers : &target->threads) = (int)number;
    return NULL;
}

const char *target_parse(Arena *arena, const char *text, Target *target)
{
    Target parsed = target_detect();
    for (const char *rest = text;; rest++) {
        size_t length = strcspn(rest, ","), name_length = strcspn(rest, ",=");
        const char *name = arena_substring(arena, rest, name_length), *problem;
        if (name_length < length)
            problem = apply_setting(
                arena, name, arena_substring(arena, rest, length) + name_length + 1, &parsed);
        else if (rest == text)
            problem = choose_preset(arena, name, &parsed);
        else
            problem = arena_format(arena, "expected a setting such as threads=4, not '%s'", name);
        if (problem)
            return problem;
        rest += length;
        if (!*rest)
            break;
    }
    *target = parsed;
    return NULL;
}

static const char *size_text(Arena *arena, int64_t bytes)
{
    int shift = bytes % (1 << 20) == 0 ? 20 : bytes % (1 << 10) == 0 ? 10 : 0;
    return arena_format(arena, "%lld%s", (long long)(bytes >> shift),
                        shift == 20 ? "M"
                        : shift     ? "K"
                                    : "");
}

const char *target_text(Arena *arena, const Target *target)
{
    return arena_format(arena, "l1=%s,l2=%s,l3=%s,vector=%d,registers=%d,threads=%d",
                        size_text(arena, target->cache_bytes[0]),
                        size_text(arena, target->cache_bytes[1]),
                        size_text(arena, target->cache_bytes[2]), target->vector_bytes * 8,
                        target->vector_registers, target->threads);
}
