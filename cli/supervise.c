/* Running the user's code in a child process, so that a crash becomes a message. A signal handler
   would miss a stack overflow on one of OpenMP's threads, and a kill for lack of memory. */
#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *likely_cause(int number)
{
    switch (number) {
    case SIGSEGV:
    case SIGBUS:
        return "a subscript may be out of bounds, or the stack too small";
    case SIGFPE:
        return "an integer may have been divided by zero";
    case SIGABRT:
        return "an assertion may have failed, or a subscript been out of bounds";
    case SIGILL:
    case SIGTRAP:
        return "its behaviour may be undefined, as when an integer is divided by zero";
    default:
        return NULL;
    }
}

static WeirStatus report_signal(const Request *request, const char *name, int number)
{
    const char *cause = likely_cause(number);
    if (!cause) {
        fprintf(stderr, "weir: error: '%s' was stopped by a signal (%s)%s\n", name,
                strsignal(number), number == SIGKILL ? ", perhaps for lack of memory" : "");
        return WEIR_FAILED;
    }
    fprintf(stderr, "weir: error: '%s', or a function that it calls, crashed (%s)\n  %s\n", name,
            strsignal(number), cause);
    if (request->command != &verify_command)
        fputs("  'weir verify' with the same values checks every subscript and division\n", stderr);
    return WEIR_REFUSED;
}

static int await(const Request *request, const char *name, pid_t child, const bool *has_returned)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        return report_signal(request, name, WTERMSIG(status));
    if (*has_returned)
        return WEXITSTATUS(status);
    fprintf(stderr,
            "weir: error: '%s' did not return: a function that it calls exited with status %d\n",
            name, WEXITSTATUS(status));
    return WEIR_REFUSED;
}

WeirStatus supervise(const Request *request, const Subject *subject, SubjectWork *work)
{
    request_report(request);
    bool *has_returned =
        mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid(), child = has_returned == MAP_FAILED ? -1 : fork();
    if (child < 0) {
        fprintf(stderr, "weir: error: cannot start a process: %s\n", strerror(errno));
        return WEIR_FAILED;
    }
    if (child > 0)
        _exit(await(request, subject->name, child, has_returned));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(WEIR_FAILED);
    WeirStatus status = work(request, subject);
    *has_returned = true;
    return status;
}
