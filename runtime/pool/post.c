#include "runtime/pool/post.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(2 * sizeof(int))];
};

static struct sockaddr_un address_of(struct key name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ctuner-%s",
             key_hex(name).text);
    return address;
}

static int refuse(int socket, int number)
{
    close(socket);
    errno = number;
    return -1;
}

static int check_peer(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return refuse(socket, errno);
    return peer.uid == geteuid() ? socket : refuse(socket, EACCES);
}

int post_listen(struct key name)
{
    struct sockaddr_un address = address_of(name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0)
        return refuse(fd, errno);
    return fd;
}

int post_connect(struct key name)
{
    struct sockaddr_un address = address_of(name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        return refuse(fd, errno);
    return check_peer(fd);
}

int post_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    return fd < 0 ? -1 : check_peer(fd);
}

bool post_send(int socket, const struct post *post)
{
    unsigned char word = (unsigned char)post->word;
    struct iovec parts[] = {{&word, 1},
                            {(void *)post->text, strlen(post->text)}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
    union control control = {.room = {0}};
    size_t size = post->nfds * sizeof(int);
    ssize_t sent;

    if (size > 0) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.room + CMSG_LEN(0), post->fds, size);
    }
    do
        sent = sendmsg(socket, &message, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent > 0;
}

bool post_say(int socket, enum post_word word)
{
    return post_send(socket, &(struct post){.word = word});
}

enum post_word post_receive(int socket, struct post *post)
{
    unsigned char word = POST_GONE;
    struct iovec parts[] = {{&word, 1}, {post->text, sizeof post->text - 1}};
    union control control = {.room = {0}};
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = COUNT(parts),
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got;

    *post = (struct post){0};
    do
        got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    while (got < 0 && errno == EINTR);
    if (got <= 0)
        return POST_GONE;
    if (control.header.cmsg_type == SCM_RIGHTS) {
        size_t size = control.header.cmsg_len - CMSG_LEN(0);

        post->nfds = size / sizeof(int);
        memcpy(post->fds, control.room + CMSG_LEN(0), size);
    }
    post->word = (enum post_word)word;
    return post->word;
}
