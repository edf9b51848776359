/*
 * The JVM takes SIGSEGV in normal running. libfabric's shm provider installs handlers at its first endpoint, and those
 * unlink every endpoint's file before they pass the signal on; some libraries that it links install theirs on loading.
 */
#include "bridge.h"

#include <pthread.h>

/* Held from save to restore, so that no thread saves a handler that another is about to take back. */
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

void save_handlers(struct signal_handlers *saved)
{
    pthread_mutex_lock(&guard);
    memset(saved, 0, sizeof *saved);
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, NULL, &saved->actions[number]);
}

void restore_handlers(const struct signal_handlers *saved)
{
    for (int number = 1; number < SIGRTMIN; number++) {
        const struct sigaction *before = &saved->actions[number];
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            (now.sa_handler != before->sa_handler || now.sa_flags != before->sa_flags))
            sigaction(number, before, NULL);
    }
    pthread_mutex_unlock(&guard);
}
