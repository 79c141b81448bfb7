#include "core/run/turns.h"

#include "core/base/clock.h"

#include <fcntl.h>
#include <unistd.h>

static int open_turns(const struct run *run, size_t kind, size_t device,
                      int flags, struct turns *turns)
{
    int fd = open(run_path(run, "turns%zu.%zu", kind, device),
                  flags | O_CLOEXEC, 0666);

    if (fd < 0 || pread(fd, turns, sizeof *turns, 0) != sizeof *turns)
        *turns = (struct turns){0};
    return fd;
}

static void note_turn(const struct job *job, size_t device, bool begins)
{
    struct turns turns;
    int fd = open_turns(job->run, job->track->kind, device, O_RDWR | O_CREAT,
                        &turns);

    if (fd < 0)
        return;
    if (!begins && turns.holder.pid) {
        turns.count++;
        turns.busy_s += clock_date_s() - turns.since_s;
    }
    turns.holder = begins ? process_identify(getpid()) : (struct process_id){0};
    turns.job = job->index;
    turns.since_s = clock_date_s();
    write_all(fd, &turns, sizeof turns);
    close(fd);
}

void turn_begin(const struct job *job, size_t device)
{
    note_turn(job, device, true);
}

void turn_end(const struct job *job, size_t device)
{
    note_turn(job, device, false);
}

struct turns turns_read(const struct run *run, size_t kind, size_t device)
{
    struct turns turns;
    int fd = open_turns(run, kind, device, O_RDONLY, &turns);

    if (fd >= 0)
        close(fd);
    if (turns.job >= run->njobs || !process_alive(turns.holder))
        turns.holder = (struct process_id){0};
    return turns;
}

static const char *stop_path(const struct run *run, size_t kind, size_t device)
{
    return run_path(run, "stopped%zu.%zu", kind, device);
}

void turns_stop(const struct job *job, size_t device, const char *why)
{
    struct error ignored;

    file_write(stop_path(job->run, job->track->kind, device), bytes_of(why),
               &ignored);
}

const char *turns_why_stopped(const struct run *run, size_t kind, size_t device)
{
    struct error error;
    struct bytes why;

    return file_read(run->arena, stop_path(run, kind, device),
                     sizeof error.text, &why, &error)
               ? why.data
               : NULL;
}
