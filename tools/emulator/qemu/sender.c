// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/qemu/sender.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct channel *sender_open(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	void *memory;

	if (fd < 0)
		return NULL;
	memory = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return memory == MAP_FAILED ? NULL : memory;
}

static void lock(struct channel *channel)
{
	/* A message counts only once it is whole, so a dead owner leaves nothing to repair. */
	if (pthread_mutex_lock(&channel->lock) == EOWNERDEAD)
		pthread_mutex_consistent(&channel->lock);
}

/* Ends the process if the recorder has gone or has given up. */
static bool wait_for_recorder(struct channel *channel, sem_t *semaphore)
{
	channel_wake(&channel->filled);
	if (channel_wait(semaphore))
		return true;
	if (pthread_mutex_trylock(&channel->alive) != EBUSY)
		_exit(1);
	return false;
}

static struct message *reserve(struct channel *channel, size_t size)
{
	while (channel->head + size - channel->tail > CHANNEL_QUEUE_SIZE)
		wait_for_recorder(channel, &channel->drained);
	return (struct message *)&channel->queue[channel->head % CHANNEL_QUEUE_SIZE];
}

static void append(struct channel *channel, const struct message *message, const void *payload)
{
	size_t size = message_size(message->payload_size);
	size_t until_end = CHANNEL_QUEUE_SIZE - channel->head % CHANNEL_QUEUE_SIZE;
	struct message *place;

	if (size + sizeof(*message) > until_end) {
		reserve(channel, until_end)->kind = MESSAGE_WRAP;
		channel->head += until_end;
	}
	place = reserve(channel, size);
	*place = *message;
	if (payload)
		memcpy(place->payload, payload, message->payload_size);
	channel->head += size;
	/* Waking the recorder for less would cost more than the work. */
	if (channel->head - channel->tail > CHANNEL_QUEUE_SIZE / 4)
		channel_wake(&channel->filled);
}

void sender_send(struct channel *channel, struct slot *slot, struct message message,
		 const void *payload, size_t size)
{
	message.slot = slot - channel->slots;
	message.payload_size = size;
	lock(channel);
	append(channel, &message, payload);
	pthread_mutex_unlock(&channel->lock);
	while (message.wants_answer && !wait_for_recorder(channel, &slot->answered))
		;
}

/* A thread flushes whenever its slot is full, so these steps never wrap around. */
static void flush_locked(struct channel *channel, struct slot *slot)
{
	uint64_t written = slot->written;
	const struct message message = {
		.kind = MESSAGE_STEPS,
		.slot = slot - channel->slots,
		.payload_size = (written - slot->passed_on) * sizeof(struct step),
		.first_step = slot->passed_on,
	};

	if (message.payload_size)
		append(channel, &message, &slot->steps[slot->passed_on % SLOT_STEPS]);
	slot->passed_on = written;
}

void sender_flush(struct channel *channel, struct slot *slot)
{
	lock(channel);
	flush_locked(channel, slot);
	pthread_mutex_unlock(&channel->lock);
}

void sender_flush_process(struct channel *channel)
{
	pid_t pid = getpid();

	lock(channel);
	for (uint32_t i = 0; i < channel->slot_count; i++)
		if (channel->slots[i].pid == pid)
			flush_locked(channel, &channel->slots[i]);
	pthread_mutex_unlock(&channel->lock);
}

void sender_refuse(struct channel *channel, const char *reason)
{
	sender_send(channel, channel->slots, (struct message){ .kind = MESSAGE_REFUSAL }, reason,
		    strlen(reason) + 1);
	_exit(1);
}

struct slot *sender_claim_slot(struct channel *channel)
{
	struct slot *slot = channel->slots;

	lock(channel);
	while (slot < channel->slots + CHANNEL_SLOTS && slot->pid)
		slot++;
	if (slot == channel->slots + CHANNEL_SLOTS) {
		pthread_mutex_unlock(&channel->lock);
		sender_refuse(channel, "too many threads at once");
	}
	if (slot == channel->slots + channel->slot_count)
		channel->slot_count++;
	slot->written = slot->passed_on = 0;
	sem_init(&slot->answered, true, 0);
	sem_init(&slot->child_announced, true, 0);
	slot->pid = getpid();
	pthread_mutex_unlock(&channel->lock);
	return slot;
}
