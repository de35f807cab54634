/* doorbell.h: makes a descriptor readable whenever a word in shared memory, a futex, is raised. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct doorbell {
	_Atomic uint32_t *word;
	int fd; /* -1 if there is none: the caller must then look often */
	_Atomic bool closing;
	pthread_t listener;
};

void doorbell_open(struct doorbell *doorbell, _Atomic uint32_t *word);
/* Since the last call. Always true without a descriptor. */
bool doorbell_has_rung(const struct doorbell *doorbell);
void doorbell_close(struct doorbell *doorbell);

void futex_wake(_Atomic uint32_t *word);
