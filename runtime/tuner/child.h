/* Work in a copy of this process, which may crash or hang without harm. */
#ifndef RUNTIME_TUNER_CHILD_H
#define RUNTIME_TUNER_CHILD_H

#include "base/diagnostic.h"

#include <sys/types.h>

typedef struct {
    pid_t process; /* leads a group, with whatever it starts */
    int pipe;
    Text received;
    bool has_ended;
    int signal;       /* that ended it, or 0 */
    StringList reply; /* empty unless the work returned */
} Child;

typedef VECTOR(Child *) ChildList;

/* Runs in the child, with the standard streams shut off. It returns at least one string. */
typedef StringList ChildWork(Arena *arena, const void *context);

/* Destroying `arena` ends the child and all that it started. */
Child *child_start(Arena *arena, ChildWork *work, const void *context, Diagnostics *diagnostics);

/* Returns after `seconds`, after a signal, or once one of the children has sent something. */
void child_wait(ChildList children, double seconds);

void child_pause(const Child *child);
void child_resume(const Child *child);

/* For the work: from now on, let it finish by itself once the programs it runs are told to end. */
void child_outlive_programs(void);

/* For the work: end with SIGALRM unless this is called again within `seconds`. 0 is for never. */
void child_set_alarm(double seconds);

#endif
