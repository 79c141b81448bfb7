/* What a keeper and its callers say, over a Unix socket that has no file. */
#pragma once

#include "core/base/hash.h"

enum post_word {
    POST_GONE,   /* the other side has hung up */
    POST_BORROW, /* with a holder of locks; answered by one of the next two */
    POST_NEW,    /* with the pipes */
    POST_USED,   /* with the pipes */
    POST_RETURN, /* ends a loan */
    POST_END,    /* answered by POST_ENDED */
    POST_ENDED,  /* with a text that says how */
    POST_ASK,    /* answered by one of the next two */
    POST_READY,
    POST_WAITING,
};

enum {
    POST_TEXT_SIZE = 3000
};

struct post {
    enum post_word word;
    int fds[2];
    size_t nfds;
    char text[POST_TEXT_SIZE];
};

/* Each gives a socket, or -1 with errno set. Both ends must be one user's. */
int post_listen(struct key name);
int post_connect(struct key name);
int post_accept(int listener);

bool post_send(int socket, const struct post *post);
bool post_say(int socket, enum post_word word);
enum post_word post_receive(int socket, struct post *post);
