/* Child processes. A reply is strings that end with NUL, on a pipe. */
#include "runtime/tuner/child.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)64 << 20)
#define GRACE_MILLISECONDS 200

/* ---- In the child */

typedef struct {
    Arena *arena;
    ChildWork *work;
    const void *context;
    int pipe;
} Errand;

static void *run_errand(void *argument)
{
    const Errand *errand = argument;
    jmp_buf handler;
    arena_on_exhaustion(errand->arena, &handler);
    if (setjmp(handler))
        _exit(EXIT_FAILURE);
    StringList reply = errand->work(errand->arena, errand->context);
    child_set_alarm(0);
    FILE *stream = fdopen(errand->pipe, "w");
    if (!stream)
        _exit(EXIT_FAILURE);
    for_each (item, reply)
        fwrite(*item, 1, strlen(*item) + 1, stream);
    _exit(fflush(stream) == 0 && !ferror(stream) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void leave_parent(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    setpgid(0, 0);
    setlocale(LC_ALL, "C"); /* for the new thread, which does not inherit its parent's own */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (int k = 0; k < COUNT_OF(signals); k++)
        signal(signals[k], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
}

/* OpenMP keeps a pool for each thread, and a fork copies the pool but not its threads. So the work
   gets a new thread, and is safe even if the caller of the library has used OpenMP. */
static _Noreturn void become_child(Errand errand)
{
    leave_parent();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run_errand, &errand) == 0)
        pthread_join(thread, NULL);
    _exit(EXIT_FAILURE);
}

static void carry_on(int number)
{
    (void)number;
}

/* Unlike SIG_IGN, a handler is not handed down to the programs. */
void child_outlive_programs(void)
{
    signal(SIGTERM, carry_on);
}

void child_set_alarm(double seconds)
{
    struct timeval wait = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = wait}, NULL);
}

/* ---- In the parent */

static void send_signal(const Child *child, int number)
{
    if (!child->has_ended)
        kill(-child->process, number);
}

void child_pause(const Child *child)
{
    send_signal(child, SIGSTOP);
}

void child_resume(const Child *child)
{
    send_signal(child, SIGCONT);
}

/* Returns whether it exited with 0. */
static bool reap(Child *child)
{
    int status = 0;
    while (waitpid(child->process, &status, 0) < 0 && errno == EINTR)
        continue;
    close(child->pipe);
    child->has_ended = true;
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return status == 0;
}

/* A compiler that is asked first removes its temporary files. */
static void stop(void *resource)
{
    Child *child = resource;
    if (child->has_ended)
        return;
    send_signal(child, SIGTERM);
    child_resume(child);
    poll(&(struct pollfd){.fd = child->pipe, .events = POLLIN}, 1, GRACE_MILLISECONDS);
    send_signal(child, SIGKILL);
    reap(child);
}

Child *child_start(Arena *arena, ChildWork *work, const void *context, Diagnostics *diagnostics)
{
    Child *child = arena_new(arena, Child);
    *child = (Child){.received = {.arena = arena}, .has_ended = true};
    arena_defer(arena, stop, child);
    int ends[2] = {-1, -1};
    pid_t process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (process == 0)
        become_child((Errand){arena, work, context, ends[1]});
    int error = errno;
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        report(diagnostics, SEVERITY_MACHINE, NOWHERE, "cannot start a process: %s",
               strerror(error));
        return NULL;
    }
    setpgid(process, process); /* whichever of the two comes first */
    child->process = process;
    child->pipe = ends[0];
    child->has_ended = false;
    return child;
}

static void receive(Child *child)
{
    char block[16384];
    ssize_t count = read(child->pipe, block, sizeof block);
    if (count > 0)
        text_append_bytes(&child->received, block, (size_t)count);
    if (count != 0 || !reap(child))
        return;
    const Text *received = &child->received;
    for (size_t at = 0; at < received->length; at += strlen(received->bytes + at) + 1)
        vector_push(received->arena, &child->reply, received->bytes + at);
}

void child_wait(ChildList children, double seconds)
{
    struct pollfd pipes[children.count + 1];
    for (int k = 0; k < children.count; k++)
        pipes[k] = (struct pollfd){
            .fd = children.items[k]->has_ended ? -1 : children.items[k]->pipe, .events = POLLIN};
    if (poll(pipes, (nfds_t)children.count, (int)ceil(fmax(seconds, 0) * 1e3)) <= 0)
        return;
    for (int k = 0; k < children.count; k++)
        if (pipes[k].revents)
            receive(children.items[k]);
}
