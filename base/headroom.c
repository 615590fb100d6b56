/* Reading Linux's accounts of memory. One that is missing sets no limit. */
#include "base/headroom.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#define SMALL_AMOUNT 0x1p24
#define KIB 1024.0

/* The two versions of control groups. Cached files count as used, but give way, so only the
   anonymous pages are taken off the limit. */
static const struct {
    const char *marker, *mount, *limit_file, *used_key;
} hierarchies[] = {
    {"\n0::", "/sys/fs/cgroup", "memory.max", "\nanon "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "\ntotal_rss "},
};

/* The text after a newline, so that a key for the start of a line also finds the first. */
static const char *read_account(Arena *arena, const char *folder, const char *name)
{
    Text text = {.arena = arena};
    text_append(&text, "\n");
    file_read(arena_format(arena, "%s/%s", folder, name), SOURCE_SIZE_LIMIT, &text,
              &(Diagnostics){.arena = arena});
    return text_string(&text);
}

static double number_after(const char *account, const char *key, double otherwise)
{
    const char *found = strstr(account, key);
    if (!found)
        return otherwise;
    char *end;
    double number = (double)strtoull(found + strlen(key), &end, 10);
    return end > found + strlen(key) ? number : otherwise;
}

static void lower(Headroom *headroom, double bytes, const char *limit)
{
    if (bytes < headroom->bytes)
        *headroom = (Headroom){fmax(bytes, 0), limit};
}

/* Every group around this process may have a limit. A container sees only the outermost folders. */
static void lower_by_groups(Arena *arena, const char *root, Headroom *headroom)
{
    const char *memberships = read_account(arena, root, "proc/self/cgroup");
    for (int k = 0; k < COUNT_OF(hierarchies); k++) {
        const char *line = strstr(memberships, hierarchies[k].marker);
        if (!line)
            continue;
        line += strlen(hierarchies[k].marker);
        char *group = arena_substring(arena, line, strcspn(line, "\n"));
        for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
            *end = '\0';
            const char *folder = arena_format(arena, "%s%s%s", root, hierarchies[k].mount, group);
            const char *limit = read_account(arena, folder, hierarchies[k].limit_file);
            const char *usage = read_account(arena, folder, "memory.stat");
            lower(headroom,
                  number_after(limit, "\n", INFINITY) -
                      number_after(usage, hierarchies[k].used_key, 0),
                  "the control group");
        }
    }
}

static double resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (double)limit.rlim_cur
               : INFINITY;
}

Headroom headroom_measure(Arena *arena, const char *root)
{
    Arena *scratch = arena_create(arena);
    const char *machine = read_account(scratch, root, "proc/meminfo");
    const char *process = read_account(scratch, root, "proc/self/status");
    Headroom headroom = {KIB * number_after(machine, "\nMemAvailable:", INFINITY), "this machine"};
    lower_by_groups(scratch, root, &headroom);
    lower(&headroom, resource_limit(RLIMIT_AS) - KIB * number_after(process, "\nVmSize:", 0),
          "the limit on address space (ulimit -v)");
    lower(&headroom, resource_limit(RLIMIT_DATA) - KIB * number_after(process, "\nVmData:", 0),
          "the limit on data (ulimit -d)");
    arena_destroy(scratch);
    return headroom;
}

bool headroom_fits(Arena *arena, double bytes)
{
    return bytes <= SMALL_AMOUNT || bytes <= headroom_measure(arena, "").bytes;
}

static const char *amount_text(Arena *arena, double bytes)
{
    static const char *const units[] = {"MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = bytes / KIB / KIB;
    int unit = 0;
    for (; amount >= KIB && unit + 1 < COUNT_OF(units); unit++)
        amount /= KIB;
    return arena_format(arena, "%.4g %s", amount, units[unit]);
}

bool headroom_check(double bytes, const char *purpose, Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    if (headroom_fits(arena, bytes))
        return true;
    Headroom headroom = headroom_measure(arena, "");
    return report(diagnostics, SEVERITY_MACHINE, NOWHERE,
                  "there is not enough memory for %s\n%s is needed, and %s leaves %s", purpose,
                  amount_text(arena, bytes), headroom.limit, amount_text(arena, headroom.bytes));
}
